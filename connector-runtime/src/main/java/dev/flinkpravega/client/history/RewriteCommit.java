package dev.flinkpravega.client.history;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.write.Packer;
import dev.flinkpravega.client.write.Transactions;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.JobInfo;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Commits a statement that changes rows, in one transaction and exactly once. The log shows whether
 * an earlier attempt has committed it. Both jobs and statements without a job use this class.
 */
@Internal
public final class RewriteCommit implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(RewriteCommit.class);
  private static final int MOST_TRIES = 10;

  private final PravegaConnection connection;
  private final Rewrite statement;
  private final @Nullable JobInfo job;
  private final NewRows rows;
  private final StreamName stream;
  private final History history;
  private final Transactions transactions;
  private boolean committed;

  private RewriteCommit(
      PravegaConnection connection,
      Rewrite statement,
      @Nullable JobInfo job,
      NewRows rows,
      Duration lease) {
    this.connection = connection;
    this.statement = statement;
    this.job = job;
    this.rows = rows;
    stream = statement.start().stream();
    history = new History(connection, stream);
    transactions = new Transactions(connection, stream, lease);
  }

  /**
   * Returns once the statement has taken full effect. The result is false if it had been committed
   * before.
   */
  public static boolean run(
      PravegaConnection connection,
      Rewrite statement,
      @Nullable JobInfo job,
      NewRows rows,
      Duration lease) {
    try (RewriteCommit commit = new RewriteCommit(connection, statement, job, rows, lease)) {
      boolean fresh = commit.runUnlessDone();
      // Reading the state truncates the stream, if the statement asks for that.
      commit.history.state(false);
      return fresh;
    } catch (PravegaException e) {
      throw History.inDoubt(e);
    }
  }

  /**
   * Ignores a refusal if another attempt has committed the statement. An attempt that Flink has
   * abandoned may still commit. This attempt then sees its rows as another writer's, and finds its
   * spills deleted.
   */
  private boolean runUnlessDone() {
    try {
      return run();
    } catch (UnrecoverableException refusal) {
      if (committed || !statement.isDone(history)) {
        throw refusal;
      }
      return false;
    }
  }

  private boolean run() {
    for (int tries = 0; tries < MOST_TRIES; tries++) {
      // Check this first, because the rows of an attempt that runs after the commit may be
      // incomplete.
      if (statement.isDone(history)) {
        return false;
      }
      KeyedTable keys = statement.plan.keys;
      try (Filling filling =
              new Filling(transactions, stream, new Packer(connection.settings().maxEventBytes()));
          KeyedTable.Change change =
              keys == null ? null : keys.begin(connection, statement, this::table, rows)) {
        if (tryOnce(filling, change, tries == 0 ? rows.filled() : Optional.empty())) {
          filling.keep();
          return true;
        }
      }
    }
    throw new PravegaException("Other statements keep changing stream '" + stream + "'.");
  }

  private Span table() {
    return statement.table(history, history.state(false));
  }

  private boolean tryOnce(
      Filling filling, KeyedTable.@Nullable Change change, Optional<NewRows.Filled> given) {
    boolean differences =
        change != null && statement.overwrites() && change.writeDifferences(filling);
    boolean replaces = statement.overwrites() && !differences;
    if (!differences && given.isEmpty()) {
      rows.writeTo(filling);
    }
    Optional<NewRows.Filled> filled = differences || given.isEmpty() ? filling.flush() : given;
    Write write =
        statement.write(
            job,
            filled.map(own -> own.rows).orElse(0L),
            filled.map(own -> own.bytes).orElse(0L),
            replaces,
            statement.overwrites() ? table().start : history.store.head());
    Claims.Check check = (last, tail) -> statement.check(history, last, tail, write);
    if (filled.isEmpty()) {
      return !statement.overwrites() || history.store.claims().record(write, null, check);
    }
    UUID transaction = filled.get().transaction;
    KeyedTable.Change byKey = replaces ? null : change;
    Runnable look =
        () -> {
          if (byKey != null) {
            byKey.beforeCommit(filling);
            filling.flush();
          } else if (statement.needsToBeAlone(write)) {
            statement.checkAlone(connection, history.store.look().tail, write);
          }
        };
    try {
      // Check once before claiming, so that the check under the claim has little left to do.
      if (check.admits(history.store.claims().unclaimed(null), history.store.look().tail)) {
        look.run();
      }
    } catch (UnrecoverableException e) {
      history.store.abort(transaction);
      throw e;
    }
    try {
      return history
          .store
          .claims()
          .commit(write, transaction, check, look, () -> afterCommit(byKey, write, filling));
    } catch (PravegaException e) {
      if (e instanceof UnrecoverableException
          || transactions.status(transaction) != Transactions.Status.ABORTED) {
        throw e;
      }
      LOG.info(
          "Another statement ended this statement's claim on stream '{}', so its rows"
              + " are written again.",
          stream,
          e);
      return false;
    }
  }

  private void afterCommit(KeyedTable.@Nullable Change change, Write write, Filling filling) {
    committed = true;
    if (change != null) {
      change.afterCommit(filling.flush().map(own -> own.bytes).orElse(write.bytes));
    } else if (statement.needsToBeAlone(write)
        && !write.isAllBetween(statement.start(), history.store.look().tail)) {
      LOG.warn(
          "Another writer began to write stream '{}' while it was being overwritten. "
              + "That writer's first rows may lie before the statement's rows.",
          stream);
    }
  }

  @Override
  public void close() {
    transactions.close();
    history.close();
  }
}
