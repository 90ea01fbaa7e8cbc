package dev.flinkpravega.benchmarks;

import dev.flinkpravega.local.ScratchDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.flink.table.api.TableEnvironment;

/** Paimon's tables with no needless options, in files beside Pravega's long-term storage. */
final class PaimonWarehouse extends Warehouse {
  static final String NAME = "Paimon";

  private final ScratchDirectory files;

  PaimonWarehouse(Rig rig) {
    super(NAME, rig.flink);
    files = new ScratchDirectory(rig.servers.storage(), "benchmark-paimon");
    enter(session::execute);
  }

  private void enter(Consumer<String> statements) {
    statements.accept(
        "CREATE CATALOG paimon WITH ('type' = 'paimon', 'warehouse' = '"
            + files.path().toUri()
            + "')");
    statements.accept("USE CATALOG paimon");
  }

  @Override
  void enter(TableEnvironment other) {
    enter(other::executeSql);
  }

  /** Paimon needs fixed buckets for several writers, and none of them may compact. */
  @Override
  void createForPipelines(String table, String definition) {
    session.execute(
        String.format(
            "CREATE TABLE %s (%s) WITH ('merge-engine' = 'partial-update', 'bucket' = '%d', 'write-only' = 'true')",
            table, definition, Rig.SEGMENTS));
  }

  @Override
  void create(String table, String definition) {
    session.execute("CREATE TABLE " + table + " (" + definition + ")");
  }

  /** The options by which any session reaches one of the tables. */
  Map<String, String> options(String table) {
    Path path = files.path().resolve("default.db").resolve(table);
    return new HashMap<>(Map.of("connector", "paimon", "path", path.toUri().toString()));
  }

  @Override
  void compact(String table) {
    session.call("sys.compact(`table` => 'default." + table + "')");
    session.select(
        "SELECT commit_kind FROM `" + table + "$snapshots` ORDER BY snapshot_id DESC LIMIT 1",
        kind -> kind.requireSameAs(new Answer(List.of(List.of("COMPACT"))), "The last snapshot"));
  }

  @Override
  long storedBytes(String table) throws IOException {
    try (Stream<Path> all = Files.walk(files.path().resolve("default.db").resolve(table))) {
      return all.filter(Files::isRegularFile).mapToLong(file -> file.toFile().length()).sum();
    }
  }

  @Override
  void require(String table, List<Column> columns, Totals expected) {
    Tally tally = new Tally(columns);
    session.insert(
        session.table(columns, ProbeTableFactory.register(tally)), "SELECT * FROM " + table);
    tally.totals().require(expected);
  }

  @Override
  public void close() {
    session.execute("USE CATALOG default_catalog");
    session.execute("DROP CATALOG paimon");
    files.close();
  }
}
