package dev.flinkpravega.source.plan;

import dev.flinkpravega.arrow.ArrowEvent;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.read.EventFrames;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.scan.Ranges;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;

/** Estimates the rows in a stream of Arrow events from the first events of its largest segments. */
final class RowSample {
  private static final int SEGMENTS = 2;
  private static final int BYTES_EACH = 256 << 10;

  /**
   * The row size to assume if the sample has only JSON events, which Arrow events may follow. Too
   * few estimated rows are worse than too many, because the planner would broadcast a large table.
   */
  private static final double USUAL_BYTES_PER_ROW = 32;

  private final int maxEventBytes;
  private long bytes;
  private long rows;
  private long packedBytes;
  private long packedRows;

  private RowSample(int maxEventBytes) {
    this.maxEventBytes = maxEventBytes;
  }

  /** Returns the estimated number of rows in the ranges. Blocks. */
  static double rowsIn(PravegaConnection connection, SegmentRanges ranges) {
    RowSample sample = new RowSample(connection.settings().maxEventBytes());
    List<Long> largest =
        ranges.segments().stream()
            .filter(id -> ranges.end(id) > ranges.start(id))
            .sorted(Comparator.comparingLong(id -> ranges.start(id) - ranges.end(id)))
            .limit(SEGMENTS)
            .collect(Collectors.toList());
    for (long id : largest) {
      long enough = sample.bytes + BYTES_EACH;
      Ranges.read(
          connection,
          new SegmentId(ranges.stream(), id),
          ranges.start(id),
          ranges.end(id),
          event -> sample.add(event) < enough);
    }
    double bytesPerRow =
        sample.packedRows == 0
            ? USUAL_BYTES_PER_ROW
            : (double) sample.packedBytes / (double) sample.packedRows;
    return (double) sample.rows + (double) (ranges.bytes() - sample.bytes) / bytesPerRow;
  }

  /** Adds an event to the sample, and returns the bytes sampled so far. */
  private long add(Event event) {
    int size = EventFrames.HEADER + event.payload().length;
    int packed = packedRowsOf(event.payload());
    packedBytes += packed > 0 ? size : 0;
    packedRows += packed;
    rows += Math.max(1, packed);
    bytes += size;
    return bytes;
  }

  private int packedRowsOf(byte[] event) {
    try {
      return ArrowEvent.isArrow(event) ? ArrowEvent.parse(event, maxEventBytes).rows() : 0;
    } catch (IOException damaged) {
      // The scan itself reports the damaged event.
      return 0;
    }
  }
}
