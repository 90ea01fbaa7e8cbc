package dev.flinkpravega.sql.catalog.procedure;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.procedures.Procedure;

/**
 * The procedures of database {@code sys}, by name. They work whether or not a scope named {@code
 * sys} exists.
 */
@Internal
public final class Procedures {
  private static final String DATABASE = "sys";

  private final Map<String, Procedure> byName = new TreeMap<>();

  public Procedures(ProcedureCatalog catalog) {
    byName.put("maintain", new MaintenanceProcedure(catalog));
    byName.put("compact_table", new TableProcedures.Compact(catalog));
    byName.put("expire_history", new TableProcedures.Expire(catalog));
    byName.put("restore_table", new TableProcedures.Restore(catalog));
    byName.put("index_table", new IndexProcedures.Extend(catalog));
    byName.put("drop_index", new IndexProcedures.Drop(catalog));
    byName.put("create_bookmark_at", new IndexProcedures.BookmarkAt(catalog));
    byName.put("create_stream", new StreamProcedures.Create(catalog));
    byName.put("describe_stream", new StreamProcedures.Describe(catalog));
    byName.put("scale_stream", new StreamProcedures.Scale(catalog));
    byName.put("truncate_stream", new StreamProcedures.Truncate(catalog));
    byName.put("seal_stream", new StreamProcedures.Seal(catalog));
    byName.put("create_bookmark", new BookmarkProcedures.Create(catalog));
    byName.put("bookmarks", new BookmarkProcedures.Show(catalog));
    byName.put("drop_bookmark", new BookmarkProcedures.Drop(catalog));
    byName.put("prune_commit_ledger", new LedgerProcedures.Prune(catalog));
    byName.put("settle_commit", new LedgerProcedures.Settle(catalog));
    byName.put("reader_groups", new ReaderGroupProcedures.Show(catalog));
    byName.put("drop_reader_group", new ReaderGroupProcedures.Drop(catalog));
  }

  public List<String> names(String database) {
    return DATABASE.equalsIgnoreCase(database) ? List.copyOf(byName.keySet()) : List.of();
  }

  public Optional<Procedure> find(ObjectPath path) {
    return Optional.ofNullable(byName.get(path.getObjectName().toLowerCase(Locale.ROOT)))
        .filter(procedure -> DATABASE.equalsIgnoreCase(path.getDatabaseName()));
  }
}
