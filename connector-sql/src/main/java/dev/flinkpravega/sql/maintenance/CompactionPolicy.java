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
 * Decides when to read a table in order to see how much of it is dead. Growth decides, so the work
 * stays in proportion to what is written. One thread uses it.
 */
final class CompactionPolicy {
  /** The share of dead changes above which the rows are copied. */
  static final double LEAST_DEAD = 0.25;

  /** While the copies are made, a new reader has this much and the copies to read. */
  private static final double GROWTH = 1.6;

  private static final long SMALL_BYTES = 256 << 10;

  /** A few small deletions can make many large rows dead. */
  private static final Duration LONGEST_WAIT = Duration.ofDays(1);

  private final Timer lastLook = new Timer();
  private @Nullable Cut start;
  private long size;

  /** The size at which a look last found too little to gain. */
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
