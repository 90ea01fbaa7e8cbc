package dev.flinkpravega.benchmarks;

import dev.flinkpravega.benchmarks.PravegaStore.PravegaStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.flink.table.api.TableEnvironment;

/** Tables of the Pravega catalog, which set only their stream and format, and have no index. */
final class PravegaWarehouse extends Warehouse {
  private final Rig rig;
  private final Map<String, PravegaStream> streams = new HashMap<>();

  PravegaWarehouse(Rig rig) {
    super(Rig.PRAVEGA, rig.flink);
    this.rig = rig;
    enter(session::execute);
  }

  @Override
  void enter(TableEnvironment other) {
    enter(other::executeSql);
  }

  private void enter(Consumer<String> statements) {
    statements.accept(
        String.format(
            "CREATE CATALOG pravega WITH"
                + " ('type' = 'pravega', 'controller-uri' = '%s', 'default-database' = '%s')",
            rig.pravega.controllerUri(), PravegaStore.SCOPE));
    statements.accept("USE CATALOG pravega");
  }

  @Override
  void create(String table, String definition) {
    create(table, definition, "");
  }

  @Override
  void createForPipelines(String table, String definition) {
    create(table, definition, ", 'merge-engine' = 'partial-update'");
  }

  /** The options of a table, in any catalog, that reads this one to its end. */
  Map<String, String> boundedSource(String table) {
    return Map.of(
        "connector",
        "pravega",
        "controller-uri",
        rig.pravega.controllerUri().toString(),
        "scope",
        PravegaStore.SCOPE,
        "stream",
        stream(table).name,
        "format",
        rig.format,
        "scan.bounded.mode",
        "latest");
  }

  private void create(String table, String definition, String options) {
    PravegaStream stream = rig.pravega.create(Rig.SEGMENTS);
    streams.put(table, stream);
    session.execute(
        String.format(
            "CREATE TABLE %s (%s) WITH ('stream' = '%s', 'format' = '%s'%s)",
            table, definition, stream.name, rig.format, options));
  }

  @Override
  void compact(String table) {
    session.call("sys.compact_table('" + PravegaStore.SCOPE + "." + table + "')");
  }

  @Override
  long storedBytes(String table) {
    return stream(table).storedBytes();
  }

  @Override
  void require(String table, List<Column> columns, Totals expected) {
    stream(table).require(expected, EventReader.of(rig.format, columns));
  }

  private PravegaStream stream(String table) {
    return Objects.requireNonNull(streams.get(table), table);
  }

  @Override
  public void close() {
    streams.forEach(
        (table, stream) -> {
          session.execute("DROP TABLE IF EXISTS " + table);
          stream.close();
        });
    session.execute("USE CATALOG default_catalog");
    session.execute("DROP CATALOG pravega");
  }
}
