package dev.flinkpravega.sql.registry;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

/** The Avro schema for SQL rows, as near to an existing schema as the rows allow. */
final class SqlToAvro {
  private SqlToAvro() {}

  /** Fields of the base that the rows lack stay, if they have a default to be written with. */
  static Schema record(RowType rows, String name, @Nullable Schema base) {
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
            fitted.equals(old.schema())
                ? new Schema.Field(old, fitted)
                : field(old.name(), fitted));
      } else if (old.hasDefaultValue()) {
        fields.add(new Schema.Field(old, old.schema()));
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

  /** A default lets readers of this schema read the events from before the field. */
  private static Schema.Field field(String name, Schema schema) {
    boolean nullFirst = schema.isUnion() && schema.getTypes().get(0).getType() == Schema.Type.NULL;
    return new Schema.Field(name, schema, null, nullFirst ? Schema.Field.NULL_DEFAULT_VALUE : null);
  }

  private static Schema fit(LogicalType type, String field, Schema parent, @Nullable Schema base) {
    if (base != null && AvroWriters.fits(type, base)) {
      return base;
    }
    Schema old = base == null ? null : AvroKinds.withoutNull(base);
    Schema value = value(type, field, parent, old);
    if (base != null && old != null && value.getType() == old.getType()) {
      // The container stays, as nullable as it was; only what is in it has changed.
      return !base.isUnion()
          ? value
          : Schema.createUnion(
              base.getTypes().stream()
                  .map(branch -> branch.equals(old) ? value : branch)
                  .collect(Collectors.toList()));
    }
    return type.isNullable() ? Schema.createUnion(Schema.create(Schema.Type.NULL), value) : value;
  }

  private static Schema value(LogicalType type, String field, Schema parent, @Nullable Schema old) {
    switch (type.getTypeRoot()) {
      case ROW:
        return record((RowType) type, parent.getFullName() + "." + field + "_row", old);
      case ARRAY:
        Schema items =
            old != null && old.getType() == Schema.Type.ARRAY ? old.getElementType() : null;
        return Schema.createArray(fit(type.getChildren().get(0), field, parent, items));
      case MAP:
      case MULTISET:
        Schema values = old != null && old.getType() == Schema.Type.MAP ? old.getValueType() : null;
        LogicalType valueType =
            AvroWriters.mapValueType(type).orElseThrow(() -> noType(field, type));
        return Schema.createMap(fit(valueType, field, parent, values));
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
        int precision = LogicalTypeChecks.getPrecision(type);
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
