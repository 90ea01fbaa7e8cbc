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
 * The size of one stream, and how much of it awaits indexing or compaction. Byte counts include
 * each event's header. Computing it reads no event. Immutable.
 */
@Internal
public final class StreamHealth {
  /** The number of open segments, which is zero for a sealed stream. */
  public final int segments;

  /** The bytes from the head to the tail. */
  public final long sizeBytes;

  /** The bytes between the head and the tail that the index does not cover. */
  public final long unindexedBytes;

  /**
   * The bytes since the last compaction, or since the table's start if there was none. It matters
   * only for a table with a key.
   */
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
   * @param index the table's own index, from {@link dev.flinkpravega.source.IndexUse#forRows}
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
