package dev.flinkpravega.client.history;

import dev.flinkpravega.client.connection.PravegaConnection;
import java.io.Serializable;
import java.util.function.Supplier;
import org.apache.flink.annotation.Internal;

/** Knows the rows and keys in a table's events, which a statement on a table with a key needs. */
@Internal
public interface KeyedTable extends Serializable {
  /** One try of one statement. Its methods refuse the statement by throwing. */
  interface Change extends AutoCloseable {
    /**
     * For an overwrite: writes what turns the table into the statement's rows. Returns false, with
     * nothing written, if the stream has events that no further event could be trusted to undo.
     */
    boolean writeDifferences(EventSink out);

    /**
     * Looks at what others have written so far to the keys that the statement writes. An overwrite
     * repeats those events after its own, so that they stand. Other statements are refused.
     */
    void beforeCommit(EventSink out);

    /** Repeats the events that others got in between the last look and the commit. */
    void afterCommit(long ownBytes);

    @Override
    void close();
  }

  /** The supplier gives the table as the statement found it. */
  Change begin(PravegaConnection connection, Rewrite statement, Supplier<Span> table, NewRows rows);
}
