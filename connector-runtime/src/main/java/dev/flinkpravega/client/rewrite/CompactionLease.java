package dev.flinkpravega.client.rewrite;

import com.google.common.collect.Sets;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.StreamAdmin;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.client.write.Transactions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import org.apache.flink.annotation.Internal;

/**
 * Keeps overwrites off a stream while a compaction copies its rows, which would outlive them. The
 * lease is an empty transaction, named in the stream's {@link RewriteRecord}: Pravega's own clock
 * ends it if the compaction dies. One thread uses it.
 */
@Internal
public final class CompactionLease implements AutoCloseable {
  /** Shows every reader that the record has something to say of bounded reads. */
  private static final String TAG = "flink-compacted-1";

  private static final long RENEWAL_NANOS = Rewrites.LEASE.toNanos() / 6;

  private final PravegaConnection connection;
  private final StreamName stream;
  private final Rewrites rewrites;
  private final Transactions transactions;
  private final UUID transaction;
  private long renewed = System.nanoTime();
  private boolean mayBeAppending;

  public CompactionLease(PravegaConnection connection, StreamName stream) {
    this.connection = connection;
    this.stream = stream;
    rewrites = new Rewrites(connection, stream);
    transactions = new Transactions(connection, stream, Rewrites.LEASE);
    transaction =
        connection
            .await("begin a transaction on stream '" + stream + "'", transactions.beginLasting())
            .id();
    try {
      // Overwrites wait only for the usual lease of a compaction that has died.
      transactions.renewNow(transaction);
      rewrites.update(
          record -> {
            List<UUID> open = new ArrayList<>(rewrites.openAmong(record.compactions));
            open.add(transaction);
            return record.compacting(open);
          });
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /** Runs one append, with most of the lease still ahead. */
  public boolean append(BooleanSupplier append) {
    while (System.nanoTime() - renewed > RENEWAL_NANOS) {
      renewed = System.nanoTime();
      if (!transactions.renewNow(transaction)) {
        throw new UnrecoverableException(
            "The compaction of stream '"
                + stream
                + "' stood still for too long, and has removed nothing. Run it again.");
      }
    }
    mayBeAppending = true;
    boolean stored = append.getAsBoolean();
    mayBeAppending = false;
    return stored;
  }

  /** Removes all before the cut, once every row that lies there has a copy or a successor. */
  public void truncate(Cut cut) {
    Cut tail = new Streams(connection).tail(stream);
    CutGeometry geometry = new CutGeometry(connection);
    rewrites.update(
        record ->
            record.copiesEnd.isEmpty()
                    || !geometry.isAtOrBefore(tail, new Cut(stream, record.copiesEnd))
                ? record.copiedUntil(tail)
                : record);
    new StreamAdmin(connection)
        .retag(stream, tags -> Sets.union(tags, Set.of(TAG)).immutableCopy());
    rewrites.truncate(cut);
  }

  /**
   * False if a read from the stream's head to this position would lack rows, whose copies lie
   * beyond it. The answer holds for a head that was looked up before this call.
   */
  public static boolean isWholeAt(PravegaConnection connection, Cut end) {
    StreamName stream = end.stream();
    if (!connection
        .await("look up stream '" + stream + "'", new StreamAdmin(connection).tags(stream))
        .contains(TAG)) {
      return true;
    }
    try (Rewrites rewrites = new Rewrites(connection, stream)) {
      Map<Long, Long> copiesEnd = rewrites.record().copiesEnd;
      return copiesEnd.isEmpty()
          || new CutGeometry(connection).isAtOrBefore(new Cut(stream, copiesEnd), end);
    }
  }

  /** After an append without an answer, the lease is left to run out. */
  @Override
  public void close() {
    try (rewrites;
        transactions) {
      if (!mayBeAppending) {
        connection.await("abort a transaction", transactions.abort(transaction));
      }
    }
  }
}
