package dev.flinkpravega.source.plan;

import com.google.common.collect.Lists;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.index.IndexRange;
import dev.flinkpravega.client.index.IndexReader;
import dev.flinkpravega.client.index.OrderKeys;
import dev.flinkpravega.client.index.RowTest;
import dev.flinkpravega.client.read.EventFrames;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.RowOffset;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.IndexUse;
import dev.flinkpravega.source.Outages;
import dev.flinkpravega.source.scan.Ranges;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Finds positions by the rows' own times. An index narrows the search, and decoding finds the exact
 * position. Its methods block.
 */
final class RowTimes {
  private final PravegaConnection connection;
  private final SegmentRanges history;
  private final Optional<IndexReader> index;
  private final IndexUse.Time time;
  private final long millis;
  private final boolean dividesEvents;
  private final RowTest early;
  private final RowTest late;
  private final List<Long> decoded = new ArrayList<>();

  RowTimes(
      PravegaConnection connection,
      StreamName stream,
      IndexReader index,
      IndexUse.Time time,
      long millis,
      boolean dividesEvents) {
    this.connection = connection;
    this.index = Optional.of(index);
    this.time = time;
    this.millis = millis;
    this.dividesEvents = dividesEvents;
    history = new SegmentRanges(connection, new Streams(connection).head(stream), null);
    double value = (double) millis / time.millisPerUnit;
    early = RowTest.between(time.column, null, OrderKeys.ofNumber(value + 1), null);
    late = RowTest.between(time.column, OrderKeys.ofNumber(value - 1), null, null);
    try {
      time.decoder.open(FlinkInternals.plainContext());
    } catch (Exception e) {
      throw new PravegaException(
          "Could not open the format to find a time in stream '" + stream + "'.", e);
    }
  }

  /** Returns the latest stream cut that precedes every row of this time or later. */
  Cut before() {
    return history.cutBefore(this::firstLate);
  }

  /** Returns a cut that follows every row of an earlier time, and is not before {@link #before}. */
  Cut after() {
    if (history.segments().descendingSet().stream()
            .noneMatch(segment -> firstLate(segment).isPresent())
        && !Ranges.sealed(connection, history.stream()).getAsBoolean()) {
      throw new UnrecoverableException(
          String.format(
              "No row of stream '%s' has reached 'scan.bounded.timestamp-millis', which is %d. Wait for one, or set 'scan.bounded.mode' = 'latest'.",
              history.stream(), millis));
    }
    Map<Long, RowOffset> lastEarly = new HashMap<>();
    for (long segment : history.segments().descendingSet()) {
      if (history.successorsOf(segment).stream().anyMatch(lastEarly::containsKey)) {
        lastEarly.put(segment, RowOffset.of(history.end(segment)));
      } else {
        find(segment, startOf(segment), false).ifPresent(end -> lastEarly.put(segment, end));
      }
    }
    return history.cutBefore(
        segment -> find(segment, lastEarly.getOrDefault(segment, startOf(segment)), true));
  }

  private RowOffset startOf(long segment) {
    return RowOffset.of(history.start(segment));
  }

  private Optional<RowOffset> firstLate(long segment) {
    return find(segment, startOf(segment), true);
  }

  /**
   * Returns the position before the first row of this time or later if {@code firstLate} is set,
   * and otherwise the position after the last earlier row.
   */
  private Optional<RowOffset> find(long segment, RowOffset from, boolean firstLate) {
    return find(history.cover(index, segment, from.offset()), from, firstLate);
  }

  private Optional<RowOffset> find(List<IndexRange> ranges, RowOffset from, boolean firstLate) {
    for (IndexRange range : firstLate ? ranges : Lists.reverse(ranges)) {
      if (range.mayHold(firstLate ? late : early)) {
        List<IndexRange> parts = range.parts();
        Optional<RowOffset> found =
            parts.isEmpty() ? read(range, from, firstLate) : find(parts, from, firstLate);
        if (found.isPresent()) {
          return found;
        }
      }
    }
    return Optional.empty();
  }

  private Optional<RowOffset> read(IndexRange range, RowOffset from, boolean firstLate) {
    AtomicReference<@Nullable RowOffset> found = new AtomicReference<>();
    Ranges.read(
        connection,
        new SegmentId(history.stream(), range.segment),
        range.start,
        range.end,
        event -> {
          Optional<RowOffset> own =
              firstLate
                  ? beforeFirstLate(event, event.offset() == from.offset() ? from.row() : 0)
                  : afterLastEarly(event);
          own.ifPresent(found::set);
          return !firstLate || own.isEmpty();
        });
    return Optional.ofNullable(found.get());
  }

  private Optional<RowOffset> beforeFirstLate(Event event, int firstRow) {
    List<Long> times = timesOf(event);
    for (int row = firstRow; row < times.size(); row++) {
      if (times.get(row) != IndexUse.Time.NONE && times.get(row) >= millis) {
        return Optional.of(RowOffset.of(event.offset(), dividesEvents ? row : 0, times.size()));
      }
    }
    return Optional.empty();
  }

  private Optional<RowOffset> afterLastEarly(Event event) {
    List<Long> times = timesOf(event);
    for (int row = times.size() - 1; row >= 0; row--) {
      if (times.get(row) != IndexUse.Time.NONE && times.get(row) < millis) {
        return Optional.of(
            dividesEvents && row + 1 < times.size()
                ? RowOffset.of(event.offset(), row + 1, times.size())
                : RowOffset.of(event.offset() + EventFrames.HEADER + event.payload().length));
      }
    }
    return Optional.empty();
  }

  /** An event that cannot be decoded has no row, and so no time. */
  private List<Long> timesOf(Event event) {
    decoded.clear();
    try {
      time.decoder.decode(event, FlinkInternals.collectingInto(decoded));
    } catch (Exception e) {
      Outages.rethrowUnlessTheEvents(e, event);
      decoded.clear();
    }
    return decoded;
  }
}
