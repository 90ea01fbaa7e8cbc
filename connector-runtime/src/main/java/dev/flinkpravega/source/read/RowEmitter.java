package dev.flinkpravega.source.read;

import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventRows;
import dev.flinkpravega.source.scan.SplitCursor;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Holds a reader's current decoded event, and emits its rows in runs. Between two runs the task can
 * take a checkpoint, and the split's cursor records the next row. It runs on the task's thread.
 */
final class RowEmitter<T> {
  /**
   * The most rows in a run: enough to make the cost of a poll negligible, and few enough not to
   * block a task that suddenly slows down.
   */
  private static final int LONGEST_RUN = 64;

  private static final long QUICK_RUN_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  /**
   * How long an event may keep other splits waiting. It is long because an event that is put back
   * is fetched and decoded again.
   */
  private static final long TURN_NANOS = TimeUnit.SECONDS.toNanos(2);

  private final EventDecoding<T> decoding;
  private final EventSkipping<T> skipping;
  private final ReadMetrics metrics;
  private final @Nullable Throttle throttle;
  private final boolean divides;
  private final boolean countsRows;

  /** Null unless rows are left. */
  private @Nullable SplitCursor<SegmentOutput<T>> cursor;

  private List<T> rows = List.of();
  private long offset;
  private int next;
  private int end;
  private int run = 1;

  /** When {@link #hasHadItsTurn} first saw this event. */
  private @Nullable Long turnBegan;

  RowEmitter(
      EventDecoding<T> decoding,
      EventSkipping<T> skipping,
      EventRows kind,
      ReadMetrics metrics,
      @Nullable Throttle throttle) {
    this.decoding = decoding;
    this.skipping = skipping;
    this.metrics = metrics;
    this.throttle = throttle;
    divides = kind.isDivisible();
    countsRows = kind == EventRows.PACKED;
  }

  /**
   * Whether rows of an event are left to emit. Those of a split that has been paused or released
   * are put back, so that other splits can go on.
   */
  boolean hasRows() {
    if (cursor != null && !cursor.isActive()) {
      putBack();
    }
    return cursor != null;
  }

  /**
   * Whether the current event has used up its turn. The turn is timed from the first call, so call
   * this often.
   */
  boolean hasHadItsTurn() {
    if (turnBegan == null) {
      turnBegan = System.nanoTime();
    }
    return cursor != null && System.nanoTime() - turnBegan > TURN_NANOS;
  }

  /** Drops the remaining rows. Their split returns the event again in its next turn. */
  void putBack() {
    Objects.requireNonNull(cursor).putEventBack();
    cursor = null;
  }

  /** Whether the rate limit makes the next row wait. If so, a wake-up comes when it is due. */
  boolean isThrottled() {
    return throttle != null && (countsRows || cursor == null) && throttle.holds();
  }

  /**
   * Decodes the event that the cursor has just returned. The previous event must have no rows left.
   */
  void begin(Event event, SplitCursor<SegmentOutput<T>> from) {
    offset = event.offset();
    metrics.bytes.inc(event.payload().length);
    if (!countsRows) {
      count(1);
    }
    // An event's statistics describe all its rows, so only a whole event can be skipped.
    if (from.givesWhole(offset) && skipping.skips(event, from.output())) {
      rows = List.of();
    } else {
      rows = decoding.decode(event);
      from.output().beginEvent(offset);
    }
    next = from.firstRow(offset, rows.size());
    end = from.endRow(offset, rows.size());
    if (skipping.keeps(rows, next, end)) {
      if (countsRows) {
        count(end - next);
      }
      next = end;
    }
    cursor = from;
    turnBegan = null;
  }

  /**
   * Emits a run of at most {@code wanted} rows, or all rows if the event cannot be divided. Returns
   * the number emitted.
   */
  int emit(long wanted) {
    SplitCursor<SegmentOutput<T>> from = Objects.requireNonNull(cursor);
    int count = end - next;
    if (count > 1 && divides) {
      count = countsRows && throttle != null ? 1 : (int) Math.min(wanted, Math.min(run, count));
      long begun = System.nanoTime();
      collect(from.output(), count);
      run = System.nanoTime() - begun < QUICK_RUN_NANOS ? Math.min(2 * run, LONGEST_RUN) : 1;
    } else {
      collect(from.output(), count);
    }
    if (next < end) {
      from.stopInside(offset, next, rows.size());
    } else {
      from.finishEvent();
      cursor = null;
    }
    return count;
  }

  private void collect(SegmentOutput<T> output, int count) {
    if (countsRows) {
      count(count);
    }
    List<T> all = rows;
    int stop = next + count;
    long time = metrics.eventTime;
    for (int i = next; i < stop; i++) {
      time = output.collect(all.get(i));
    }
    metrics.eventTime = time;
    next = stop;
  }

  private void count(int records) {
    metrics.records.inc(records);
    if (throttle != null) {
      // An event without rows also counts against the limit, since it had to be fetched.
      throttle.note(Math.max(1, records));
    }
  }
}
