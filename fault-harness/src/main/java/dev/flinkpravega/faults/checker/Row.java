package dev.flinkpravega.faults.checker;

import java.util.Comparator;
import java.util.Objects;

/** A row of any of the tables. */
final class Row {
  static final Comparator<Row> ORDER =
      Comparator.<Row>comparingInt(row -> row.mark).thenComparingInt(row -> row.n);

  final int key;
  final int n;
  final int mark;

  Row(int key, int n, int mark) {
    this.key = key;
    this.n = n;
    this.mark = mark;
  }

  /** From three fields in a row. NULL becomes a number that no client writes. */
  static Row of(String[] fields, int first) {
    return new Row(number(fields[first]), number(fields[first + 1]), number(fields[first + 2]));
  }

  private static int number(String text) {
    return text.equals("null") ? Integer.MIN_VALUE : Integer.parseInt(text);
  }

  boolean isStreamed() {
    return key < 0;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Row
        && key == ((Row) other).key
        && ORDER.compare(this, (Row) other) == 0;
  }

  @Override
  public int hashCode() {
    return Objects.hash(key, n, mark);
  }

  @Override
  public String toString() {
    return "(" + key + "," + n + "," + mark + ")";
  }
}
