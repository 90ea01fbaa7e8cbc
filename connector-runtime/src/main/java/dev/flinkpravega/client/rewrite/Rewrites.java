package dev.flinkpravega.client.rewrite;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.StreamAdmin;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.client.table.EntryTable;
import dev.flinkpravega.client.table.EntryTables;
import dev.flinkpravega.client.write.Transactions;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Commits the statements that replace rows of one stream. One thread at a time may use it.
 *
 * <p>A statement claims the stream's record by compare-and-set, and then commits its transaction.
 * That commit alone decides. Whoever finds a claim carries it out, or takes it back, by the fate of
 * the transaction; so a job that dies between commit and truncation leaves nothing half done.
 */
@Internal
public final class Rewrites implements AutoCloseable {
  /** The key-value table with one record for each stream of a scope. */
  public static final String TABLE = "flink-rewrites";

  /** What {@code sys.settle_commit} takes in place of a log's name. */
  public static final String UNFINISHED = "overwrite";

  /** A claim is open for a few requests. Aborting a slow one only makes its owner write again. */
  private static final Duration GRACE = Duration.ofSeconds(5);

  static final Duration LEASE = Duration.ofSeconds(30);
  private static final int MOST_TRIES = 100;

  private final PravegaConnection connection;
  private final StreamName stream;
  private final Streams streams;
  private final StreamAdmin admin;
  private final EntryTables tables;
  private final Transactions transactions;

  /** A statement's last look at the stream. It refuses by throwing. */
  public interface Check {
    void run() throws IOException, InterruptedException;
  }

  public Rewrites(PravegaConnection connection, StreamName stream) {
    this.connection = connection;
    this.stream = stream;
    streams = new Streams(connection);
    admin = new StreamAdmin(connection);
    tables = new EntryTables(connection, TABLE);
    transactions = new Transactions(connection, stream, LEASE);
  }

  /** Refuses what could not be committed as things stand. Changes no row. */
  public Rewrite begin(boolean overwrites) {
    for (int tries = 0; tries < MOST_TRIES; tries++) {
      Cell before = settled();
      Cut tail = streams.tail(stream);
      if (read().isSameAs(before)) {
        Rewrite rewrite = new Rewrite(overwrites, tail, before.record);
        check(rewrite, before.record);
        return rewrite;
      }
    }
    throw busy();
  }

  /** Whether this overwrite has replaced the stream's rows, and none has since. */
  public boolean isDone(Rewrite overwrite) {
    return lastOverwrite().equals(overwrite.id);
  }

  String lastOverwrite() {
    return settled().record.lastOverwrite;
  }

  /** Carries out an overwrite that has no new rows. Its transaction only decides. */
  public void commitEmpty(Rewrite overwrite) {
    for (int tries = 0; !isDone(overwrite); tries++) {
      if (tries == MOST_TRIES) {
        throw busy();
      }
      UUID transaction =
          connection
              .await("begin a transaction on stream '" + stream + "'", transactions.begin())
              .id();
      try {
        commit(overwrite, transaction, () -> {});
      } catch (IOException | InterruptedException e) {
        throw new IllegalStateException("Only a check throws this.", e);
      }
    }
  }

  /**
   * Commits the transaction, and returns when the statement has had all its effects. Returns false
   * if the transaction was aborted. A refusal aborts it, and changes nothing.
   */
  public boolean commit(Rewrite rewrite, UUID transaction, Check lastLook)
      throws IOException, InterruptedException {
    claim(rewrite, transaction, lastLook);
    boolean committed = transactions.commit(transaction);
    settled();
    return committed;
  }

  /** Returns with the transaction claimed and announced, or no longer open. */
  void claim(Rewrite rewrite, UUID transaction, Check lastLook)
      throws IOException, InterruptedException {
    for (int tries = 0; tries < MOST_TRIES; tries++) {
      Cell cell = settled();
      if (transactions.status(transaction) != Transactions.Status.OPEN) {
        return;
      }
      try {
        check(rewrite, cell.record);
        lastLook.run();
      } catch (UnrecoverableException e) {
        abort(transaction);
        throw e;
      }
      long number = removesEvents(rewrite) ? mark().count + 1 : 0;
      RewriteRecord.Claim claim =
          new RewriteRecord.Claim(
              rewrite.id, transaction, rewrite.overwrites(), rewrite.start(), number);
      if (cell.set(cell.record.with(claim))) {
        if (number > 0) {
          admin.retag(stream, tags -> OverwriteMark.announcing(tags, transaction, number));
        }
        return;
      }
    }
    throw busy();
  }

