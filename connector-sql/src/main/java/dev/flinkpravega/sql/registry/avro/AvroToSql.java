package dev.flinkpravega.sql.registry.avro;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.DecimalType;

/** The SQL types for an Avro schema. */
@Internal
public final class AvroToSql {
  private final Set<String> enclosing = new HashSet<>();

  private AvroToSql() {}

  public static DataType row(Schema schema) {
    if (schema.getType() != Schema.Type.RECORD) {
      throw new IllegalArgumentException("The Avro schema is not a record.");
    }
    return new AvroToSql().type(schema, schema.getName());
  }

  private DataType type(Schema schema, String field) {
    DataType type = valueType(AvroKinds.withoutNull(schema), field);
    return AvroKinds.isNullable(schema) ? type.nullable() : type.notNull();
  }

  private DataType valueType(Schema schema, String field) {
    String logical = AvroKinds.logical(schema);
    switch (schema.getType()) {
      case BOOLEAN:
        return DataTypes.BOOLEAN();
      case INT:
        if (logical.equals("date")) {
          return DataTypes.DATE();
        }
        return logical.equals("time-millis") ? DataTypes.TIME(3) : DataTypes.INT();
      case LONG:
        return longType(schema, logical);
      case FLOAT:
        return DataTypes.FLOAT();
      case DOUBLE:
        return DataTypes.DOUBLE();
      case STRING:
      case ENUM:
        return DataTypes.STRING();
      case BYTES:
      case FIXED:
        return AvroKinds.decimal(schema).map(d -> decimal(d, field)).orElse(DataTypes.BYTES());
      case ARRAY:
        return DataTypes.ARRAY(type(schema.getElementType(), field));
      case MAP:
        return DataTypes.MAP(DataTypes.STRING(), type(schema.getValueType(), field));
      case RECORD:
        return record(schema, field);
      default:
        throw noType(field, AvroKinds.describe(schema));
    }
  }

  private static DataType longType(Schema schema, String logical) {
    int precision = AvroKinds.precision(schema);
    if (logical.startsWith("timestamp-")) {
      return DataTypes.TIMESTAMP_LTZ(precision);
    }
    if (logical.startsWith("local-timestamp-")) {
      return DataTypes.TIMESTAMP(precision);
    }
    return logical.equals("time-micros") ? DataTypes.TIME(3) : DataTypes.BIGINT();
  }

  private static DataType decimal(LogicalTypes.Decimal decimal, String field) {
    if (decimal.getPrecision() > DecimalType.MAX_PRECISION) {
      throw noType(field, "decimal of " + decimal.getPrecision() + " digits");
    }
    return DataTypes.DECIMAL(decimal.getPrecision(), decimal.getScale());
  }

  private DataType record(Schema schema, String field) {
    if (!enclosing.add(schema.getFullName())) {
      throw noType(field, "record that contains itself");
    }
    List<DataTypes.Field> fields = new ArrayList<>();
    schema
        .getFields()
        .forEach(f -> fields.add(DataTypes.FIELD(f.name(), type(f.schema(), f.name()))));
    enclosing.remove(schema.getFullName());
    return DataTypes.ROW(fields);
  }

  private static IllegalArgumentException noType(String field, String what) {
    return new IllegalArgumentException(
        "SQL has no type for field '" + field + "' (" + what + ").");
  }
}
