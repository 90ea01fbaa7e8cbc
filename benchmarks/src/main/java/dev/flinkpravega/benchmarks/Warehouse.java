package dev.flinkpravega.benchmarks;

import java.io.IOException;
import java.util.List;
import org.apache.flink.table.api.TableEnvironment;

/** A catalog that keeps TPC-H's tables, with a session that uses it. Closing deletes them. */
abstract class Warehouse implements AutoCloseable {
  final String name;
  final BatchSession session;

  Warehouse(String name, Cluster flink) {
    this.name = name;
    session = new BatchSession(flink);
  }

  /** {@code definition} is what stands in the parentheses of CREATE TABLE. */
  abstract void create(String table, String definition);

  /** As {@link #create}, under partial-update, and such that two jobs can write it at once. */
  abstract void createForPipelines(String table, String definition);

  /** Makes another session use the same tables. */
  abstract void enter(TableEnvironment other);

  abstract void compact(String table);

  abstract long storedBytes(String table) throws IOException;

  /** Reads all rows of a table without a key, and compares. */
  abstract void require(String table, List<Column> columns, Totals expected);

  @Override
  public abstract void close();

  /** Makes the table and copies its files into it. Returns the milliseconds of the copy. */
  final double load(String table, TpchFiles files) {
    List<Column> columns = TpchFiles.columns(table);
    create(table, Column.declare(columns));
    return session.insert(table, "SELECT * FROM " + session.table(columns, files.source(table)));
  }
}
