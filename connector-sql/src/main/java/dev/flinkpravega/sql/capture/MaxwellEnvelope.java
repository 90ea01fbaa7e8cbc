package dev.flinkpravega.sql.capture;

import dev.flinkpravega.sql.json.JsonPart;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.flink.types.RowKind;

/** Maxwell's records: one row in "data", and in "old" what an update has changed. */
final class MaxwellEnvelope extends Envelope {
  private static final long serialVersionUID = 1L;

  MaxwellEnvelope(boolean retracts) {
    super(retracts);
  }

  @Override
  void read(JsonPart record, Rows out) throws IOException {
    String type = operation(record, "type", "Maxwell");
    switch (type) {
      case "insert":
      case "bootstrap-insert":
        out.add(RowKind.INSERT, image(record.get("data"), "data"), Spelling.ORDINARY);
        break;
      case "update":
        addUpdate(image(record.get("data"), "data"), record.get("old"), Spelling.ORDINARY, out);
        break;
      case "delete":
        out.add(RowKind.DELETE, image(record.get("data"), "data"), Spelling.ORDINARY);
        break;
      case "bootstrap-start":
      case "bootstrap-complete":
      case "database-create":
      case "table-create":
        break;
      default:
        throw namesNoRow("type", type);
    }
  }

  @Override
  Map<String, List<String>> metadataPaths() {
    return Map.of(
        "database", List.of("database"),
        "table", List.of("table"),
        "primary-key-columns", List.of("primary_key_columns"),
        "ingestion-timestamp", List.of("ts"));
  }

  @Override
  Spelling metadataTimes() {
    return Unit.SECONDS::read;
  }
}
