package dev.flinkpravega.sql.compaction;

import dev.flinkpravega.client.history.CompactionClaim;
import java.util.concurrent.CompletableFuture;

/** Coordinates the workers of one compaction. No worker copies before all have agreed to. */
final class Leader {
  final CompactionClaim claim;
  private final int workers;
  private final double leastDead;
  private Findings found = Findings.NONE;
  private CompletableFuture<Boolean> meeting = new CompletableFuture<>();
  private int arrived;

  Leader(CompactionClaim claim, int workers, double leastDead) {
    this.claim = claim;
    this.workers = workers;
    this.leastDead = leastDead;
  }

  /** Acts as a barrier. Completes once every worker has arrived, with whether they are to copy. */
  CompletableFuture<Boolean> meet(Findings more) {
    found = found.plus(more);
    CompletableFuture<Boolean> current = meeting;
    if (++arrived == workers) {
      arrived = 0;
      meeting = new CompletableFuture<>();
      current.complete(copies());
    }
    return current;
  }

  CompletableFuture<Boolean> leave(long rows, long bytes, boolean done) {
    return claim.leave(rows, bytes, done && workers == 1);
  }

  /** Whether a key may be in several workers' segments, so that none of them knows its row. */
  boolean needsOneWorker() {
    return workers > 1 && found.misrouted;
  }

  boolean copies() {
    return !needsOneWorker() && found.changes - found.rows > leastDead * found.changes;
  }
}
