package dev.flinkpravega.sql.compaction;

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

  /** Of each of its rows' routing keys. */
  public final double[] hashes;

  // Where the original is. Its event is not kept, since that may hold many rows which are dead.
  final SegmentId segment;
  final long offset;
  final int index;

  public Copy(RowEvent original, List<String> keys, double[] hashes) {
    row = original.stored().routedBy(hashes[0]);
    segment = original.segment;
    offset = original.offset;
    index = original.index;
    this.keys = keys;
    this.hashes = hashes;
  }
}
