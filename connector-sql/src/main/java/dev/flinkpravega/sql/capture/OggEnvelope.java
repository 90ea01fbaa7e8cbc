package dev.flinkpravega.sql.capture;

import dev.flinkpravega.sql.json.JsonPart;
import dev.flinkpravega.sql.json.JsonScalar;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.types.RowKind;

/**
 * GoldenGate's records, with a row in "before" and in "after". An update leaves out the columns
 * that the database has not logged, by default all but the key and those that have changed.
 */
final class OggEnvelope extends Envelope {
  private static final long serialVersionUID = 1L;
  private static final JsonScalar TIME_IN_UTC = new JsonScalar(new TimestampType());

  private final boolean lenient;

  OggEnvelope(boolean retracts, boolean lenient) {
    super(retracts);
    this.lenient = lenient;
  }

  @Override
  void read(JsonPart record, Rows out) throws IOException {
    String type = operation(record, "op_type", "GoldenGate");
    switch (type) {
      case "I":
        out.add(RowKind.INSERT, image(record.get("after"), "after"), Spelling.ORDINARY);
        break;
      case "U":
        addUpdate(record.get("before"), image(record.get("after"), "after"), out);
        break;
      case "D":
        out.add(RowKind.DELETE, image(record.get("before"), "before"), Spelling.ORDINARY);
        break;
      default:
        throw namesNoRow("op_type", type);
    }
  }

  private void addUpdate(JsonPart old, Image after, Rows out) throws IOException {
    Image before = column -> old.get(column.name);
    if (old.isObject()) {
      out.add(RowKind.UPDATE_BEFORE, retracts ? whole(before) : before, Spelling.ORDINARY);
    } else if (retracts) {
      throw new UnclearChangeException(
          "The update has no \"before\". Declare a PRIMARY KEY and leave 'scan.changelog-mode' out.");
    }
    out.add(
        RowKind.UPDATE_AFTER, whole(column -> either(after, before, column)), Spelling.ORDINARY);
  }

  private Image whole(Image image) {
    return column -> {
      JsonPart value = image.valueOf(column);
      if (value.isMissing() && !lenient) {
        throw new IOException(
            "The update leaves out column '"
                + column.name
                + "', so its value is unknown. Have GoldenGate send all columns, with ALLCOLS or NOCOMPRESSUPDATES. If the database had no such column at the time, 'ogg-json.ignore-parse-errors' = 'true' reads it as NULL.");
      }
      return value;
    };
  }

  @Override
  Map<String, List<String>> metadataPaths() {
    return Map.of(
        "table", List.of("table"),
        "primary-keys", List.of("primary_keys"),
        "ingestion-timestamp", List.of("current_ts"),
        "event-timestamp", List.of("op_ts"));
  }

  @Override
  Spelling metadataTimes() {
    return (value, column) -> TIME_IN_UTC.read(value);
  }
}
