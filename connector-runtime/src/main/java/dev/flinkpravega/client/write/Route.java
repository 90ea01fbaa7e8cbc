package dev.flinkpravega.client.write;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import io.pravega.client.segment.impl.Segment;
import io.pravega.client.stream.impl.StreamSegments;
import io.pravega.shared.NameUtils;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The segments that take a stream's events at one time, or those of one transaction. */
final class Route {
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

  static UnrecoverableException sealed(StreamName stream) {
    return new UnrecoverableException(
        "Stream '" + stream + "' is sealed and takes no more events. Write to another stream.");
  }

  StreamName stream() {
    return stream;
  }

  Segment segmentFor(double hash) {
    return segments.getSegmentForKey(hash);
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
