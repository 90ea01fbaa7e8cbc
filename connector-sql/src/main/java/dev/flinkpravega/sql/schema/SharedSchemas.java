package dev.flinkpravega.sql.schema;

import dev.flinkpravega.client.UnrecoverableException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.LogicalType;

/** Rules for writing with a registered schema that other programs may use to read the stream. */
@Internal
public final class SharedSchemas {
  public static final String DEFAULT_TYPE = "flink.Row";

  private SharedSchemas() {}

  /**
   * Whether this type, or the type that contains this record, was first registered by a Flink
   * table.
   */
  public static boolean isOwn(String name) {
    return name.equals(DEFAULT_TYPE) || name.startsWith(DEFAULT_TYPE + ".");
  }

  public static UnrecoverableException lacks(String field) {
    return new UnrecoverableException(
        "The group's latest schema requires field '"
            + field
            + "', and the table has no such column. Add the column, or register a schema in which"
            + " the field is optional.");
  }

  public static UnrecoverableException misfit(String field, LogicalType type, String registered) {
    return new UnrecoverableException(
        String.format(
            "Column '%s' is %s, and the group's latest schema has %s there, so other programs"
                + " would misread the column. Give the column the field's type.",
            field, type, registered));
  }
}
