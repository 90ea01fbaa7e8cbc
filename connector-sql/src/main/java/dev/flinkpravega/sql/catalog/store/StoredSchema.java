package dev.flinkpravega.sql.catalog.store;

import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.WatermarkSpec;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.types.AbstractDataType;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;

/**
 * The stored form of a schema. Types and expressions are SQL text, which every Flink version
 * parses. Flink's own property maps differ between versions, mix with options, and lose detail.
 */
@Internal
public final class StoredSchema {
  private static final int PHYSICAL = 0;
  private static final int COMPUTED = 1;
  private static final int METADATA = 2;

  private StoredSchema() {}

  static void write(StoredWriter out, ResolvedSchema schema) {
    out.putInt(schema.getColumnCount());
    for (Column column : schema.getColumns()) {
      try {
        writeColumn(out, column);
      } catch (TableException e) {
        throw new CatalogException(
            "Column '" + column.getName() + "' has no SQL form to store: " + e.getMessage(), e);
      }
    }
    out.putInt(schema.getWatermarkSpecs().size());
    for (WatermarkSpec watermark : schema.getWatermarkSpecs()) {
      out.putString(watermark.getRowtimeAttribute());
      out.putString(watermark.getWatermarkExpression().asSerializableString());
    }
    Fields.putOptional(out, schema.getPrimaryKey().map(key -> key.getName()));
    schema.getPrimaryKey().ifPresent(key -> Fields.putStrings(out, key.getColumns()));
  }

  private static void writeColumn(StoredWriter out, Column column) {
    out.putString(column.getName());
    if (column instanceof Column.ComputedColumn) {
      out.putInt(COMPUTED);
      out.putString(((Column.ComputedColumn) column).getExpression().asSerializableString());
    } else if (column instanceof Column.MetadataColumn) {
      Column.MetadataColumn metadata = (Column.MetadataColumn) column;
      out.putInt(METADATA).putString(type(column));
      Fields.putOptional(out, metadata.getMetadataKey());
      out.putBoolean(metadata.isVirtual());
    } else {
      out.putInt(PHYSICAL).putString(type(column));
    }
    Fields.putOptional(out, column.getComment());
  }

  private static String type(Column column) {
    return TableInternals.declarable(column.getDataType().getLogicalType()).asSerializableString();
  }

  static Schema read(StoredReader in) throws IOException {
    Schema.Builder schema = Schema.newBuilder();
    for (int left = in.getCount(); left > 0; left--) {
      String name = in.getString();
      int kind = in.getInt();
      String text = in.getString();
      if (kind == PHYSICAL) {
        schema.column(name, text);
      } else if (kind == COMPUTED) {
        schema.columnByExpression(name, text);
      } else if (kind == METADATA) {
        schema.columnByMetadata(name, text, Fields.getOptional(in).orElse(null), in.getBoolean());
      } else {
        throw in.corrupt("a column is of no known kind");
      }
      Fields.getOptional(in).ifPresent(schema::withComment);
    }
    for (int left = in.getCount(); left > 0; left--) {
      schema.watermark(in.getString(), in.getString());
    }
    Optional<String> keyName = Fields.getOptional(in);
    if (keyName.isPresent()) {
      List<String> columns = Fields.getStrings(in);
      if (keyName.get().isBlank() || columns.isEmpty()) {
        throw in.corrupt("its primary key is empty");
      }
      schema.primaryKeyNamed(keyName.get(), columns);
    }
    return schema.build();
  }

  /**
   * Returns the physical columns of a schema that this class has read, or whose types are resolved.
   */
  public static RowType physicalRow(Schema schema) {
    List<RowType.RowField> fields = new ArrayList<>();
    for (Schema.UnresolvedColumn column : schema.getColumns()) {
      if (column instanceof Schema.UnresolvedPhysicalColumn) {
        AbstractDataType<?> type = ((Schema.UnresolvedPhysicalColumn) column).getDataType();
        fields.add(new RowType.RowField(column.getName(), logicalType(type)));
      }
    }
    return new RowType(false, fields);
  }

  private static LogicalType logicalType(AbstractDataType<?> type) {
    if (type instanceof DataType) {
      return ((DataType) type).getLogicalType();
    }
    String bracketed = type.toString(); // An unresolved type exposes its SQL text only this way.
    return LogicalTypeParser.parse(
        bracketed.substring(1, bracketed.length() - 1),
        Thread.currentThread().getContextClassLoader());
  }
}
