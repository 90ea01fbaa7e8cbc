package dev.flinkpravega.sql.capture;

import dev.flinkpravega.sql.json.JsonPart;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** Reads Debezium's records. The change is at the top level, or in "payload" next to "schema". */
final class DebeziumEnvelope extends Envelope {
  private static final long serialVersionUID = 1L;
  private static final String BEFORE = "before";
  private static final String AFTER = "after";
  private static final String SOURCE = "source";
  private static final List<String> SCHEMA = List.of("schema");

  private final boolean trustsDeletions;

  /** Caches the last schema, since each event repeats its schema and that rarely changes. */
  private transient @Nullable JsonPart lastSchema;

  private transient @Nullable Spelling lastSpelling;

  /**
   * Creates the envelope.
   *
   * @param trustsDeletions whether the user has declared that a deletion holds its whole row
   */
  DebeziumEnvelope(boolean retracts, boolean trustsDeletions) {
    super(retracts);
    this.trustsDeletions = trustsDeletions;
  }

  @Override
  void read(JsonPart record, Rows out) throws IOException {
    JsonPart change = changeOf(record);
    JsonPart payload = record.get("payload");
    if (payload.isNull() && !payload.isMissing() && record.get("op").isNull()) {
      return; // A tombstone with its schema.
    }
    String op = operation(change, "op", "Debezium");
    JsonPart connector = change.get(SOURCE).get("connector");
    boolean postgres = connector.text().equals("postgresql");
    Spelling spelling = spelling(record.get("schema"), DebeziumValues.of(connector));
    switch (op) {
      case "c":
      case "r":
        out.add(RowKind.INSERT, whole(image(change.get(AFTER), AFTER)), spelling.field(AFTER));
        break;
      case "u":
        addUpdate(change, spelling, postgres, out);
        break;
      case "d":
        if (retracts && postgres && !trustsDeletions) {
          throw new UnclearChangeException(
              "A deletion in Postgres holds only the row's key by default, and this table needs the whole row. Declare a PRIMARY KEY. Or, if the database table's REPLICA IDENTITY is FULL, set 'scan.changelog-mode' = 'all'.");
        }
        out.add(RowKind.DELETE, before(change), spelling.field(BEFORE));
        break;
      case "m": // A message in the database's log, which changes no row.
        break;
      default:
        throw namesNoRow("op", op);
    }
  }

  private static JsonPart changeOf(JsonPart record) throws IOException {
    return record.get("payload").isObject() ? record.get("payload") : record;
  }

  private Spelling spelling(JsonPart schema, Spelling undescribed) throws IOException {
    if (!schema.isObject()) {
      return undescribed;
    }
    if (lastSchema == null || lastSpelling == null || !schema.isSpelledAs(lastSchema)) {
      lastSpelling = new DebeziumField(schema, undescribed);
      lastSchema = schema;
    }
    return lastSpelling;
  }

  private void addUpdate(JsonPart change, Spelling spelling, boolean postgres, Rows out)
      throws IOException {
    Image after = image(change.get(AFTER), AFTER);
    boolean hasBefore = !change.get(BEFORE).isNull();
    if (hasBefore) {
      out.add(RowKind.UPDATE_BEFORE, before(change), spelling.field(BEFORE));
    } else if (retracts) {
      throw new UnclearChangeException(
          "The update has no \"before\". Declare a PRIMARY KEY and leave 'scan.changelog-mode' out, or set the database table's REPLICA IDENTITY to FULL.");
    }
    Spelling fields = spelling.field(AFTER);
    Image checked =
        column -> {
          JsonPart value = after.valueOf(column);
          if (postgres
              && !hasBefore
              && value.isNull()
              && !value.isMissing()
              && UnchangedValues.areSentAsNull(column.type, fields.field(column.name))) {
            throw UnchangedValues.leftOut(column, false);
          }
          return value;
        };
    out.add(RowKind.UPDATE_AFTER, whole(checked), fields);
  }

  private Image before(JsonPart change) throws IOException {
    Image before = image(change.get(BEFORE), BEFORE);
    return retracts ? whole(before) : before;
  }

  private static Image whole(Image image) {
    return column -> {
      JsonPart value = image.valueOf(column);
      if (UnchangedValues.isPlaceholder(value)) {
        throw UnchangedValues.leftOut(column, true);
      }
      return value;
    };
  }

  @Override
  Map<String, List<String>> metadataPaths() {
    return Map.of(
        "schema", SCHEMA,
        "ingestion-timestamp", List.of("ts_ms"),
        "source.timestamp", List.of(SOURCE, "ts_ms"),
        "source.database", List.of(SOURCE, "db"),
        "source.schema", List.of(SOURCE, "schema"),
        "source.table", List.of(SOURCE, "table"),
        "source.properties", List.of(SOURCE));
  }

  @Override
  JsonPart metadata(JsonPart record, List<String> path) throws IOException {
    return super.metadata(path.equals(SCHEMA) ? record : changeOf(record), path);
  }

  @Override
  Spelling metadataTimes() {
    return Unit.MILLIS::read;
  }
}
