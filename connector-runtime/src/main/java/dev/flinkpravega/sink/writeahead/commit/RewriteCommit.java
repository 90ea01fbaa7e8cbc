package dev.flinkpravega.sink.writeahead.commit;

import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.rewrite.Rewrite;
import dev.flinkpravega.client.rewrite.Rewrites;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.client.write.Transactions;
import dev.flinkpravega.sink.writeahead.ledger.Ledger;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.spill.LogReader;
import java.io.IOException;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Commits a batch job that replaces rows: {@link CommitProtocol} picks the transaction, and {@link
 * Rewrites} commits it, unless another writer has changed one of the job's keys.
 */
final class RewriteCommit implements CommitProtocol.Target, KeyConflicts.Events, AutoCloseable {
  /** In a stream an event has this much beside its own bytes. */
  private static final int WIRE_HEADER_BYTES = 8;

  private final PravegaConnection connection;
  private final StreamTarget target;
  private final Rewrite rewrite;
  private final PendingLog log;
  private final Rewrites rewrites;
  private final KeyConflicts.@Nullable Finder conflicts;
  private Cut checked;

  RewriteCommit(
      PravegaConnection connection,
      StreamTarget target,
      Rewrite rewrite,
      @Nullable KeyConflicts keys,
      PendingLog log) {
    this.connection = connection;
    this.target = target;
    this.rewrite = rewrite;
    this.log = log;
    rewrites = new Rewrites(connection, log.attempt.stream);
    conflicts = keys == null ? null : keys.among(connection, this);
    checked = rewrite.start();
  }

  /** Returns false if there was nothing to commit. */
  boolean run(Ledger ledger) throws IOException, InterruptedException {
    // This also finishes what an earlier attempt left. The rows of a later one may be incomplete.
    if (rewrites.isDone(rewrite)) {
      return false;
    }
    if (log.body.events > 0) {
      return !CommitProtocol.commit(ledger, this, log).alreadyCommitted;
    }
    if (rewrite.overwrites()) {
      rewrites.commitEmpty(rewrite);
    }
    return rewrite.overwrites();
  }

  @Override
  public boolean commit(UUID transaction) throws IOException, InterruptedException {
    if (target.status(transaction) != Transactions.Status.OPEN) {
      return rewrites.commit(rewrite, transaction, () -> {});
    }
    boolean committed = rewrites.commit(rewrite, transaction, this::refuseConflicts);
    if (committed) {
      reportLateConflicts();
    }
    return committed;
  }

  private void refuseConflicts() throws IOException, InterruptedException {
    if (conflicts == null) {
      return;
    }
    // Each look takes a while, during which more is written. The last leaves little unseen.
    for (int look = 0; look < 3; look++) {
      Cut tail = new Streams(connection).tail(log.attempt.stream);
      if (tail.equals(checked)) {
        return;
      }
      Optional<String> conflict = conflicts.find(checked, tail, false);
      if (conflict.isPresent()) {
        throw rewrite.overtaken(conflict.get());
      }
      checked = tail;
    }
  }

  /** Pravega has no conditional commit, so a writer can get in between the last look and it. */
  private void reportLateConflicts() throws IOException, InterruptedException {
    long own =
        log.parts().stream().mapToLong(part -> part.body.bytes).sum()
            - count() * (EventBatch.HEADER_BYTES - WIRE_HEADER_BYTES);
    // Events that are gone were replaced by a later overwrite.
    if (conflicts != null && new CutGeometry(connection).bytesAfter(checked).orElse(own) != own) {
      Optional<String> conflict =
          conflicts.find(checked, new Streams(connection).tail(log.attempt.stream), true);
      if (conflict.isPresent()) {
        throw new UnrecoverableException(
            String.format(
                "The statement has been committed to stream '%s', but %s in the moment before, and the statement's rows now hide that. Do not run it again; write that change again if it is to stand.",
                log.attempt.stream, conflict.get()));
      }
    }
  }

  @Override
  public long count() {
    return log.body.events;
  }

  @Override
  public void forEach(Consumer<byte[]> action) throws IOException, InterruptedException {
    for (PendingLog part : log.parts()) {
      LogReader.over(connection)
          .read(
              part,
              batches -> {
                for (EventBatch batch = batches.next(); batch != null; batch = batches.next()) {
                  batch.forEach(action);
                }
              });
    }
  }

  @Override
  public Transactions.Status status(UUID transaction) {
    return target.status(transaction);
  }

  @Override
  public UUID replay(PendingLog whole) throws IOException, InterruptedException {
    return target.replay(whole);
  }

  @Override
  public void abort(UUID transaction) {
    target.abort(transaction);
  }

  @Override
  public void awaitVisible(UUID transaction) {
    target.awaitVisible(transaction);
  }

  @Override
  public void close() {
    rewrites.close();
  }
}