  private void check(Rewrite rewrite, RewriteRecord record) {
    if (admin.segments(stream).isEmpty()) {
      throw new UnrecoverableException(
          "Stream '" + stream + "' is sealed, so its rows cannot change. Copy them to another.");
    }
    if (Streams.isAnother(rewrite.incarnation, record.incarnation)) {
      throw rewrite.overtaken("the stream was deleted and made again");
    }
    if (!rewrite.lastOverwrite.equals(record.lastOverwrite)) {
      throw rewrite.overtaken(Rewrite.OVERWRITTEN);
    }
    if (rewrite.overwrites() && !rewrite.lastStatement.equals(record.lastStatement)) {
      throw rewrite.overtaken("an UPDATE or DELETE changed the table, or a compaction did,");
    }
    if (rewrite.overwrites() && !openAmong(record.compactions).isEmpty()) {
      throw new UnrecoverableException(
          "Stream '"
              + stream
              + "' is being compacted, so the statement changed nothing. Run it again when that has ended; a compaction that was killed counts for about "
              + LEASE.toSeconds()
              + " s more.");
    }
    if (removesEvents(rewrite)) {
      if (!new CutGeometry(connection).isAtOrBefore(streams.head(stream), rewrite.start())) {
        throw rewrite.overtaken("the stream was truncated");
      }
      try (Bookmarks bookmarks = new Bookmarks(connection)) {
        Optional<String> holder = bookmarks.holderBefore(rewrite.start());
        if (holder.isPresent()) {
          throw new UnrecoverableException(
              String.format(
                  "Bookmark '%1$s' holds events of stream '%2$s' that the statement would remove, so it changed nothing. Let the bookmark's job catch up, or run CALL sys.drop_bookmark('%2$s', '%1$s').",
                  holder.get(), stream));
        }
      }
    }
  }

  List<UUID> openAmong(List<UUID> candidates) {
    return candidates.stream()
        .filter(id -> transactions.status(id) == Transactions.Status.OPEN)
        .collect(Collectors.toList());
  }

  /** The record once no statement is committing. */
  RewriteRecord record() {
    return settled().record;
  }

  /** Changes that record. The change may be applied more than once. */
  void update(UnaryOperator<RewriteRecord> change) {
    for (int tries = 0; tries < MOST_TRIES; tries++) {
      Cell cell = settled();
      if (cell.set(change.apply(cell.record))) {
        return;
      }
    }
    throw busy();
  }

  private boolean removesEvents(Rewrite rewrite) {
    return rewrite.overwrites() && isAhead(rewrite.start());
  }

  private boolean isAhead(Cut cut) {
    return !new CutGeometry(connection).isAtOrBefore(cut, streams.head(stream));
  }

  /** Finishes or takes back what a statement has left. A mark without a claim is removed. */
  void settle() {
    UUID announced = mark().pending;
    settled();
    if (announced != null) {
      admin.retag(stream, tags -> OverwriteMark.concluding(tags, announced, 0));
    }
  }

  /** Decides a claim whose transaction Pravega has forgotten. Returns false if there is none. */
  public boolean settle(boolean committed) {
    Cell cell = read();
    RewriteRecord.Claim claim = cell.record.claim;
    if (claim == null || transactions.status(claim.transaction) != Transactions.Status.FORGOTTEN) {
      return false;
    }
    conclude(cell, claim, committed);
    return true;
  }

  private Cell settled() {
    for (int tries = 0; tries < MOST_TRIES; tries++) {
      Cell cell = read();
      RewriteRecord.Claim claim = cell.record.claim;
      if (claim == null) {
        return cell;
      }
      Transactions.Status fate = fateOf(claim.transaction);
      if (fate == Transactions.Status.FORGOTTEN) {
        conclude(cell, claim, guess(claim));
      } else if (fate != Transactions.Status.OPEN) {
        conclude(cell, claim, fate == Transactions.Status.COMMITTED);
      }
    }
    throw busy();
  }

