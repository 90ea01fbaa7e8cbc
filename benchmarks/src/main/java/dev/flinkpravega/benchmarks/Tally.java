package dev.flinkpravega.benchmarks;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** Counts the rows that reach a job's end and, given their feed, times each. */
final class Tally {
  final List<Column> columns;
  private final @Nullable Feed timed;
  private final double[] latencyMillis;
  private final List<Totals> subtasks = new CopyOnWriteArrayList<>();

  Tally(List<Column> columns) {
    this.columns = columns;
    timed = null;
    latencyMillis = new double[0];
  }

  Tally(Feed timed) {
    columns = timed.shape.columns();
    this.timed = timed;
    latencyMillis = new double[timed.rows];
  }

  long count() {
    long count = 0;
    for (Totals subtask : subtasks) {
      count += subtask.count();
    }
    return count;
  }

  Totals totals() {
    return Totals.sum(subtasks);
  }

  /** Once all rows have arrived. */
  Sample latencyMillisFrom(int firstRow) {
    return new Sample(Arrays.copyOfRange(latencyMillis, firstRow, latencyMillis.length));
  }

  SinkWriter<RowData> newWriter() {
    Totals totals = new Totals();
    subtasks.add(totals);
    return new SinkWriter<>() {
      @Override
      public void write(RowData row, Context context) {
        if (timed != null) {
          int number = (int) (row.getLong(0) - Column.FIRST_ID);
          latencyMillis[number] = (System.nanoTime() - timed.dueNanos(number)) / 1e6;
        }
        totals.addRow(row, columns);
      }

      @Override
      public void flush(boolean endOfInput) {}

      @Override
      public void close() {}
    };
  }
}
