package dev.flinkpravega.client.history;

import dev.flinkpravega.client.DeniedException;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.write.Transactions.Status;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Lets statements commit to a stream one at a time, so that every stream cut in the log, and every
 * tail that a reader takes, has all of a statement or none of it.
 *
 * <p>Three rules ensure this. The log changes only by an append at its known length. A statement's
 * transaction is committed only while the last entry claims it. A claim ends only when its
 * transaction's outcome is final: with a snapshot if it was committed, and otherwise with a note.
 * Anyone may end a claim, so a job that dies leaves nothing half done.
 */
final class Claims {
  /** The log and the stream, as the protocol sees them. */
  interface Store {
    Entry last();

    /**
     * Appends to the log. False means "read again". Throws {@link DeniedException} for a user who
     * may only read.
     */
    boolean append(List<Entry> entries);

    Look look();

    /**
     * Reads the head and tail for a caller that stores no entry, so this machine's time will do.
     */
    default Look lookAsReader() {
      return look();
    }

    boolean hasEventsBetween(Cut earlier, Cut later);

    Status status(UUID transaction);

    /** Commits the transaction, and returns whether it is now committing or committed. */
    boolean commit(UUID transaction);

    void abort(UUID transaction);

    /** Decides a claim whose transaction Pravega has forgotten. Throws if it cannot tell. */
    boolean wasCommitted(Entry claim);

    /** Whether the claim's owner should still be given time to end it. */
    boolean awaitsOwner(Entry claim);

    /** Waits briefly before the next try. Throws once the deadline has passed. */
    void pause();
  }

  /** Checks a statement's conditions on the log's last entry and the tail. Throws to refuse it. */
  interface Check {
    /** Returns false if the statement has been committed before. */
    boolean admits(Entry last, Cut tail);
  }

  /** The log's last entry, and a tail that is consistent with it. */
  static final class View {
    final Entry last;

    /** The head and tail; null if the caller did not ask for the tail. */
    final @Nullable Look look;

    private View(Entry last, @Nullable Look look) {
      this.last = last;
      this.look = look;
    }
  }

  /**
   * One append has up to two entries, so the third new entry after a read was certainly created
   * after that read.
   */
  private static final int ENTRIES_UNTIL_FRESH = 3;

  private final Store store;

  Claims(Store store) {
    this.store = store;
  }

  /**
   * Reads the last entry and, if asked, the tail. This is for readers: it never aborts a
   * transaction, and waits only while one is being committed.
   */
  View view(boolean withTail) {
    Entry last = store.last();
    for (long first = last.sequence; ; last = store.last()) {
      UUID transaction = last.transaction;
      Status status = transaction == null ? Status.ABORTED : store.status(transaction);
      Entry current = last;
      if (status == Status.COMMITTING || (status == Status.COMMITTED && store.awaitsOwner(last))) {
        store.pause();
        continue;
      }
      if (transaction != null && status != Status.OPEN) {
        current = endOf(last, status);
        if (triesToAppend(current)) {
          continue;
        }
      }
      if (!withTail) {
        return new View(current, null);
      }
      Look look = store.lookAsReader();
      Entry now = store.last();
      if (now.sequence == last.sequence && (status != Status.OPEN || isUncommitted(last))) {
        return new View(current, look);
      }
      // If statements keep committing, the log changes during every read of the tail. The stream
      // cut of a new enough entry then serves as the tail.
      if (now.sequence >= first + ENTRIES_UNTIL_FRESH && now.kind != Entry.Kind.NOTE) {
        return new View(now, new Look(look.head, now.cut, now.time));
      }
    }
  }

  private boolean triesToAppend(Entry entry) {
    try {
      store.append(List.of(entry));
      return true;
    } catch (DeniedException e) {
      return false;
    }
  }

  private boolean isUncommitted(Entry claim) {
    Status status = store.status(Objects.requireNonNull(claim.transaction));
    return status == Status.OPEN || status == Status.ABORTED;
  }

