package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.PravegaException;
import java.util.Collection;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The lanes that a writer was restored from. Restoring anything but the latest checkpoint writes
 * the rows after it again; that is the operator's right, but it must not pass in silence.
 */
final class Ancestry {
  private static final Logger LOG = LoggerFactory.getLogger(Ancestry.class);

  private final Ledger ledger;
  private final List<LaneMark> marks;

  Ancestry(Ledger ledger, Collection<LaneMark> marks) {
    this.ledger = ledger;
    this.marks = List.copyOf(marks);
  }

  List<LaneMark> marks() {
    return marks;
  }

  /** Returns whether rows that come after the restored checkpoint are in the stream already. */
  boolean warnIfOvertaken(Lane current) {
    for (LaneMark mark : marks) {
      if (mark.lane.stream.equals(current.stream)
          && ledger
              .read(mark.lane.stream, mark.lane.slot)
              .entry()
              .flatMap(entry -> entry.progressOf(mark.lane))
              .filter(progress -> progress.sequence > mark.sequence || progress.continued)
              .isPresent()) {
        LOG.warn(
            "The job was restored from a checkpoint or savepoint that is older than the last commit"
                + " to stream '{}'. Rows committed since then will be written again.",
            current.stream);
        return true;
      }
    }
    return false;
  }

  /** Records that {@code current} has committed rows that come after these lanes' rows. */
  void markContinued(Lane current) {
    for (LaneMark mark : marks) {
      if (mark.lane.stream.equals(current.stream) && !tryToMark(mark.lane)) {
        throw new PravegaException(
            "The commit ledger's entry " + mark.lane.slot + " keeps changing.");
      }
    }
  }

  private boolean tryToMark(Lane lane) {
    for (int attempt = 0; attempt < Ledger.MAX_ATTEMPTS; attempt++) {
      Ledger.Cell cell = ledger.read(lane.stream, lane.slot);
      LedgerEntry entry = cell.entry().orElse(null);
      Progress progress = entry == null ? null : entry.progressOf(lane).orElse(null);
      if (entry == null
          || progress == null
          || progress.continued
          || cell.set(entry.with(lane, progress.asContinued())).isPresent()) {
        return true;
      }
    }
    return false;
  }
}
