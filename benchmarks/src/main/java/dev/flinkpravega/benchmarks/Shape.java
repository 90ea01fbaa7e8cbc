package dev.flinkpravega.benchmarks;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;

/** A kind of row. It gives any row by number, as Flink's row or as the bytes that Flink writes. */
final class Shape implements Rows {
  static final String KEY = "k";
  static final long FIRST_TIME = 1_700_000_000_000L;
  private static final String[] KEYS =
      IntStream.range(0, Column.KEYS)
          .mapToObj(Column.key(KEY)::value)
          .map(String::valueOf)
          .toArray(String[]::new);

  private final List<Column> fields;
  private final List<Column> columns;
  private final boolean raw;
  private final byte[] template;
  private final int[] ends;

  private Shape(List<Column> fields, boolean raw) {
    this.fields = fields;
    this.raw = raw;
    columns = raw ? List.of(Column.of("event", Column.Type.BYTES)) : fields;
    ends = new int[fields.size()];
    StringBuilder json = new StringBuilder();
    for (int i = 0; i < ends.length; i++) {
      json.append(i == 0 ? "{\"" : ",\"").append(fields.get(i).name).append("\":");
      ends[i] = json.append(fields.get(i).sample()).length();
    }
    template = json.append('}').toString().getBytes(US_ASCII);
  }

  /** Six columns, the last a text that pads each event to this size. */
  static Shape json(int bytes) {
    int padding = bytes - new Shape(reading(0), false).template.length;
    return new Shape(reading(padding), false);
  }

  /** As {@link #json}, with ids in no order. */
  static Shape orders(int bytes) {
    List<Column> fields = new ArrayList<>(json(bytes).fields);
    fields.set(0, Column.scattered("id"));
    return new Shape(fields, false);
  }

  /** The same events as one BYTES column, which leaves no column for a key. */
  static Shape raw(int bytes) {
    return new Shape(json(bytes).fields, true);
  }

  /** Thirty columns of mixed types. */
  static Shape wide() {
    List<Column> fields = new ArrayList<>(reading(12));
    for (int i = 0; i < 6; i++) {
      fields.add(Column.counter("total" + i, Column.FIRST_ID));
      fields.add(Column.integer("level" + i));
      fields.add(Column.decimal("reading" + i));
      fields.add(Column.text("note" + i, 12));
    }
    return new Shape(fields, false);
  }

  private static List<Column> reading(int padding) {
    return List.of(
        Column.counter("id", Column.FIRST_ID),
        Column.key(KEY),
        Column.counter("ts", FIRST_TIME),
        Column.decimal("reading"),
        Column.integer("level"),
        Column.text("note", padding));
  }

  @Override
  public List<Column> columns() {
    return columns;
  }

  @Override
  public String format() {
    return raw ? "raw" : "json";
  }

  @Override
  public boolean isKeyed() {
    return !raw;
  }

  String key(int row) {
    return KEYS[row % KEYS.length];
  }

  byte[] event(int row) {
    byte[] event = template.clone();
    for (int i = 0; i < ends.length; i++) {
      fields.get(i).overwrite(event, ends[i], row);
    }
    return event;
  }

  @Override
  public RowData row(int row, List<Column> selected) {
    GenericRowData data = new GenericRowData(selected.size());
    for (int i = 0; i < selected.size(); i++) {
      data.setField(i, raw ? event(row) : selected.get(i).value(row));
    }
    return data;
  }

  Totals eventTotals(int rows) {
    Totals totals = new Totals();
    for (int row = 0; row < rows; row++) {
      totals.addEvent(event(row));
    }
    return totals;
  }

  @Override
  public String describe(int rows) {
    return String.format(
        Locale.ROOT, "%,d %s rows of %,d bytes", rows, raw ? "raw" : "JSON", template.length);
  }
}
