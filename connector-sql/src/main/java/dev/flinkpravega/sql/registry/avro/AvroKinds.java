package dev.flinkpravega.sql.registry.avro;

import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/** Inspects Avro schemas, for the readers, the writers and both type mappings. */
final class AvroKinds {
  static final String LOGICAL_TYPE = "logicalType";

  private AvroKinds() {}

  static String logical(Schema schema) {
    return Optional.ofNullable(schema.getProp(LOGICAL_TYPE)).orElse("");
  }

  static Optional<LogicalTypes.Decimal> decimal(Schema schema) {
    return Optional.ofNullable(schema.getLogicalType())
        .filter(LogicalTypes.Decimal.class::isInstance)
        .map(LogicalTypes.Decimal.class::cast);
  }

  /** Ticks in a millisecond, for times and timestamps. A plain number counts milliseconds. */
  static long ticksPerMilli(Schema schema) {
    String logical = logical(schema);
    if (logical.endsWith("-nanos")) {
      return 1_000_000;
    }
    return logical.endsWith("-micros") ? 1_000 : 1;
  }

  /**
   * Whether the schema's logical type matches a date or time column. A number without a logical
   * type matches any column.
   */
  static boolean counts(Schema schema, LogicalType type) {
    String logical = logical(schema);
    if (logical.isEmpty() || !type.is(LogicalTypeFamily.DATETIME)) {
      return true;
    }
    if (type.is(LogicalTypeRoot.DATE)) {
      return logical.equals("date");
    }
    return type.is(LogicalTypeFamily.TIME)
        ? logical.startsWith("time-")
        : logical.contains("timestamp-");
  }

  /** Whether the numbers or bytes of this schema are dates, times or decimals. */
  static boolean hasMeaning(Schema schema) {
    return logical(schema).matches("date|decimal|(time|timestamp|local-timestamp)-.*");
  }

  /** The digits after a second's point, for times and timestamps. */
  static int precision(Schema schema) {
    return 3 + (int) Math.round(Math.log10((double) ticksPerMilli(schema)));
  }

  static boolean isNullable(Schema schema) {
    return schema.isUnion() && schema.isNullable();
  }

  /** Returns a union's only non-null branch. Any other schema is returned unchanged. */
  static Schema withoutNull(Schema schema) {
    if (!schema.isUnion()) {
      return schema;
    }
    List<Schema> branches =
        schema.getTypes().stream()
            .filter(branch -> branch.getType() != Schema.Type.NULL)
            .collect(Collectors.toList());
    return branches.size() == 1 ? branches.get(0) : schema;
  }

  static String describe(Schema schema) {
    return "Avro " + (logical(schema).isEmpty() ? schema.getType().getName() : logical(schema));
  }
}
