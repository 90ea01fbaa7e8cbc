package dev.flinkpravega.sql.catalog.procedure;

import dev.flinkpravega.sql.catalog.store.LazyConnection;
import dev.flinkpravega.sql.compaction.Compaction;
import dev.flinkpravega.sql.source.PravegaTableSource;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** The procedures for tables. Flink calls them by reflection, so they are public. */
@Internal
public final class TableProcedures {
  /** What they need of the catalog. */
  public interface Catalog {
    boolean tableExists(ObjectPath path);

    Compaction compactionOf(ObjectPath path);

    PravegaTableSource scanOf(ObjectPath path);
  }

  private TableProcedures() {}

  /** {@code sys.compact_table}. */
  public static final class Compact extends SysProcedure {
    private final Catalog catalog;

    Compact(LazyConnection connection, Catalog catalog) {
      super(connection);
      this.catalog = catalog;
    }

    @ProcedureHint(
        argument = {@ArgumentHint(name = "table", type = @DataTypeHint("STRING"))},
        output = @DataTypeHint("ROW<bytes_before BIGINT, bytes_after BIGINT, stopped_by STRING>"))
    public Row[] call(ProcedureContext context, @Nullable String table) throws Exception {
      Compaction.Outcome outcome = catalog.compactionOf(existingTable(catalog, table)).run();
      return new Row[] {Row.of(outcome.bytesBefore, outcome.bytesAfter, outcome.stoppedBy)};
    }
  }

  /** Either name may hold dots, and may stand in backticks. */
  static ObjectPath existingTable(Catalog catalog, @Nullable String argument) {
    String text = SysProcedure.given("table", argument).strip();
    List<ObjectPath> found = new ArrayList<>();
    for (int dot = text.indexOf('.'); dot >= 0; dot = text.indexOf('.', dot + 1)) {
      String database = unquoted(text.substring(0, dot));
      String table = unquoted(text.substring(dot + 1));
      if (!database.isBlank()
          && !table.isBlank()
          && catalog.tableExists(new ObjectPath(database, table))) {
        found.add(new ObjectPath(database, table));
      }
    }
    if (found.size() != 1) {
      throw new IllegalArgumentException(
          "'"
              + text
              + "' names "
              + (found.isEmpty() ? "no table" : "several tables")
              + " of this catalog. Expected 'database.table', with backticks around a name that has a dot.");
    }
    return found.get(0);
  }

  private static String unquoted(String name) {
    return name.strip().replaceAll("^`(.*)`$", "$1").replace("``", "`");
  }
}