  /** Never commits: a statement whose job has failed must not take effect later. */
  private Transactions.Status fateOf(UUID transaction) {
    for (Retries wait = new Retries(GRACE);
        transactions.status(transaction) == Transactions.Status.OPEN;
        Overwrites.pause(wait)) {
      if (wait.isOver()) {
        abort(transaction);
        break;
      }
    }
    return connection.await(
        "finish a commit to stream '" + stream + "'", transactions.whenVisible(transaction));
  }

  private void abort(UUID transaction) {
    connection.await("abort a transaction", transactions.abort(transaction));
  }

  /** Where no row depends on the answer, "committed" makes the statements under way start anew. */
  private boolean guess(RewriteRecord.Claim claim) {
    if (claim.number == 0 || !isAhead(claim.start)) {
      return true;
    }
    if (!claim.transaction.equals(mark().pending)
        || new CutGeometry(connection).bytesAfter(claim.start).orElse(1) == 0) {
      return false;
    }
    throw new UnrecoverableException(
        String.format(
            "An overwrite of stream '%1$s' was cut off, and Pravega no longer knows whether its rows were committed. To see what came after its start, read from stream cut %2$s with a Pravega client. Then run CALL sys.settle_commit('%1$s', '%3$s', TRUE) to remove the older rows, or with FALSE to keep them.",
            stream, claim.start.asText(), UNFINISHED));
  }

  /** Each step may be repeated, by any number of processes at once. */
  private void conclude(Cell cell, RewriteRecord.Claim claim, boolean committed) {
    if (claim.number > 0) {
      if (committed) {
        truncate(claim.start);
      }
      long count = committed ? claim.number : 0;
      admin.retag(stream, tags -> OverwriteMark.concluding(tags, claim.transaction, count));
    }
    cell.set(committed ? cell.record.after(claim) : cell.record.with(null));
  }

  /** Pravega refuses a truncation while another is under way, and one that lies behind the head. */
  void truncate(Cut cut) {
    Retries wait = new Retries(Retries.limitAtFirstContact(connection.settings().timeout()));
    for (boolean done = false; !done; ) {
      try {
        // Also at the head: it moves before the segments are truncated.
        admin.truncate(cut);
        done = true;
      } catch (UnrecoverableException e) {
        throw e;
      } catch (PravegaException e) {
        done = !isAhead(cut);
        if (!done && wait.isOver()) {
          throw e;
        }
        Overwrites.pause(wait);
      }
    }
  }

  private OverwriteMark mark() {
    return OverwriteMark.of(
        connection.await("look up stream '" + stream + "'", admin.tags(stream)));
  }

  private PravegaException busy() {
    return new PravegaException(
        "Other statements keep changing stream '" + stream + "'. Try again.");
  }

  private Cell read() {
    EntryTable table = tables.create(stream.scope());
    EntryTable.Entry stored = table.get(stream.name()).orElse(null);
    long incarnation = streams.incarnation(stream);
    try {
      RewriteRecord record =
          stored == null ? null : RewriteRecord.fromBytes(stream, stored.value());
      if (record == null || Streams.isAnother(record.incarnation, incarnation)) {
        record = new RewriteRecord(incarnation);
      }
      return new Cell(table, stored, record);
    } catch (IOException e) {
      throw new UnrecoverableException(
          "Cannot change stream '" + stream + "'. " + e.getMessage(), e);
    }
  }

  /** Removes the record of a stream that has been deleted. */
  public void forget() {
    tables
        .find(stream.scope())
        .ifPresent(table -> table.get(stream.name()).ifPresent(table::remove));
  }

  @Override
  public void close() {
    transactions.close();
    tables.close();
  }

  /** The record as it was read. */
  private final class Cell {
    private final EntryTable table;
    private final EntryTable.@Nullable Entry stored;
    final RewriteRecord record;

    Cell(EntryTable table, EntryTable.@Nullable Entry stored, RewriteRecord record) {
      this.table = table;
      this.stored = stored;
      this.record = record;
    }

    boolean isSameAs(Cell other) {
      return Arrays.equals(record.toBytes(), other.record.toBytes());
    }

    /** False means "read again". */
    boolean set(RewriteRecord next) {
      byte[] bytes = next.toBytes();
      return (stored == null ? table.insert(stream.name(), bytes) : table.replace(stored, bytes))
          .isPresent();
    }
  }
}
