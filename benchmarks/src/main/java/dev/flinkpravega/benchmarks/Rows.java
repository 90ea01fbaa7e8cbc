package dev.flinkpravega.benchmarks;

import java.util.List;
import org.apache.flink.table.data.RowData;

/** Rows that follow from their numbers, so that what a job must give is known beforehand. */
interface Rows {
  List<Column> columns();

  /** The format of a table of these rows, unless it is an {@link EncodedTopic}. */
  String format();

  /** Whether {@link Shape#KEY} is a column, and so the routing key. */
  boolean isKeyed();

  /** Some of {@link #columns()} of a row. */
  RowData row(int row, List<Column> selected);

  String describe(int rows);

  default Totals rowTotals(int rows, List<Column> selected) {
    Totals totals = new Totals();
    for (int row = 0; row < rows; row++) {
      totals.addRow(row(row, selected), selected);
    }
    return totals;
  }
}
