package dev.flinkpravega.client.history;

import dev.flinkpravega.client.connection.PravegaConnection;
import java.io.Serializable;
import java.util.function.Supplier;
import org.apache.flink.annotation.Internal;

/** Decodes the rows and keys in a table's events, for statements on a table with a primary key. */
@Internal
public interface KeyedTable extends Serializable {
  /** One try of one statement. Its methods refuse the statement by throwing. */
  interface Change extends AutoCloseable {
    /**
     * Writes the changes that turn the table into an overwrite's rows. Returns false, with nothing
     * written, if the stream has events that further events cannot reliably undo.
     */
    boolean writeDifferences(EventSink out);

    /**
     * Checks what others have written so far to the statement's keys. An overwrite repeats those
     * events after its own, so that they stay in effect. Any other statement is refused.
     */
    void beforeCommit(EventSink out);

    /** Repeats the events that others wrote between the last check and the commit. */
    void afterCommit(long ownBytes);

    @Override
    void close();
  }

  /** Begins one try of a statement. {@code table} gives the table as the statement found it. */
  Change begin(PravegaConnection connection, Rewrite statement, Supplier<Span> table, NewRows rows);
}
