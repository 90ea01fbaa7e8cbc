package dev.flinkpravega.sql.registry;

import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.sql.registry.avro.SqlToAvro;
import dev.flinkpravega.sql.schema.SharedSchemas;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** The schema that a table's rows are to be written with. */
final class SchemaDraft {

  private final SchemaFormat format;
  private final String typeName;
  private final String text;
  private final @Nullable RegisteredSchema base;

  private SchemaDraft(
      SchemaFormat format, RowType rows, String typeName, @Nullable RegisteredSchema base) {
    this.format = format;
    this.typeName = typeName;
    this.base = base;
    if (format == SchemaFormat.AVRO) {
      text = avro(rows, typeName, base);
    } else {
      text =
          base == null
              ? JsonSchemas.of(rows)
              : JsonSchemas.extend(rows, base.text(), SharedSchemas.isOwn(typeName));
    }
  }

  /**
   * Drafts the schema of a new table, which need not keep the fields of earlier tables. It keeps
   * the name of the group's type, as most groups allow only one. A schema that another program
   * registered is extended, not replaced.
   *
   * @param latest the latest schema of each of the group's types
   * @param type the type that the table's options name, if any
   */
  static SchemaDraft anew(
      SchemaFormat format, RowType rows, List<RegisteredSchema> latest, @Nullable String type) {
    List<RegisteredSchema> types = candidates(format, latest, type);
    return types.size() == 1 && SharedSchemas.isOwn(types.get(0).typeName())
        ? new SchemaDraft(format, rows, types.get(0).typeName(), null)
        : extending(format, rows, latest, type);
  }

  /**
   * Drafts a schema that keeps all of the type's latest schema. A table that fits that schema adds
   * no version, and a table with an extra column adds just that field.
   */
  static SchemaDraft extending(
      SchemaFormat format, RowType rows, List<RegisteredSchema> latest, @Nullable String type) {
    List<RegisteredSchema> types = candidates(format, latest, type);
    if (types.isEmpty()) {
      return new SchemaDraft(format, rows, type == null ? SharedSchemas.DEFAULT_TYPE : type, null);
    }
    return types.size() > 1
        ? oneThatFits(format, rows, types)
        : new SchemaDraft(format, rows, types.get(0).typeName(), types.get(0));
  }

  private static List<RegisteredSchema> candidates(
      SchemaFormat format, List<RegisteredSchema> latest, @Nullable String type) {
    return latest.stream()
        .filter(schema -> schema.format().equals(Optional.of(format)))
        .filter(schema -> type == null || schema.typeName().equals(type))
        .collect(Collectors.toList());
  }

  /**
   * Chooses the only type that holds the rows without a change. If several do, chooses the only one
   * of those that has exactly the rows' fields.
   */
  private static SchemaDraft oneThatFits(
      SchemaFormat format, RowType rows, List<RegisteredSchema> types) {
    List<RegisteredSchema> fitting =
        types.stream().filter(type -> fits(format, rows, type)).collect(Collectors.toList());
    if (fitting.size() > 1) {
      fitting.removeIf(type -> !fieldNames(format, type).equals(Set.copyOf(rows.getFieldNames())));
    }
    if (fitting.size() != 1) {
      throw new UnrecoverableException(
          "The group has several types of event, and the table's columns do not say which it"
              + " writes. Set 'pravega-registry.type' to one of: "
              + types.stream()
                  .map(RegisteredSchema::typeName)
                  .sorted()
                  .collect(Collectors.joining(", "))
              + ".");
    }
    return new SchemaDraft(format, rows, fitting.get(0).typeName(), fitting.get(0));
  }

  private static boolean fits(SchemaFormat format, RowType rows, RegisteredSchema type) {
    try {
      return new SchemaDraft(format, rows, type.typeName(), type).registered().isPresent();
    } catch (UnrecoverableException misfit) {
      return false;
    }
  }

  private static Set<String> fieldNames(SchemaFormat format, RegisteredSchema type) {
    return format == SchemaFormat.JSON
        ? Set.copyOf(JsonSchemas.fieldNames(type.text()))
        : type.avro().getFields().stream().map(Schema.Field::name).collect(Collectors.toSet());
  }

  private static String avro(RowType rows, String name, @Nullable RegisteredSchema base) {
    try {
      Schema old = base == null ? null : base.avro();
      Schema schema = SqlToAvro.record(rows, name, old);
      return base != null && schema.equals(old) ? base.text() : schema.toString();
    } catch (AvroRuntimeException | IllegalArgumentException e) {
      throw new UnrecoverableException(
          "Avro cannot hold this table's columns. "
              + e.getMessage()
              + " Change the column, or set 'pravega-registry.format' = 'Json'.");
    }
  }

  /** Returns the type's latest registered schema, if it is identical to this draft. */
  Optional<RegisteredSchema> registered() {
    return Optional.ofNullable(base).filter(schema -> schema.text().equals(text));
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
