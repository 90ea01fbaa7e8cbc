package dev.flinkpravega.client.history;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.index.Indexes;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import java.time.Duration;
import java.util.Optional;
import org.apache.flink.annotation.Internal;

/**
 * Permanently removes the events that only a table's earlier states need. It is safe to kill, and
 * to run twice.
 */
@Internal
public final class Expiry {
  /**
   * The time that readers at the tail get to pass a new start. Pravega does not know about them.
   */
  private static final Duration GRACE = Duration.ofSeconds(2);

  /**
   * Log entries are kept at least this long, because a statement reads all entries since its start.
   * No statement is expected to run longer.
   */
  private static final Duration LONGEST_STATEMENT = Duration.ofDays(1);

  private Expiry() {}

  /**
   * Keeps the state that the table had {@code keep} ago, and all later ones. Returns the bookmark
   * or reader group that made it keep more, if any.
   */
  public static Optional<String> run(PravegaConnection connection, StreamName stream, Duration keep)
      throws InterruptedException {
    try (History history = new History(connection, stream);
        Indexes indexes = new Indexes(connection)) {
      TableState now = history.state(false);
      long oldest = keep.isZero() ? Long.MAX_VALUE : history.store.now() - keep.toMillis();
      Optional<Entry> base =
          history
              .store
              .log
              .search(now.last, entry -> entry.time <= oldest)
              .before
              .flatMap(history::baseOf);
      Holders holders = new Holders(connection, stream);
      Cut start = history.startOf(base, now.head);
      if (!start.equals(now.head)) {
        if (history.store.isSealed()) {
          throw new UnrecoverableException(
              "Stream '"
                  + stream
                  + "' is sealed, and Pravega removes nothing from a sealed stream. Copy the "
                  + "table to a new stream, and drop this one.");
        }
        long age = history.store.now() - base.orElseThrow().time;
        Thread.sleep(Math.max(0, GRACE.toMillis() - Math.max(0, age)));
        Cut allowed = holders.limit(start);
        Cut head = history.store.head();
        CutGeometry geometry = new CutGeometry(connection);
        if (geometry.isAtOrBefore(head, allowed) && !geometry.isAtOrBefore(allowed, head)) {
          history.store.truncate(allowed);
        }
      }
      if (now.base != null) {
        indexes.forgetBefore(history.store.head());
      }
      trim(history.store);
      return Optional.ofNullable(holders.lastMet());
    }
  }

  /** Removes the old log entries whose events have all been truncated, except the last of them. */
  static void trim(StreamStore store) {
    Cut head = store.head();
    CutGeometry geometry = new CutGeometry(store.connection);
    long oldest = store.now() - LONGEST_STATEMENT.toMillis();
    store
        .log
        .search(
            store.last(), entry -> entry.time < oldest && geometry.isAtOrBefore(entry.cut, head))
        .before
        .ifPresent(entry -> store.log.segment().truncate(entry.offset));
  }
}
