package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.DeniedException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.table.EntryTable;
import dev.flinkpravega.client.table.EntryTables;
import java.io.IOException;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The ledger in Pravega: one key-value table in each scope, made when it is first needed. */
final class TableLedger implements Ledger, AutoCloseable {
  private final EntryTables tables;

  TableLedger(PravegaConnection connection) {
    tables = new EntryTables(connection, CommitLedger.TABLE);
  }

  @Override
  public Cell read(StreamName stream, String ledgerKey) {
    EntryTable table = tables.create(stream.scope());
    String key = stream.name() + '/' + ledgerKey;
    EntryTable.Entry stored = table.get(key).orElse(null);
    try {
      return new TableCell(
          table, key, stored, stored == null ? null : LedgerEntry.fromBytes(stored.value()));
    } catch (IOException e) {
      throw new UnrecoverableException(
          "Cannot commit to stream '" + stream + "'. " + e.getMessage(), e);
    }
  }

  /** As {@link #update}, for a writer's first change, which shows whether it may use the ledger. */
  LedgerEntry register(StreamName stream, String ledgerKey, UnaryOperator<LedgerEntry> change) {
    try {
      read(stream, ledgerKey);
    } catch (DeniedException e) {
      throw new UnrecoverableException(
          "Writing stream '"
              + stream
              + "' exactly once needs the commit ledger, the key-value table '"
              + CommitLedger.TABLE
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

  private static final class TableCell implements Cell {
    private final EntryTable table;
    private final String key;
    private final EntryTable.@Nullable Entry stored;
    private final @Nullable LedgerEntry entry;

    TableCell(
        EntryTable table,
        String key,
        EntryTable.@Nullable Entry stored,
        @Nullable LedgerEntry entry) {
      this.table = table;
      this.key = key;
      this.stored = stored;
      this.entry = entry;
    }

    @Override
    public Optional<LedgerEntry> entry() {
      return Optional.ofNullable(entry);
    }

    @Override
    public Optional<Cell> set(LedgerEntry next) {
      byte[] bytes = next.toBytes(System.currentTimeMillis());
      return (stored == null ? table.insert(key, bytes) : table.replace(stored, bytes))
          .map(written -> new TableCell(table, key, written, next));
    }
  }
}
