package dev.flinkpravega.sql.maintenance;

import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.Entry;
import dev.flinkpravega.client.history.TableState;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.source.plan.SegmentRanges;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Decides when to read a table to check whether compacting it is worthwhile. The decision depends
 * on the stream's growth, so the work stays in proportion to what is written. Only one thread may
 * use it.
 */
final class CompactionPolicy {
  /** The table is compacted if more than this fraction of its changes no longer gives a row. */
  static final double LEAST_DEAD = 0.25;

  /**
   * The factor by which a stream must grow before the next check. During a compaction, a new reader
   * has this much to read, plus the copies.
   */
  private static final double GROWTH = 1.6;

  private static final long SMALL_BYTES = 256 << 10;

  /**
   * After this long, any growth causes a check: a few small deletions can remove many large rows.
   */
  private static final Duration LONGEST_WAIT = Duration.ofDays(1);

  private final Timer lastLook = new Timer();
  private @Nullable Cut start;
  private long size;

  /** The size at which a check last found too little to gain. */
  private long inVain;

  boolean isDue(PravegaConnection connection, TableState now) {
    if (now.tail().offsets().isEmpty()) {
      return false;
    }
    if (!now.start.equals(start)) {
      start = now.start;
      inVain = 0;
    }
    Optional<Entry> last = now.lastCompaction();
    long compacted =
        last.map(entry -> new CutGeometry(connection).later(now.start, entry.cut()))
            .map(end -> new SegmentRanges(connection, now.start, end).bytes())
            .orElse(0L);
    size = new SegmentRanges(connection, now.start, now.tail()).bytes();
    long known = Math.max(compacted, inVain);
    boolean longAgo =
        lastLook.isOver(LONGEST_WAIT)
            && last.filter(entry -> entry.time().plus(LONGEST_WAIT).isAfter(Instant.now()))
                .isEmpty();
    return longAgo ? size > known : size - known >= SMALL_BYTES && size >= GROWTH * known;
  }

  void looked(boolean compacted) {
    lastLook.restart();
    inVain = compacted ? 0 : size;
  }
}
