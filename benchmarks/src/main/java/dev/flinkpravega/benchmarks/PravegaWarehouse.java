package dev.flinkpravega.benchmarks;

import dev.flinkpravega.benchmarks.PravegaStore.PravegaStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Tables of the Pravega catalog, which set only their stream and format, and have no index. */
final class PravegaWarehouse extends Warehouse {
  private final Rig rig;
  private final Map<String, PravegaStream> streams = new HashMap<>();

  PravegaWarehouse(Rig rig) {
    super(Rig.PRAVEGA, rig.flink);
    this.rig = rig;
    session.execute(
        String.format(
            "CREATE CATALOG pravega WITH"
                + " ('type' = 'pravega', 'controller-uri' = '%s', 'default-database' = '%s')",
            rig.pravega.controllerUri(), PravegaStore.SCOPE));
    session.execute("USE CATALOG pravega");
  }

  @Override
  void create(String table, String definition) {
    PravegaStream stream = rig.pravega.create(Rig.SEGMENTS);
    streams.put(table, stream);
    session.execute(
        String.format(
            "CREATE TABLE %s (%s) WITH ('stream' = '%s', 'format' = '%s')",
            table, definition, stream.name, rig.format));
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
