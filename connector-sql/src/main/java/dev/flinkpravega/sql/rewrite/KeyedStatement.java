package dev.flinkpravega.sql.rewrite;

import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.EventSink;
import dev.flinkpravega.client.history.KeyedTable;
import dev.flinkpravega.client.history.NewRows;
import dev.flinkpravega.client.history.Rewrite;
import dev.flinkpravega.client.history.Span;
import dev.flinkpravega.source.EventCheck;
import java.util.function.Supplier;
import org.apache.flink.annotation.Internal;

/** Commits a statement to a table with a key, for {@code RewriteCommit}. */
@Internal
public final class KeyedStatement implements KeyedTable {
  private static final long serialVersionUID = 1L;

  private final TableEvents events;
  private final EventCheck beforeEncoding;

  /**
   * {@code beforeEncoding} may refuse one of the statement's events whose rows must be encoded
   * again.
   */
  public KeyedStatement(TableEvents events, EventCheck beforeEncoding) {
    this.events = events;
    this.beforeEncoding = beforeEncoding;
  }

  @Override
  public Change begin(
      PravegaConnection connection, Rewrite statement, Supplier<Span> table, NewRows rows) {
    if (events.merges()) {
      return new MergedStatement(
          connection,
          events,
          statement,
          new MergedDifferences(connection, events, beforeEncoding, statement, table, rows));
    }
    Differences own = new Differences(connection, events, beforeEncoding, statement, table, rows);
    OtherWriters others = new OtherWriters(connection, events, statement, table, own);
    return new Change() {
      @Override
      public boolean writeDifferences(EventSink out) {
        if (!own.compare()) {
          return false;
        }
        own.forEach((key, before, written) -> written.forEach(out::add));
        return true;
      }

      @Override
      public void beforeCommit(EventSink out) {
        others.beforeCommit(out);
      }

      @Override
      public void afterCommit(long ownBytes) {
        others.afterCommit(ownBytes);
      }

      @Override
      public void close() {
        own.close();
        others.close();
      }
    };
  }
}
