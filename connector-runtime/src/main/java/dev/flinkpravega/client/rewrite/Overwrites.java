package dev.flinkpravega.client.rewrite;

import dev.flinkpravega.client.DeniedException;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.client.stream.StreamAdmin;
import dev.flinkpravega.client.write.Transactions;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.annotation.Internal;

/** Tells readers how often a stream has been overwritten. That takes only the right to read it. */
@Internal
public final class Overwrites {
  /** How long a user who may not finish an overwrite waits for its job to do so. */
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private final PravegaConnection connection;
  private final StreamAdmin admin;

  public Overwrites(PravegaConnection connection) {
    this.connection = connection;
    admin = new StreamAdmin(connection);
  }

  /**
   * Finishes an overwrite that has committed its rows, and then counts. Between two calls with the
   * same result, the stream has never held an overwrite's rows together with those that it
   * replaces.
   */
  public long settled(StreamName stream) {
    for (Retries wait = new Retries(PATIENCE); ; pause(wait)) {
      String action = "look up stream '" + stream + "'";
      OverwriteMark mark = OverwriteMark.of(connection.await(action, admin.tags(stream)));
      Transactions.Status status = connection.await(action, statusOf(stream, mark));
      if (status == Transactions.Status.OPEN || status == Transactions.Status.ABORTED) {
        return mark.count;
      }
      try (Rewrites rewrites = new Rewrites(connection, stream)) {
        rewrites.settle();
      } catch (DeniedException e) {
        if (wait.isOver()) {
          throw new UnrecoverableException(
              "An overwrite of stream '"
                  + stream
                  + "' was cut off before it had removed the old rows, and this user may not remove them. Any query on the table by a user who may write it does so.",
              e);
        }
      }
    }
  }

  /** Counts an overwrite from the moment that its rows may appear. Changes nothing. */
  public CompletableFuture<Long> begun(StreamName stream) {
    return admin
        .tags(stream)
        .thenApply(OverwriteMark::of)
        .thenCompose(
            mark ->
                statusOf(stream, mark)
                    .thenApply(
                        status ->
                            status == Transactions.Status.COMMITTING
                                    || status == Transactions.Status.COMMITTED
                                ? mark.count + 1
                                : mark.count));
  }

  private CompletableFuture<Transactions.Status> statusOf(StreamName stream, OverwriteMark mark) {
    return mark.pending == null
        ? CompletableFuture.completedFuture(Transactions.Status.ABORTED)
        : Transactions.statusOf(connection, stream, mark.pending);
  }

  static void pause(Retries wait) {
    try {
      wait.pause();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new PravegaException("Interrupted while another statement was committing.", e);
    }
  }
}
