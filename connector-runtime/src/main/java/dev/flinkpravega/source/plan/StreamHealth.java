package dev.flinkpravega.source.plan;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.Entry;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.history.Past;
import dev.flinkpravega.client.history.TableState;
import dev.flinkpravega.client.index.IndexReader;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import java.time.Instant;
import java.util.Optional;
import org.apache.flink.annotation.Internal;

/**
 * How large one stream is, and how much of it awaits indexing or compaction. Bytes count a header
 * for each event. It reads no event. Immutable.
 */
@Internal
public final class StreamHealth {
  /** The open segments, of which a sealed stream has none. */
  public final int segments;

  /** From the head to the tail. */
  public final long sizeBytes;

  /** What the index lacks between the head and the tail. */
  public final long unindexedBytes;

  /** After the last compaction, or else from the table's start. It matters only with a key. */
  public final long uncompactedBytes;

  public final Optional<Instant> lastCommit;
  public final Optional<Instant> lastCompaction;
  public final Optional<Instant> oldestSnapshot;

  private StreamHealth(PravegaConnection connection, History history, Optional<IndexReader> index) {
    TableState now = history.state(true);
    SegmentRanges all = new SegmentRanges(connection, now.head, now.tail());
    segments = now.tail().offsets().size();
    sizeBytes = all.bytes();
    unindexedBytes = new EventCounts(connection, all, index).unindexedBytes();
    Cut compacted =
        now.lastCompaction()
            .map(entry -> new CutGeometry(connection).later(now.start, entry.cut()))
            .orElse(now.start);
    uncompactedBytes =
        compacted.equals(now.head)
            ? sizeBytes
            : new SegmentRanges(connection, compacted, now.tail()).bytes();
    Past past = history.past(now);
    lastCommit = past.latest().map(Entry::time);
    lastCompaction = now.lastCompaction().map(Entry::time);
    oldestSnapshot = past.oldest().map(Entry::time);
  }

  /**
   * Blocks, and fails if the stream is missing.
   *
   * @param index the table's own, as {@link dev.flinkpravega.source.IndexUse#forRows} gives it
   */
  public static StreamHealth of(
      PravegaConnection connection, StreamName stream, Optional<IndexReader> index) {
    try (History history = new History(connection, stream)) {
      return new StreamHealth(connection, history, index);
    }
  }

  public boolean isSealed() {
    return segments == 0;
  }
}
