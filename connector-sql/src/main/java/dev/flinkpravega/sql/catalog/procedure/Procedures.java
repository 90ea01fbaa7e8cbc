package dev.flinkpravega.sql.catalog.procedure;

import dev.flinkpravega.sql.catalog.store.LazyConnection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.procedures.Procedure;

/**
 * The procedures of {@code sys}, by name. No scope of that name is needed, and one does no harm.
 */
@Internal
public final class Procedures {
  private static final String DATABASE = "sys";

  private final Map<String, Procedure> byName = new TreeMap<>();

  public Procedures(LazyConnection connection, TableProcedures.Catalog catalog) {
    byName.put("compact_table", new TableProcedures.Compact(connection, catalog));
    byName.put("index_table", new IndexProcedures.Extend(connection, catalog));
    byName.put("drop_index", new IndexProcedures.Drop(connection, catalog));
    byName.put("create_bookmark_at", new IndexProcedures.BookmarkAt(connection, catalog));
    byName.put("create_stream", new StreamProcedures.Create(connection));
    byName.put("describe_stream", new StreamProcedures.Describe(connection));
    byName.put("scale_stream", new StreamProcedures.Scale(connection));
    byName.put("truncate_stream", new StreamProcedures.Truncate(connection));
    byName.put("seal_stream", new StreamProcedures.Seal(connection));
    byName.put("create_bookmark", new BookmarkProcedures.Create(connection));
    byName.put("bookmarks", new BookmarkProcedures.Show(connection));
    byName.put("drop_bookmark", new BookmarkProcedures.Drop(connection));
    byName.put("prune_commit_ledger", new LedgerProcedures.Prune(connection));
    byName.put("settle_commit", new LedgerProcedures.Settle(connection));
    byName.put("reader_groups", new ReaderGroupProcedures.Show(connection));
    byName.put("drop_reader_group", new ReaderGroupProcedures.Drop(connection));
  }

  public List<String> names(String database) {
    return DATABASE.equalsIgnoreCase(database) ? List.copyOf(byName.keySet()) : List.of();
  }

  public Optional<Procedure> find(ObjectPath path) {
    return Optional.ofNullable(byName.get(path.getObjectName().toLowerCase(Locale.ROOT)))
        .filter(procedure -> DATABASE.equalsIgnoreCase(path.getDatabaseName()));
  }
}
