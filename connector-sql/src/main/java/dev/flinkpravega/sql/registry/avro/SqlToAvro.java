package dev.flinkpravega.sql.registry.avro;

import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.sql.schema.SharedSchemas;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.avro.AvroTypeException;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Derives the Avro schema for SQL rows, as close to an existing schema as the rows allow.
 *
 * <p>A schema that a table created widens with the table's columns. A schema from another program
 * keeps its units, scales and required values, because that program would go on reading by them,
 * and the registry's compatibility policies ignore logical types. A row that does not fit such a
 * schema is refused when it is written.
 */
@Internal
public final class SqlToAvro {
  private SqlToAvro() {}

  /** Returns the record schema. Fields of the base that the rows lack stay, and need a default. */
  public static Schema record(RowType rows, String name, @Nullable Schema base) {
    if (base == null || base.getType() != Schema.Type.RECORD) {
      return extend(rows, Schema.createRecord(name, null, null, false, List.of()));
    }
    return extend(rows, base);
  }

  private static Schema extend(RowType rows, Schema base) {
    List<Schema.Field> fields = new ArrayList<>();
    for (Schema.Field old : base.getFields()) {
      int column = rows.getFieldIndex(old.name());
      if (column >= 0) {
        LogicalType type = rows.getTypeAt(column);
        Schema fitted = fit(type, old.name(), base, old.schema());
        fields.add(
            fitted.equals(old.schema()) ? new Schema.Field(old, fitted) : changed(old, fitted));
      } else if (old.hasDefaultValue()) {
        fields.add(new Schema.Field(old, old.schema()));
      } else {
        throw SharedSchemas.lacks(old.name());
      }
    }
    for (RowType.RowField column : rows.getFields()) {
      if (base.getField(column.getName()) == null) {
        if (!column.getName().matches("[A-Za-z_][A-Za-z0-9_]*")) {
          throw new IllegalArgumentException(
              "Avro names have only ASCII letters, digits and '_', unlike '"
                  + column.getName()
                  + "'.");
        }
        fields.add(field(column.getName(), fit(column.getType(), column.getName(), base, null)));
      }
    }
    if (fields.equals(base.getFields())) {
      return base;
    }
    Schema record = Schema.createRecord(base.getFullName(), base.getDoc(), null, false, fields);
    base.getObjectProps().forEach(record::addProp);
    base.getAliases().forEach(record::addAlias);
    return record;
  }

  /**
   * Changes a field's schema. Keeps its aliases, and its default if that still fits, because old
   * events are read with them.
   */
  private static Schema.Field changed(Schema.Field old, Schema schema) {
    Schema.Field field = field(old.name(), schema);
    if (old.hasDefaultValue() && !field.hasDefaultValue()) {
      try {
        field = new Schema.Field(old.name(), schema, old.doc(), old.defaultVal());
      } catch (AvroTypeException unsuited) {
        field = field(old.name(), schema);
      }
    }
    old.aliases().forEach(field::addAlias);
    return field;
  }

  /** Creates a field. A nullable one defaults to null, so that events without it stay readable. */
  private static Schema.Field field(String name, Schema schema) {
    boolean nullFirst = schema.isUnion() && schema.getTypes().get(0).getType() == Schema.Type.NULL;
    return new Schema.Field(name, schema, null, nullFirst ? Schema.Field.NULL_DEFAULT_VALUE : null);
  }

  private static Schema fit(LogicalType type, String field, Schema parent, @Nullable Schema base) {
    Schema old = base == null ? null : AvroKinds.withoutNull(base);
    boolean own = SharedSchemas.isOwn(parent.getFullName());
    // A row, array or map is always examined, even if it fits, since a nested type may have
    // widened.
    boolean stays =
        base != null
            && old != null
            && AvroWriters.fits(type, base)
            && (old.isUnion() || (type.getChildren().isEmpty() && !outgrew(type, old, own)));
    Schema value = old != null && stays ? old : value(type, field, parent, old);
    if (old != null && !own && changesMeaning(old, value)) {
      throw SharedSchemas.misfit(field, type, AvroKinds.describe(old));
    }
    if (own && type.isNullable() && !value.isUnion() && (base == null || !base.isNullable())) {
      return Schema.createUnion(Schema.create(Schema.Type.NULL), value);
    }
    if (base != null && value.equals(old)) {
      return base;
    }
    if (base != null && old != null && !old.isUnion()) {
      // The field stays as nullable as it was.
      return !base.isUnion()
          ? value
          : Schema.createUnion(
              base.getTypes().stream()
                  .map(branch -> branch.equals(old) ? value : branch)
                  .collect(Collectors.toList()));
    }
    return type.isNullable() ? Schema.createUnion(Schema.create(Schema.Type.NULL), value) : value;
  }

