package dev.flinkpravega.sql.compaction;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.UnreachableException;
import dev.flinkpravega.client.history.CompactionClaim;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.history.TableState;
import dev.flinkpravega.client.stream.StreamAdmin;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.plan.SegmentRanges;
import dev.flinkpravega.source.split.SegmentSplit;
import dev.flinkpravega.sql.codec.TableDecoding;
import dev.flinkpravega.sql.schema.RowKey;
import dev.flinkpravega.sql.work.Task;
import dev.flinkpravega.sql.work.WorkJob;
import dev.flinkpravega.sql.work.Workers;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Compacts a keyed stream, so that new readers read about one event for each live key. It takes a
 * stream cut, appends a copy of each key's latest event before that cut, and records that readers
 * may start at the cut. It only repeats current rows and removes nothing, so it is safe to kill at
 * any point, and two may run at once.
 */
@Internal
public final class Compaction implements Task {
  private static final long serialVersionUID = 1L;
  private static final int MOST_TRIES = 10;

  private final StreamName stream;
  private final KeyedEvents table;

  /**
   * Creates a compaction. {@code routingKey} must be the one that the table's own writers use.
   * {@code merging} is null for a table without a merge rule.
   */
  public Compaction(
      ScanSettings settings, TableDecoding decoding, RowKey routingKey, @Nullable Merging merging) {
    stream = settings.streams().listed().get(0);
    table = new KeyedEvents(settings, decoding, routingKey, merging);
  }

  public StreamName stream() {
    return stream;
  }

  /**
   * Returns how many subtasks the compaction could use, or 0 if it is too small to be worth a job.
   */
  public int usefulSubtasks(PravegaConnection connection) {
    TableState now = History.stateOf(connection, stream);
    SegmentRanges ranges = new SegmentRanges(connection, now.start, now.tail());
    return WorkJob.isWorthIt(ranges.bytes(), table.packed) ? ranges.lines().size() : 0;
  }

  @Override
  public void run(PravegaConnection connection, Workers workers) throws Exception {
    runIfDead(connection, workers, 0);
  }

  /**
   * Compacts only if more than the fraction {@code leastDead} of the changes is dead, that is, no
   * longer gives a row. Returns whether it compacted.
   */
  public boolean runIfDead(PravegaConnection connection, Workers workers, double leastDead)
      throws Exception {
    Streams streams = new Streams(connection);
    streams.require(stream, "stream", null);
    try (History history = new History(connection, stream)) {
      for (int tries = 1; ; tries++) {
        TableState found = history.state(true);
        if (found.tail().offsets().isEmpty()) {
          throw new UnrecoverableException(
              "Stream '" + stream + "' is sealed, so it cannot be compacted.");
        }
        try (CompactionClaim claim = new CompactionClaim(history, found, workers.job())) {
          return compact(connection, workers, found, claim, leastDead);
        } catch (PravegaException e) {
          // An overwrite, an expiry or the retention policy may have removed what was being read.
          if (tries == MOST_TRIES
              || e instanceof UnreachableException
              || (history.state(false).start.equals(found.start)
                  && streams.head(stream).equals(found.head))) {
            throw e;
          }
        }
      }
    }
  }

  private boolean compact(
      PravegaConnection connection,
      Workers workers,
      TableState found,
      CompactionClaim claim,
      double leastDead)
      throws Exception {
    SegmentRanges ranges = new SegmentRanges(connection, found.start, found.tail());
    boolean ownStream = table.upserts && new StreamAdmin(connection).isOwned(stream);
    int count = WorkJob.isWorthIt(ranges.bytes(), table.packed) ? workers.count() : 1;
    for (; ; count = 1) {
      List<List<List<SegmentSplit>>> dealt = Workers.deal(ranges.lines(), Share::bytesOf, count);
      List<Share> shares =
          dealt.stream()
              .map(lines -> new Share(table, lines, found.tail(), ownStream, dealt.size() == 1))
              .collect(Collectors.toList());
      Leader leader = new Leader(claim, shares.size(), leastDead);
      workers.run(leader, shares);
      if (leader.copies()) {
        claim.startAt(found.tail());
      }
      if (!leader.needsOneWorker()) {
        return leader.copies();
      }
    }
  }
}
