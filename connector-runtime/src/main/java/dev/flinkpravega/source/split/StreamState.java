package dev.flinkpravega.source.split;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.RowOffset;
import dev.flinkpravega.client.stream.SegmentId;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** What the enumerator knows of one stream. */
@Internal
public final class StreamState {
  private final StreamName stream;
  private final long incarnation;
  private final long overwrites;
  private final @Nullable Cut position;
  private final @Nullable Cut end;

  public StreamState(
      StreamName stream,
      long incarnation,
      long overwrites,
      @Nullable Cut position,
      @Nullable Cut end) {
    this.stream = stream;
    this.incarnation = incarnation;
    this.overwrites = overwrites;
    this.position = position;
    this.end = end;
  }

  public StreamName stream() {
    return stream;
  }

  /** Distinguishes this stream from one that is later created with the same name. */
  public long incarnation() {
    return incarnation;
  }

  /** How often the stream had been overwritten when the read began. */
  public long overwrites() {
    return overwrites;
  }

  public StreamState withOverwrites(long count) {
    return new StreamState(stream, incarnation, count, position, end);
  }

  /** Null when the position is in the readers' splits. */
  public @Nullable Cut position() {
    return position;
  }

  /** Null for an unbounded read. */
  public @Nullable Cut end() {
    return end;
  }

  public StreamState withoutPosition() {
    return new StreamState(stream, incarnation, overwrites, null, end);
  }

  /** Returns a copy whose position consists of the offsets that belong to this stream. */
  public StreamState at(Map<SegmentId, RowOffset> offsets) {
    Map<Long, RowOffset> own = new HashMap<>();
    offsets.forEach(
        (segment, offset) -> {
          if (segment.stream().equals(stream)) {
            own.put(segment.id(), offset);
          }
        });
    return new StreamState(stream, incarnation, overwrites, Cut.at(stream, own), end);
  }

  @Override
  public String toString() {
    return stream
        + "#"
        + incarnation
        + (overwrites == 0 ? "" : "." + overwrites)
        + " at "
        + position
        + " until "
        + end;
  }
}