  /** Whether the column needs more digits than the schema has, and the schema may be widened. */
  private static boolean outgrew(LogicalType type, Schema old, boolean own) {
    if (type.is(LogicalTypeFamily.TIMESTAMP)) {
      return own && TableInternals.getPrecision(type) > AvroKinds.precision(old);
    }
    return AvroKinds.decimal(old)
        .filter(
            decimal -> {
              DecimalType column = (DecimalType) type;
              int scale = column.getScale() - decimal.getScale();
              int whole = column.getPrecision() - decimal.getPrecision() - scale;
              return own
                  ? scale > 0 || whole > 0
                  : scale == 0 && whole > 0 && old.getType() == Schema.Type.BYTES;
            })
        .isPresent();
  }

  private static boolean changesMeaning(Schema old, Schema value) {
    return (AvroKinds.hasMeaning(old) || AvroKinds.hasMeaning(value))
        && !AvroKinds.logical(old).equals(AvroKinds.logical(value));
  }

  private static Schema value(LogicalType type, String field, Schema parent, @Nullable Schema old) {
    switch (type.getTypeRoot()) {
      case ROW:
        return record((RowType) type, parent.getFullName() + "." + field + "_row", old);
      case ARRAY:
        Schema items =
            old != null && old.getType() == Schema.Type.ARRAY ? old.getElementType() : null;
        Schema item = fit(type.getChildren().get(0), field, parent, items);
        return old != null && item.equals(items) ? old : Schema.createArray(item);
      case MAP:
      case MULTISET:
        Schema values = old != null && old.getType() == Schema.Type.MAP ? old.getValueType() : null;
        LogicalType valueType =
            AvroWriters.mapValueType(type).orElseThrow(() -> noType(field, type));
        Schema entry = fit(valueType, field, parent, values);
        return old != null && entry.equals(values) ? old : Schema.createMap(entry);
      default:
        return atom(type, field);
    }
  }

  private static Schema atom(LogicalType type, String field) {
    switch (type.getTypeRoot()) {
      case BOOLEAN:
        return Schema.create(Schema.Type.BOOLEAN);
      case TINYINT:
      case SMALLINT:
      case INTEGER:
        return Schema.create(Schema.Type.INT);
      case BIGINT:
        return Schema.create(Schema.Type.LONG);
      case FLOAT:
        return Schema.create(Schema.Type.FLOAT);
      case DOUBLE:
        return Schema.create(Schema.Type.DOUBLE);
      case CHAR:
      case VARCHAR:
        return Schema.create(Schema.Type.STRING);
      case BINARY:
      case VARBINARY:
        return Schema.create(Schema.Type.BYTES);
      case DECIMAL:
        DecimalType decimal = (DecimalType) type;
        return LogicalTypes.decimal(decimal.getPrecision(), decimal.getScale())
            .addToSchema(Schema.create(Schema.Type.BYTES));
      case DATE:
        return logical(Schema.Type.INT, "date");
      case TIME_WITHOUT_TIME_ZONE:
        return logical(Schema.Type.INT, "time-millis");
      case TIMESTAMP_WITHOUT_TIME_ZONE:
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE:
        int precision = TableInternals.getPrecision(type);
        String unit = precision <= 3 ? "millis" : precision <= 6 ? "micros" : "nanos";
        boolean local = type.is(LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE);
        return logical(Schema.Type.LONG, (local ? "local-timestamp-" : "timestamp-") + unit);
      default:
        throw noType(field, type);
    }
  }

  private static Schema logical(Schema.Type type, String name) {
    Schema schema = Schema.create(type);
    schema.addProp(AvroKinds.LOGICAL_TYPE, name);
    return schema;
  }

  private static IllegalArgumentException noType(String field, LogicalType type) {
    return new IllegalArgumentException("It has no type for '" + field + "' " + type + ".");
  }
}
