package dev.flinkpravega.sql.capture;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.flinkpravega.sql.json.JsonPart;
import dev.flinkpravega.sql.options.OptionReader;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** Canal's records: a list of rows in "data", and in "old" what an update has changed in each. */
final class CanalEnvelope extends Envelope {
  private static final long serialVersionUID = 1L;

  /** The patterns that a record's "database" and "table" must match for it to be read. */
  private final HashMap<String, Pattern> included = new HashMap<>();

  CanalEnvelope(boolean retracts, Map<String, String> options) {
    super(retracts);
    for (String member : List.of("database", "table")) {
      String pattern = options.get(member + ".include");
      try {
        if (pattern != null) {
          included.put(member, Pattern.compile(pattern));
        }
      } catch (PatternSyntaxException e) {
        throw OptionReader.refusal(
            "'canal-json.%s.include' is not a valid regular expression: %s",
            member, e.getMessage());
      }
    }
  }

  @Override
  void read(JsonPart record, Rows out) throws IOException {
    for (Map.Entry<String, Pattern> rule : included.entrySet()) {
      if (!rule.getValue().matcher(operation(record, rule.getKey(), "Canal")).matches()) {
        return;
      }
    }
    String type = operation(record, "type", "Canal");
    Spelling spelling = record.get("sqlType").isObject() ? CanalEnvelope::bytes : Spelling.ORDINARY;
    switch (type) {
      case "INSERT":
      case "DELETE":
        for (JsonPart row : rows(record)) {
          out.add(RowKind.valueOf(type), image(row, "data"), spelling);
        }
        break;
      case "UPDATE":
        addUpdates(rows(record), record.get("old"), spelling, out);
        break;
      case "CREATE":
      case "CINDEX":
      case "DINDEX":
        break;
      default:
        throw namesNoRow("type", type);
    }
  }

  private static List<JsonPart> rows(JsonPart record) throws IOException {
    if (!record.get("data").isArray()) {
      throw new IOException("The change has no list of rows in \"data\".");
    }
    return record.get("data").items();
  }

  private void addUpdates(List<JsonPart> rows, JsonPart old, Spelling spelling, Rows out)
      throws IOException {
    List<JsonPart> olds = old.items();
    if (!old.isNull() && olds.size() != rows.size()) {
      throw new IOException(
          String.format(
              "The update has %d rows in \"data\" and %d in \"old\", so they cannot be paired.",
              rows.size(), olds.size()));
    }
    for (int i = 0; i < rows.size(); i++) {
      addUpdate(image(rows.get(i), "data"), old.isNull() ? old : olds.get(i), spelling, out);
    }
  }

  /**
   * Reads a binary value, which Canal sends as one character for each byte. Flink's own encoder
   * writes base64 instead, and its records are recognized by their lack of "sqlType".
   */
  private static @Nullable Object bytes(JsonPart value, ColumnReader column) throws IOException {
    if (!column.type.is(LogicalTypeFamily.BINARY_STRING)) {
      return null;
    }
    String text = value.text();
    if (!value.isString() || !ISO_8859_1.newEncoder().canEncode(text)) {
      throw new IOException(column.describe(value) + " Declare the column as STRING.");
    }
    return text.getBytes(ISO_8859_1);
  }

  @Override
  Map<String, List<String>> metadataPaths() {
    return Map.of(
        "database", List.of("database"),
        "table", List.of("table"),
        "sql-type", List.of("sqlType"),
        "pk-names", List.of("pkNames"),
        "ingestion-timestamp", List.of("ts"),
        "event-timestamp", List.of("es"));
  }

  @Override
  Spelling metadataTimes() {
    return Unit.MILLIS::read;
  }
}
