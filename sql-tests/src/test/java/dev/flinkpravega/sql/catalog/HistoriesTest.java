package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.sql.RunningJob;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random histories of statements on one table, against a list of rows. A table with a key has a
 * streaming mirror, which is stopped and restored at random.
 */
@Tag("extended")
class HistoriesTest {
  private static final int STEPS = Integer.getInteger("histories.steps", 14);

  @RegisterExtension final CatalogSession session = new CatalogSession();

  /** Each row has k and n, and may have the columns that ALTER added. */
  private final List<Map<String, Integer>> model = new ArrayList<>();

  private final List<String> columns = new ArrayList<>(List.of("k", "n"));
  private final List<String> history = new ArrayList<>();

  /** The model at each snapshot. */
  private final NavigableMap<Long, List<Map<String, Integer>>> snapshots = new TreeMap<>();

  private RunningJob mirror;
  private String savepoint;
  private Random random;
  private boolean keyed;

  static LongStream seeds() {
    long first = Long.getLong("histories.seed", 1);
    return LongStream.range(first, first + Integer.getInteger("histories.count", 3));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void tableAlwaysHoldsWhatTheModelDoes(long seed) throws Exception {
    random = new Random(new Random(seed).nextLong());
    keyed = seed % 3 != 0;
    String format = seed % 3 == 2 ? "debezium-json" : "json";
    run(
        "CREATE TABLE t (k INT"
            + (keyed ? " PRIMARY KEY NOT ENFORCED" : "")
            + ", n INT) WITH ('history.retention' = '1 h', 'format' = '"
            + format
            + "')");
    run("CREATE TABLE mirror (k INT PRIMARY KEY NOT ENFORCED, n INT)");
    insert("INTO");
    noteSnapshots();
    for (int step = 0; step < STEPS; step++) {
      if (keyed && (step == 0 || random.nextInt(4) == 0)) {
        toggleMirror();
      }
      step(step);
      noteSnapshots();
      assertHolds(model);
    }

    List<String> reads = new ArrayList<>();
    List<String> expected = new ArrayList<>();
    snapshots.forEach(
        (id, rows) -> {
          reads.add(
              "SELECT "
                  + id
                  + ", "
                  + String.join(", ", columns)
                  + " FROM t /*+ OPTIONS('scan.snapshot-id' = '"
                  + id
                  + "') */");
          rows.forEach(
              row -> expected.add("+I[" + id + ", " + values(row).toString().substring(1)));
        });
    session.sql().set("parallelism.default", 1);
    assertThat(session.rows(String.join(" UNION ALL ", reads)))
        .as(String.join(";\n", history))
        .containsExactlyInAnyOrderElementsOf(expected);
    if (keyed) {
      if (mirror == null) {
        toggleMirror();
      }
      Set<String> rows =
          model.stream()
              .map(row -> "+I[" + row.get("k") + ", " + row.get("n") + "]")
              .collect(Collectors.toSet());
      mirror.awaitThat(
          "the mirror has " + rows + " after " + history,
          () -> rows.equals(Set.copyOf(session.rows("SELECT * FROM mirror"))));
    }
  }

  private void assertHolds(List<Map<String, Integer>> rows) {
    assertThat(session.rows("SELECT " + String.join(", ", columns) + " FROM t"))
        .as(String.join(";\n", history))
        .containsExactlyInAnyOrderElementsOf(
            rows.stream().map(row -> "+I" + values(row)).collect(Collectors.toList()));
  }

  /** Forgets those that have expired, too. */
  private void noteSnapshots() {
    Set<Long> kept = new HashSet<>();
    try (PravegaConnection connection =
            PravegaConnection.open(
                ConnectionSettings.of(session.pravega().controllerUri().toString()));
        History log = new History(connection, StreamName.of(session.scope(), "t"))) {
      log.past(log.state(false)).snapshots(snapshot -> kept.add(snapshot.id()));
    }
    kept.forEach(id -> snapshots.putIfAbsent(id, copyOf(model)));
    snapshots.keySet().retainAll(kept);
  }

  private static List<Map<String, Integer>> copyOf(List<Map<String, Integer>> rows) {
    return rows.stream().map(HashMap::new).collect(Collectors.toList());
  }

  private void toggleMirror() throws Exception {
    history.add(mirror == null ? "-- the mirror starts" : "-- the mirror stops");
    if (mirror != null) {
      savepoint = mirror.awaitCheckpoint().stopWithSavepoint();
      mirror = null;
      return;
    }
    session.sql().streaming().checkpointing().restoreFrom(savepoint);
    // Only its bookmark keeps an expiry from the events that the stopped mirror still needs.
    mirror =
        session
            .sql()
            .start(
                "INSERT INTO mirror SELECT k, n FROM t /*+ OPTIONS('scan.commit.bookmark' = 'mirror', 'scan.commit.hold-retention' = 'true') */")
            .awaitCheckpoint();
    session.sql().restoreFrom(null).batch();
  }

  private void step(int step) throws Exception {
    int bound = random.nextInt(100);
    Predicate<Map<String, Integer>> below = row -> row.get("n") < bound;
    String column = columns.get(1 + random.nextInt(columns.size() - 1));
    switch (random.nextInt(14)) {
      case 0:
        columns.add("c" + step);
        run("ALTER TABLE t ADD c" + step + " INT");
        break;
      case 1:
        if (column.equals("n")) {
          run("ALTER TABLE t SET ('stream.segments' = '" + (1 + random.nextInt(4)) + "')");
        } else {
          columns.remove(column);
          run("ALTER TABLE t DROP " + column);
          // Older events keep the field, and a statement that writes them again loses it.
          run("ALTER TABLE t SET ('sink.undeclared-fields' = 'drop')");
        }
        break;
      case 2:
        model.clear();
        if (random.nextInt(3) == 0) {
          run("TRUNCATE TABLE t");
        } else {
          insert("OVERWRITE");
        }
        break;
      case 3:
        model.removeIf(below);
        run("INSERT OVERWRITE t SELECT * FROM t WHERE n >= " + bound);
        break;
      case 4:
      case 5:
        byKey(
            "UPDATE t SET " + column + " = n + k WHERE n < " + bound,
            () ->
                model.stream()
                    .filter(below)
                    .forEach(row -> row.put(column, row.get("n") + row.get("k"))));
        break;
      case 6:
        byKey("DELETE FROM t WHERE n < " + bound, () -> model.removeIf(below));
        break;
      case 7:
      case 8:
        long id = List.copyOf(snapshots.keySet()).get(random.nextInt(snapshots.size()));
        model.clear();
        model.addAll(copyOf(snapshots.get(id)));
        run("CALL sys.restore_table('$/t', " + id + ")");
        break;
      case 9:
      case 10:
        if (keyed) {
          run("CALL sys.compact_table('$/t')");
        }
        if (random.nextBoolean()) {
          run("CALL sys.expire_history('$/t', '0 s')");
        }
        break;
      default:
        insert("INTO");
    }
  }

  private void byKey(String statement, Runnable change) throws Exception {
    if (keyed) {
      change.run();
      run(statement);
    } else {
      assertThat(session.failure(statement)).contains("no PRIMARY KEY");
    }
  }

  private void insert(String how) throws Exception {
    List<String> tuples = new ArrayList<>();
    for (int key : random.ints(0, 12).distinct().limit(1 + random.nextInt(6)).toArray()) {
      Map<String, Integer> row = new HashMap<>();
      columns.forEach(column -> row.put(column, column.equals("k") ? key : random.nextInt(100)));
      model.removeIf(old -> keyed && old.get("k") == key);
      model.add(row);
      tuples.add(values(row).toString().replace('[', '(').replace(']', ')'));
    }
    run("INSERT " + how + " t VALUES " + String.join(", ", tuples));
  }

  private List<Integer> values(Map<String, Integer> row) {
    return columns.stream().map(row::get).collect(Collectors.toList());
  }

  private void run(String statement) throws Exception {
    history.add(statement);
    session.run(statement);
  }
}
