package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.flink.FlinkRelease;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.operators.MailboxExecutor;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the last commit exactly-once on the Flink releases that have the bug FLINK-37605. Once the
 * input has ended, they commit every log at the next checkpoint that completes, even one that began
 * earlier and holds none of the last rows. A failure would then restore state from before that
 * commit.
 *
 * <p>So the writer gives the committer a log at every checkpoint, and ends only when all of them
 * have been committed. An aborted checkpoint commits nothing, so the wait has a limit. If an
 * earlier checkpoint does complete after that, the task fails instead of committing.
 */
@Internal
public final class FinalCommitGuard {
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(10);
  private static final long POLL_MILLIS = 5;

  private final MailboxExecutor mailbox;
  private final AtomicInteger outstanding = new AtomicInteger();

  // True from the end of input until a checkpoint includes the last rows.
  private volatile boolean uncovered;

  private FinalCommitGuard(MailboxExecutor mailbox) {
    this.mailbox = mailbox;
  }

  /** Returns a guard for a job with checkpoints, or null if this Flink release needs none. */
  public static @Nullable FinalCommitGuard ifNeeded(MailboxExecutor mailbox) {
    boolean affected = FlinkRelease.running().mayBeOneOf("1.20.0", "1.20.1", "2.0.0");
    return affected ? new FinalCommitGuard(mailbox) : null;
  }

  void prepare(boolean last) throws InterruptedException {
    long deadline = System.nanoTime() + LONGEST_WAIT.toNanos();
    while (last && outstanding.get() > 0 && System.nanoTime() - deadline < 0) {
      // Yielding to the operator's mailbox delivers checkpoint notifications, but never starts a
      // checkpoint.
      if (!mailbox.tryYield()) {
        Thread.sleep(POLL_MILLIS);
      }
    }
    outstanding.incrementAndGet();
    uncovered = last;
  }

  void snapshot() {
    uncovered = false;
  }

  void committing() {
    if (uncovered) {
      throw new PravegaException(
          "A checkpoint from before the end of input has completed, and this release of"
              + " Flink would commit the last rows with it. The job restarts instead; no row is"
              + " lost or repeated. Flink 1.20.2, 2.0.1 and later releases do not need this"
              + " restart.");
    }
  }

  void committed() {
    outstanding.decrementAndGet();
  }
}
