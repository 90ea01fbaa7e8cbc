package dev.flinkpravega.sql.catalog.store;

import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.CatalogView;
import org.apache.flink.table.catalog.ResolvedCatalogBaseTable;
import org.apache.flink.table.catalog.TableDistribution;

/** The stored form of a table or a view. */
@Internal
public final class Definitions {
  private static final int VERSION = 1;

  private Definitions() {}

  /** Serializes a definition, with the given options in place of its own. */
  public static byte[] toBytes(
      ResolvedCatalogBaseTable<?> definition, Map<String, String> options) {
    StoredWriter out = new StoredWriter(VERSION);
    StoredSchema.write(out, definition.getResolvedSchema());
    Fields.putOptional(out, Optional.ofNullable(definition.getComment()).filter(c -> !c.isEmpty()));
    Fields.putMap(out, options);
    out.putBoolean(definition instanceof CatalogView);
    if (definition instanceof CatalogView) {
      CatalogView view = (CatalogView) definition;
      return out.putString(view.getOriginalQuery()).putString(view.getExpandedQuery()).finish();
    }
    CatalogTable table = (CatalogTable) definition;
    Fields.putStrings(out, table.getPartitionKeys());
    out.putBoolean(table.getDistribution().isPresent());
    table
        .getDistribution()
        .ifPresent(
            buckets -> {
              out.putString(buckets.getKind().name()).putInt(buckets.getBucketCount().orElse(-1));
              Fields.putStrings(out, buckets.getBucketKeys());
            });
    return out.finish();
  }

  static CatalogBaseTable fromBytes(byte[] bytes) throws IOException {
    StoredReader in = new StoredReader("table definition", bytes, VERSION);
    Schema schema = StoredSchema.read(in);
    String comment = Fields.getOptional(in).orElse(null);
    Map<String, String> options = Fields.getMap(in);
    CatalogBaseTable definition =
        in.getBoolean()
            ? CatalogView.of(schema, comment, in.getString(), in.getString(), options)
            : CatalogTable.newBuilder()
                .schema(schema)
                .comment(comment)
                .options(options)
                .partitionKeys(Fields.getStrings(in))
                .distribution(in.getBoolean() ? distribution(in) : null)
                .build();
    in.finish();
    return definition;
  }

  private static TableDistribution distribution(StoredReader in) throws IOException {
    TableDistribution.Kind kind = in.getParsed(TableDistribution.Kind::valueOf);
    int count = in.getInt();
    return TableDistribution.of(kind, count < 0 ? null : count, Fields.getStrings(in));
  }
}
