package dev.flinkpravega.benchmarks;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/** The rows that a job's {@link FeedSource} makes. It holds them back until {@link #release()}. */
final class Feed {
  static final double UNTHROTTLED = Double.POSITIVE_INFINITY;
  private static final int STRIDE = 500 * Cluster.PARALLELISM;

  final Rows shape;
  final List<Column> columns;
  final int rows;
  final CompletableFuture<Void> released = new CompletableFuture<>();
  final AtomicInteger readySubtasks = new AtomicInteger();

  /** The subtasks whose last rows are in a completed checkpoint, and committed by the sink. */
  final AtomicInteger settledSubtasks = new AtomicInteger();

  /** When the last subtask to do so ended its input. */
  final AtomicLong endNanos = new AtomicLong(Long.MIN_VALUE);

  private final double nanosPerRow;
  private final AtomicIntegerArray reached = new AtomicIntegerArray(Cluster.PARALLELISM);
  private int mostLead = Integer.MAX_VALUE;
  private volatile long startNanos;

  Feed(Rows shape, int rows, double rowsPerSecond) {
    this(shape, shape.columns(), rows, rowsPerSecond);
  }

  /** With columns that the events do not hold, for metadata. */
  Feed(Rows shape, List<Column> columns, int rows, double rowsPerSecond) {
    this.columns = columns;
    this.shape = shape;
    this.rows = rows;
    nanosPerRow = 1e9 / rowsPerSecond;
  }

  /** A paced feed idles after its last row, so that its end does not disturb checkpoints. */
  boolean isPaced() {
    return nanosPerRow > 0;
  }

  /** Keeps the subtasks abreast, as a clock keeps real writers. Call it before the job starts. */
  Feed withDisorderOf(int lateRows) {
    mostLead = lateRows;
    return this;
  }

  /** Whether a subtask has to let the others catch up before it sends this row. */
  boolean isTooFarAhead(int row) {
    if (mostLead == Integer.MAX_VALUE || row % STRIDE >= Cluster.PARALLELISM) {
      return false;
    }
    reached.set(row % Cluster.PARALLELISM, row);
    return IntStream.range(0, Cluster.PARALLELISM)
        .anyMatch(other -> row - reached.get(other) > mostLead);
  }

  boolean isReady() {
    return readySubtasks.get() == Cluster.PARALLELISM;
  }

  boolean isSettled() {
    return settledSubtasks.get() == Cluster.PARALLELISM;
  }

  void release() {
    startNanos = System.nanoTime();
    released.complete(null);
  }

  /** When a row should be sent. Latency counts from here, so a stalled writer cannot hide it. */
  long dueNanos(int row) {
    return startNanos + (long) (row * nanosPerRow);
  }
}
