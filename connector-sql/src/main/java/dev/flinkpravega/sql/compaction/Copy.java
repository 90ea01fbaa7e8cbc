package dev.flinkpravega.sql.compaction;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.write.StoredRow;
import dev.flinkpravega.sql.keyed.RowEvent;
import java.util.List;
import org.apache.flink.annotation.Internal;

/** An event or a row that is the latest of its keys, and is to be appended again. */
@Internal
public final class Copy {
  public final StoredRow row;
  public final List<String> keys;

  /** The hash of each row's routing key. */
  public final double[] hashes;

  // The original's position. Its event is not kept, because it may hold many dead rows.
  final SegmentId segment;
  private final long offset;

  public Copy(RowEvent original, List<String> keys, double[] hashes) {
    row = original.stored().routedBy(hashes[0]);
    segment = original.segment;
    offset = original.offset;

    this.keys = keys;
    this.hashes = hashes;
  }

  /**
   * Creates a copy of a row that no single event holds. The row's hash must be its routing key's.
   */
  Copy(StreamName stream, String key, StoredRow row) {
    this.row = row;
    segment = new SegmentId(stream, 0);
    offset = 0;
    keys = List.of(key);
    hashes = new double[] {row.hash};
  }

  /** Returns the open segment to which the table's own writers route the copy's first key. */
  public SegmentId segmentByHash(CutGeometry geometry, Cut tail) {
    return tail.offsets().keySet().stream()
        .map(id -> new SegmentId(tail.stream(), id))
        .filter(open -> geometry.takes(open, hashes[0]))
        .findAny()
        .orElseThrow(() -> new PravegaException("Stream '" + tail.stream() + "' is sealed."));
  }

  /**
   * Refuses the copy if only some of its keys are current. {@code current} counts the keys that
   * have no later change.
   */
  void requireAllOrNone(int current) {
    if (current > 0 && current < keys.size()) {
      throw refusal("holds several keys, and a copy would undo the later changes of some");
    }
  }

  UnrecoverableException refusal(String reason) {
    return new UnrecoverableException(
        String.format(
            "Stream '%s' was not compacted, and has all its events: the event at offset"
                + " %d of segment %d %s. While nothing else uses the table, REPLACE TABLE AS"
                + " SELECT from itself leaves one event for each key.",
            segment.stream(), offset, segment.id(), reason));
  }
}
