package dev.flinkpravega.sink.writeahead.ledger;

import dev.flinkpravega.client.DeniedException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.table.EntryTables;
import dev.flinkpravega.client.table.Versioned;
import java.io.IOException;
import java.util.function.UnaryOperator;
import org.apache.flink.annotation.Internal;

/** The commit ledger in Pravega: one key-value table in each scope, created on first use. */
@Internal
public final class TableLedger implements Ledger, AutoCloseable {
  public static final String TABLE = "flink-commit-ledger";

  private final EntryTables tables;

  public TableLedger(PravegaConnection connection) {
    tables = new EntryTables(connection, TABLE);
  }

  @Override
  public Versioned<LedgerEntry> read(StreamName stream, String ledgerKey) {
    return tables
        .create(stream.scope())
        .read(stream.name() + '/' + ledgerKey)
        .as(bytes -> parse(stream, bytes), entry -> entry.toBytes(System.currentTimeMillis()));
  }

  private static LedgerEntry parse(StreamName stream, byte[] bytes) {
    try {
      return LedgerEntry.fromBytes(bytes);
    } catch (IOException e) {
      throw new UnrecoverableException(
          "Cannot commit to stream '" + stream + "'. " + e.getMessage(), e);
    }
  }

  /**
   * As {@link #update}, for a writer's first change. Explains which permission is missing if the
   * writer may not use the ledger.
   */
  public LedgerEntry register(
      StreamName stream, String ledgerKey, UnaryOperator<LedgerEntry> change) {
    try {
      read(stream, ledgerKey);
    } catch (DeniedException e) {
      throw new UnrecoverableException(
          "Writing stream '"
              + stream
              + "' exactly once needs the commit ledger, the key-value table '"
              + TABLE
              + "' of its scope. "
              + e.getMessage()
              + "\nGrant READ_UPDATE on that table, or set 'sink.semantic' = 'at-least-once'.",
          e);
    }
    return update(stream, ledgerKey, change);
  }

  @Override
  public void close() {
    tables.close();
  }
}
