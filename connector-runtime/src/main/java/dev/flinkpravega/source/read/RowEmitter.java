package dev.flinkpravega.source.read;

import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventRows;
import dev.flinkpravega.source.scan.SplitCursor;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Holds a reader's one decoded event, and emits its rows in runs. Between two runs the task can
 * take a checkpoint, and the split's cursor knows the row. It belongs to the task's thread.
 */
final class RowEmitter<T> {
  /** Enough to make the cost of a poll vanish, and few enough for a task that suddenly slows. */
  private static final int LONGEST_RUN = 64;

  private static final long QUICK_RUN_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  /** An event that is put back is fetched and decoded again, which must stay a small cost. */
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

  /** Whether the present event has taken seconds already. Ask at short intervals. */
  boolean hasHadItsTurn() {
    if (turnBegan == null) {
      turnBegan = System.nanoTime();
    }
    return cursor != null && System.nanoTime() - turnBegan > TURN_NANOS;
  }

  /** Drops the rows that are left. Their split gives the event again in its next turn. */
  void putBack() {
    Objects.requireNonNull(cursor).putEventBack();
    cursor = null;
  }

  /** Whether the rate limit makes the next row wait. If so, a wake-up comes when it is due. */
  boolean isThrottled() {
    return throttle != null && (countsRows || cursor == null) && throttle.holds();
  }

  /** Decodes the event that the cursor has just given. No rows of another may be left. */
  void begin(Event event, SplitCursor<SegmentOutput<T>> from) {
    offset = event.offset();
    metrics.bytes.inc(event.payload().length);
    if (!countsRows) {
      count(1);
    }
    // What an event says of itself holds only for all of its rows.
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
   * Emits a run of at most {@code wanted} rows, or all that cannot be divided. Returns how many.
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
      // An event without rows takes a turn too, since it had to be fetched.
      throttle.note(Math.max(1, records));
    }
  }
}
