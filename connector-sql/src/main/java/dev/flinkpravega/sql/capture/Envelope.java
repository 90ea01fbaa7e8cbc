package dev.flinkpravega.sql.capture;

import dev.flinkpravega.sql.json.JsonPart;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.apache.flink.types.RowKind;

/** Finds the changes and the metadata in the records of one change capture tool. */
abstract class Envelope implements Serializable {
  private static final long serialVersionUID = 1L;

  /** A row's values before or after a change. */
  interface Image {
    JsonPart valueOf(ColumnReader column) throws IOException;
  }

  /** Takes a record's rows. */
  interface Rows {
    void add(RowKind kind, Image image, Spelling spelling) throws IOException;
  }

  /** Whether the table needs the whole row before each update and deletion. */
  final boolean retracts;

  Envelope(boolean retracts) {
    this.retracts = retracts;
  }

  abstract void read(JsonPart record, Rows out) throws IOException;

  /** For each metadata key of Flink's format, the names that lead to its value. */
  abstract Map<String, List<String>> metadataPaths();

  /** How the timestamps among the metadata are spelled. */
  abstract Spelling metadataTimes();

  JsonPart metadata(JsonPart record, List<String> path) throws IOException {
    JsonPart value = record;
    for (String name : path) {
      value = value.get(name);
    }
    return value;
  }

  /** Returns a required member of the record, such as the one that names the kind of change. */
  static String operation(JsonPart record, String name, String tool) throws IOException {
    JsonPart operation = record.get(name);
    if (operation.isNull()) {
      throw new IOException(
          String.format("The event is no change of %s's: it has no \"%s\".", tool, name));
    }
    return operation.text();
  }

  static IOException namesNoRow(String name, String operation) {
    return new IOException(
        String.format(
            "The change has \"%s\" '%.50s', which names no row. If it removed rows, as a"
                + " truncation does, capture the table again into an empty stream.",
            name, operation));
  }

  /** Returns the row in a record's member, and fails if that member is not an object. */
  static Image image(JsonPart row, String name) throws IOException {
    if (!row.isObject()) {
      throw new IOException("The change has no row in \"" + name + "\".");
    }
    return column -> row.get(column.name);
  }

  /** Adds an update whose {@code old} holds only the columns that have changed. */
  void addUpdate(Image after, JsonPart old, Spelling spelling, Rows out) throws IOException {
    if (!old.isNull()) {
      Image changed = image(old, "old");
      out.add(RowKind.UPDATE_BEFORE, column -> either(changed, after, column), spelling);
    } else if (retracts) {
      throw new UnclearChangeException(
          "The update has no \"old\". Declare a PRIMARY KEY and leave 'scan.changelog-mode' out.");
    }
    out.add(RowKind.UPDATE_AFTER, after, spelling);
  }

  /**
   * Returns the column's value in the first image, even if null, or in the second if the first
   * lacks the column.
   */
  static JsonPart either(Image first, Image second, ColumnReader column) throws IOException {
    JsonPart value = first.valueOf(column);
    return value.isMissing() ? second.valueOf(column) : value;
  }
}
