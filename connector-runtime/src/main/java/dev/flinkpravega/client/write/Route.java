package dev.flinkpravega.client.write;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.SegmentId;
import io.pravega.client.segment.impl.Segment;
import io.pravega.client.stream.impl.StreamSegments;
import io.pravega.shared.NameUtils;
import java.util.ArrayList;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** The segments that take a stream's events at one time, or those of one transaction. */
@Internal
public final class Route {
  private final StreamName stream;
  private final StreamSegments segments;
  private final @Nullable UUID transaction;

  Route(StreamName stream, StreamSegments segments, @Nullable UUID transaction) {
    this.stream = stream;
    this.segments = segments;
    this.transaction = transaction;
  }

  static Route current(PravegaConnection connection, StreamName stream) {
    StreamSegments segments =
        connection.request(
            "find the segments of stream '" + stream + "'",
            () -> connection.controller().getCurrentSegments(stream.scope(), stream.name()));
    if (segments.getNumberOfSegments() == 0) {
      throw sealed(stream);
    }
    return new Route(stream, segments, null);
  }

  /** The segments as they were in an epoch. Some may be sealed by now. */
  static Route ofEpoch(PravegaConnection connection, StreamName stream, int epoch) {
    return new Route(
        stream,
        connection.request(
            "look up epoch " + epoch + " of stream '" + stream + "'",
            () -> connection.controller().getEpochSegments(stream.scope(), stream.name(), epoch)),
        null);
  }

  /**
   * Returns the route's epoch: that of its newest segment, since every epoch creates at least one.
   */
  int epoch() {
    return segments.getSegments().stream()
        .mapToInt(segment -> NameUtils.getEpoch(segment.getSegmentId()))
        .max()
        .orElseThrow();
  }

  long firstSegment() {
    return segments.getSegments().stream().mapToLong(Segment::getSegmentId).min().orElseThrow();
  }

  static UnrecoverableException sealed(StreamName stream) {
    return new UnrecoverableException(
        "Stream '" + stream + "' is sealed and takes no more events. Write to another stream.");
  }

  StreamName stream() {
    return stream;
  }

  List<SegmentId> segmentIds() {
    return segments.getSegments().stream().map(SegmentId::of).collect(Collectors.toList());
  }

  Segment segmentFor(double hash) {
    return segments.getSegmentForKey(hash);
  }

  /** Each segment's rows, in their order. */
  Collection<List<StoredRow>> split(List<StoredRow> rows) {
    if (segments.getNumberOfSegments() == 1) {
      return List.of(rows);
    }
    // segmentFor returns the same object for a segment each time.
    IdentityHashMap<Segment, List<StoredRow>> bySegment = new IdentityHashMap<>();
    for (StoredRow row : rows) {
      bySegment.computeIfAbsent(segmentFor(row.hash), first -> new ArrayList<>()).add(row);
    }
    return bySegment.values();
  }

  /** The name under which the segment store takes appends for one of these segments. */
  String nameOf(Segment segment) {
    return transaction == null
        ? segment.getScopedName()
        : NameUtils.getTransactionNameFromId(segment.getScopedName(), transaction);
  }

  boolean hasSameSegments(Route other) {
    return segments.equals(other.segments);
  }
}
