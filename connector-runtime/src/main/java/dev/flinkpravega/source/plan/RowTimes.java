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
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Finds positions by the times of rows: an index narrows the search, and decoding ends it. It
 * blocks.
 */
final class RowTimes {
  private final PravegaConnection connection;
  private final SegmentRanges history;
  private final Optional<IndexReader> index;
  private final IndexUse.Time time;
  private final long millis;
  private final RowTest early;
  private final RowTest late;
  private final List<Long> decoded = new ArrayList<>();

  RowTimes(
      PravegaConnection connection,
      StreamName stream,
      IndexReader index,
      IndexUse.Time time,
      long millis) {
    this.connection = connection;
    this.index = Optional.of(index);
    this.time = time;
    this.millis = millis;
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

  /** The latest cut that has every row of this time or later after it. */
  Cut before() {
    return history.cutBefore(segment -> firstLate(segment, history.start(segment)));
  }

  /** A cut that has every earlier row before it, and is not before {@link #before}. */
  Cut after() {
    if (history.segments().descendingSet().stream()
            .noneMatch(segment -> firstLate(segment, history.start(segment)).isPresent())
        && !Ranges.sealed(connection, history.stream()).getAsBoolean()) {
      throw new UnrecoverableException(
          String.format(
              "No row of stream '%s' has reached 'scan.bounded.timestamp-millis', which is %d. Wait for one, or set 'scan.bounded.mode' = 'latest'.",
              history.stream(), millis));
    }
    Map<Long, Long> lastEarly = new HashMap<>();
    for (long segment : history.segments().descendingSet()) {
      if (history.successorsOf(segment).stream().anyMatch(lastEarly::containsKey)) {
        lastEarly.put(segment, history.end(segment));
      } else {
        find(history.cover(index, segment, history.start(segment)), false)
            .ifPresent(end -> lastEarly.put(segment, end));
      }
    }
    return history.cutBefore(
        segment -> firstLate(segment, lastEarly.getOrDefault(segment, history.start(segment))));
  }

  private OptionalLong firstLate(long segment, long from) {
    return find(history.cover(index, segment, from), true);
  }

  /** The start of the first late event, or else the end of the last early one. */
  private OptionalLong find(List<IndexRange> ranges, boolean firstLate) {
    for (IndexRange range : firstLate ? ranges : Lists.reverse(ranges)) {
      if (range.mayHold(firstLate ? late : early)) {
        List<IndexRange> parts = range.parts();
        OptionalLong found = parts.isEmpty() ? read(range, firstLate) : find(parts, firstLate);
        if (found.isPresent()) {
          return found;
        }
      }
    }
    return OptionalLong.empty();
  }

  private OptionalLong read(IndexRange range, boolean firstLate) {
    AtomicLong found = new AtomicLong(-1);
    Ranges.read(
        connection,
        new SegmentId(history.stream(), range.segment),
        range.start,
        range.end,
        event -> {
          for (long rowTime : timesOf(event)) {
            if ((rowTime >= millis) == firstLate) {
              found.set(
                  event.offset() + (firstLate ? 0 : EventFrames.HEADER + event.payload().length));
              return !firstLate;
            }
          }
          return true;
        });
    return found.get() < 0 ? OptionalLong.empty() : OptionalLong.of(found.get());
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
