package dev.flinkpravega.sql.registry;

import dev.flinkpravega.client.UnrecoverableException;
import java.util.List;
import java.util.Optional;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.apache.flink.table.types.logical.RowType;

/** The schema that a table's rows are to be written with. */
final class SchemaDraft {
  private static final String DEFAULT_TYPE = "flink.Row";

  private final SchemaFormat format;
  private final String typeName;
  private final String text;

  private SchemaDraft(SchemaFormat format, String typeName, String text) {
    this.format = format;
    this.typeName = typeName;
    this.text = text;
  }

  /**
   * Keeps the name of the group's latest schema, as most groups allow only one.
   *
   * @param extend whether to keep all else of that schema that suits the rows, so that a table
   *     which fits it adds no version, and one with a further column adds just that field
   */
  static SchemaDraft of(
      SchemaFormat format, RowType rows, List<RegisteredSchema> latest, boolean extend) {
    Optional<RegisteredSchema> last =
        latest.stream().filter(schema -> schema.format().equals(Optional.of(format))).findFirst();
    Optional<RegisteredSchema> base = last.filter(schema -> extend);
    String name = last.map(RegisteredSchema::typeName).orElse(DEFAULT_TYPE);
    if (format == SchemaFormat.JSON) {
      return new SchemaDraft(format, name, JsonSchemas.of(rows, base.map(RegisteredSchema::text)));
    }
    try {
      Schema schema = SqlToAvro.record(rows, name, base.map(RegisteredSchema::avro).orElse(null));
      return new SchemaDraft(format, name, schema.toString());
    } catch (AvroRuntimeException | IllegalArgumentException e) {
      throw new UnrecoverableException(
          "Avro cannot hold this table's columns. "
              + e.getMessage()
              + " Change the column, or"
              + " set 'pravega-registry.format' = 'Json'.");
    }
  }

  SchemaFormat format() {
    return format;
  }

  String typeName() {
    return typeName;
  }

  String text() {
    return text;
  }
}
