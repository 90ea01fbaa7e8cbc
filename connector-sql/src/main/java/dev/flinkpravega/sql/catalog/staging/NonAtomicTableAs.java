package dev.flinkpravega.sql.catalog.staging;

import dev.flinkpravega.flink.table.FlinkStatement;
import dev.flinkpravega.sql.catalog.table.Tables;
import java.util.function.BooleanSupplier;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.exceptions.CatalogException;

/**
 * Refuses a CREATE or REPLACE TABLE AS that would append to or drop a table's existing rows, as
 * Flink does when atomicity is not enabled.
 */
@Internal
public final class NonAtomicTableAs {
  private NonAtomicTableAs() {}

  public static void refuseToAppend(ObjectPath path, Tables tables) {
    if (FlinkStatement.TABLE_AS_SELECT.isRunningAnd(() -> tables.holdsRows(path.getObjectName()))) {
      throw new CatalogException(
          String.format(
              "Table '%s' already has rows, and Flink would append the query's rows to them"
                  + " despite IF NOT EXISTS. Run SET 'table.rtas-ctas.atomicity-enabled' = 'true'"
                  + " to leave the table as it is, or use INSERT INTO.",
              path));
    }
  }

  public static void refuseToDrop(ObjectPath path, BooleanSupplier holdsRows) {
    if (FlinkStatement.TABLE_AS_SELECT.isRunningAnd(holdsRows)) {
      throw new CatalogException(
          String.format(
              "Table '%s' was not replaced, because Flink would drop it with its rows"
                  + " before the query has run. Run SET 'table.rtas-ctas.atomicity-enabled' ="
                  + " 'true' to replace a Pravega table only after the query has ended, or run"
                  + " DROP TABLE first.",
              path));
    }
  }
}
