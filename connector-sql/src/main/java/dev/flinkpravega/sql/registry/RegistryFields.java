package dev.flinkpravega.sql.registry;

import dev.flinkpravega.sql.json.JsonFields;
import dev.flinkpravega.sql.schema.FieldFinder;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.avro.Schema;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;

/** Finds the fields without a column in a JSON event, or in the schema of an Avro event. */
@Internal
public final class RegistryFields implements FieldFinder {
  private static final long serialVersionUID = 1L;

  private final RegistryGroup group;
  private final RowType row;
  private final Map<Integer, FieldFinder> byEncoding = new HashMap<>();

  public RegistryFields(Map<String, String> tableOptions, RowType row) {
    Configuration options = new Configuration();
    tableOptions.forEach(
        (key, value) -> {
          if (key.startsWith(RegistryOptions.PREFIX)) {
            options.setString(key.substring(RegistryOptions.PREFIX.length()), value);
          }
        });
    group = new RegistryGroup(options);
    this.row = row;
  }

  @Override
  public Optional<String> undeclaredIn(byte[] event) throws IOException {
    int id = RegistryDecoder.encodingOf(event);
    FieldFinder finder = byEncoding.get(id);
    if (finder == null) {
      finder = finder(group.encoding(id));
      byEncoding.put(id, finder);
    }
    return finder.undeclaredIn(event);
  }

  private FieldFinder finder(RegisteredSchema written) throws IOException {
    if (written.format().orElseThrow(() -> new IOException(written.unsupported()))
        == SchemaFormat.AVRO) {
      Optional<String> found = inSchema(row, written.avro());
      return event -> found;
    }
    Compression compression = Compression.of(written.codecType());
    JsonFields json = new JsonFields(row, false);
    return event -> json.undeclaredIn(RegistryDecoder.jsonOf(event, compression));
  }

  private static Optional<String> inSchema(LogicalType type, Schema written) {
    List<LogicalType> children = type.getChildren();
    if (written.isUnion()) {
      return written.getTypes().stream().flatMap(one -> inSchema(type, one).stream()).findFirst();
    }
    if (written.getType() == Schema.Type.ARRAY && type.is(LogicalTypeRoot.ARRAY)) {
      return inSchema(children.get(0), written.getElementType());
    }
    if (written.getType() == Schema.Type.MAP && type.is(LogicalTypeRoot.MAP)) {
      return inSchema(children.get(1), written.getValueType());
    }
    if (written.getType() != Schema.Type.RECORD || !(type instanceof RowType)) {
      return Optional.empty();
    }
    return written.getFields().stream()
        .flatMap(field -> inField((RowType) type, field).stream())
        .findFirst();
  }

  private static Optional<String> inField(RowType type, Schema.Field field) {
    int column = type.getFieldIndex(field.name());
    return column < 0
        ? Optional.of(field.name())
        : inSchema(type.getTypeAt(column), field.schema()).map(inner -> field.name() + "." + inner);
  }
}