  /**
   * Waits for or ends any other claim, and returns the last entry. That is either no claim, or the
   * claim of the caller's own open transaction.
   */
  Entry unclaimed(@Nullable UUID own) {
    while (true) {
      Entry last = store.last();
      UUID transaction = last.transaction;
      if (transaction == null) {
        return last;
      }
      Status status = store.status(transaction);
      boolean alive = status == Status.OPEN || status == Status.COMMITTED;
      if (status == Status.OPEN && transaction.equals(own)) {
        return last;
      } else if (status == Status.COMMITTING
          || (alive && !transaction.equals(own) && store.awaitsOwner(last))) {
        store.pause();
      } else if (status == Status.OPEN) {
        // Abort, never commit: a statement whose job has failed must not take effect later.
        store.abort(transaction);
        store.pause();
      } else {
        store.append(List.of(endOf(last, status)));
      }
    }
  }

  private Entry endOf(Entry claim, Status fate) {
    boolean committed =
        fate == Status.COMMITTED || (fate == Status.FORGOTTEN && store.wasCommitted(claim));
    return committed ? claim.snapshot(claim.write, store.look(), 0) : claim.release();
  }

  /** Claims the stream for a transaction. Returns false if the transaction is no longer open. */
  boolean claim(Write write, UUID transaction, Check check) {
    for (; ; store.pause()) {
      Entry last = unclaimed(transaction);
      if (last.claims(transaction)) {
        return true;
      }
      if (store.status(transaction) != Status.OPEN) {
        return false;
      }
      Look look = store.look();
      if (!check.admits(last, look.tail)) {
        store.abort(transaction);
      } else if (append(last, look, before -> before.claim(write, transaction, look))) {
        return true;
      }
    }
  }

  /**
   * Appends an entry. Events that others wrote up to {@code look} get their own snapshot first, so
   * that this state can be restored.
   */
  private boolean append(Entry last, @Nullable Look look, UnaryOperator<Entry> next) {
    if (look == null || !store.hasEventsBetween(last.id == 0 ? look.head : last.cut, look.tail)) {
      return store.append(List.of(next.apply(last)));
    }
    Entry others =
        last.snapshot(Write.of(new Author("", Operation.EXTERNAL, "", ""), Write.UNKNOWN), look, 0);
    return store.append(List.of(others, next.apply(others)));
  }

  /**
   * Commits a statement's transaction, and returns when its snapshot is in the log. Returns false
   * if the transaction was aborted. A refusal aborts it.
   *
   * @param lastLook runs under the claim, just before the commit, and may refuse
   * @param repair runs once the rows are in the stream, while readers still wait for the snapshot
   */
  boolean commit(Write write, UUID transaction, Check check, Runnable lastLook, Runnable repair) {
    boolean claimed;
    try {
      claimed = claim(write, transaction, check);
      if (claimed) {
        lastLook.run();
      }
    } catch (UnrecoverableException e) {
      store.abort(transaction);
      end(transaction);
      throw e;
    }
    boolean committed = store.commit(transaction);
    while (committed && store.status(transaction) == Status.COMMITTING) {
      store.pause();
    }
    try {
      if (claimed && committed) {
        repair.run();
      }
    } finally {
      end(transaction);
    }
    return committed;
  }

  private void end(UUID transaction) {
    for (Entry last = store.last(); last.claims(transaction); last = store.last()) {
      Status status = store.status(transaction);
      if (status == Status.OPEN
          || status == Status.COMMITTING
          || store.append(List.of(endOf(last, status)))) {
        return;
      }
    }
  }

  /**
   * Ends a claim with a snapshot, for an owner that appends its events directly and commits no
   * transaction. Returns false if the claim had been lost.
   */
  boolean finish(UUID transaction, Function<Entry, Write> written) {
    boolean tried = false;
    for (Entry last = store.last(); last.claims(transaction); last = store.last()) {
      if (store.append(List.of(last.snapshot(written.apply(last), store.look(), 0)))) {
        return true;
      }
      tried = true;
    }
    return tried;
  }

  /**
   * Takes a snapshot of a write that needs no claim. Returns false if the check finds it in the log
   * already, as after a lost reply.
   *
   * @param began the log and tail before the writer's first row; null if it has no rows or did not
   *     read them
   */
  boolean record(Write write, @Nullable View began, Check check) {
    for (; ; store.pause()) {
      Entry last = unclaimed(null);
      Look look = store.look();
      if (!check.admits(last, look.tail)) {
        return false;
      }
      Look before =
          write.rows == 0
              ? look
              : began != null && began.last.sequence == last.sequence ? began.look : null;
      long quietUntil = before == null ? 0 : before.time;
      if (append(last, before, previous -> previous.snapshot(write, look, quietUntil))) {
        return true;
      }
    }
  }
}
