package dev.flinkpravega.sql.capture;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.sql.json.JsonPart;
import java.io.IOException;
import java.util.Arrays;
import java.util.Base64;
import java.util.Set;
import java.util.UUID;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/**
 * Recognizes what Debezium sends for a large value that an update did not change. Postgres keeps
 * such a value apart from its row (TOAST), and does not log it again.
 */
final class UnchangedValues {
  private static final String TEXT = "__debezium_unavailable_value";
  private static final byte[] BYTES = TEXT.getBytes(UTF_8);
  private static final String BASE64 = Base64.getEncoder().encodeToString(BYTES);

  /**
   * The placeholders for text, binary and hstore columns, and then for arrays of text, binary,
   * UUIDs and integers.
   */
  private static final Set<String> PLACEHOLDERS =
      Set.of(
          TEXT,
          BASE64,
          String.format("{\"%s\":\"%1$s\"}", TEXT),
          "[\"" + TEXT + "\"]",
          "[\"" + BASE64 + "\"]",
          "[\"" + UUID.nameUUIDFromBytes(BYTES) + "\"]",
          Arrays.toString(BYTES).replace(" ", ""));

  private static final int LONGEST_SPELLING = 1000;

  private UnchangedValues() {}

  static boolean isPlaceholder(JsonPart value) throws IOException {
    if (value.byteCount() < TEXT.length() || value.byteCount() > LONGEST_SPELLING) {
      return false;
    }
    return PLACEHOLDERS.contains(value.text());
  }

  /** Whether this is an array for which Debezium has no placeholder, and sends null instead. */
  static boolean areSentAsNull(LogicalType column, Spelling field) {
    if (field instanceof DebeziumField && field.items() instanceof DebeziumField) {
      DebeziumField item = (DebeziumField) field.items();
      return !Set.of("string", "bytes", "int32", "int64").contains(item.type)
          || item.name.contains("Time")
          || item.name.endsWith("Decimal");
    }
    if (!column.is(LogicalTypeRoot.ARRAY)) {
      return false;
    }
    LogicalType item = column.getChildren().get(0);
    return !item.isAnyOf(LogicalTypeFamily.CHARACTER_STRING, LogicalTypeFamily.BINARY_STRING)
        && !item.isAnyOf(LogicalTypeRoot.INTEGER, LogicalTypeRoot.BIGINT, LogicalTypeRoot.DATE);
  }

  static IOException leftOut(ColumnReader column, boolean certain) {
    return new UnclearChangeException(
        String.format(
            "Postgres %s the large value of column '%s', which the update did not change."
                + " Set the database table's REPLICA IDENTITY to FULL, update such rows once"
                + " more, and skip their earlier events with 'scan.on-decode-error' ="
                + " 'dead-letter'.",
            certain ? "left out" : "either has NULL or left out", column.name));
  }
}
