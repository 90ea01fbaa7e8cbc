package dev.flinkpravega.sql.catalog.procedure;

import dev.flinkpravega.sql.compaction.Compaction;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** The procedures for tables. Flink calls them by reflection, so they are public. */
@Internal
public final class TableProcedures {
  private TableProcedures() {}

  /** {@code sys.compact_table}. */
  public static final class Compact extends SysProcedure {
    Compact(ProcedureCatalog catalog) {
      super(catalog);
    }

    @ProcedureHint(
        argument = {@ArgumentHint(name = "table", type = @DataTypeHint("STRING"))},
        output = @DataTypeHint("ROW<bytes_before BIGINT, bytes_after BIGINT, stopped_by STRING>"))
    public Row[] call(ProcedureContext context, @Nullable String table) throws Exception {
      Compaction.Outcome outcome = catalog.compactionOf(existingTable(table)).run();
      return new Row[] {Row.of(outcome.bytesBefore, outcome.bytesAfter, outcome.stoppedBy)};
    }
  }
}
