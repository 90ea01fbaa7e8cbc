package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random histories of statements on one table, against a list of rows. */
@Tag("extended")
class HistoriesTest {
  private static final int STEPS = Integer.getInteger("histories.steps", 14);

  @RegisterExtension final CatalogSession session = new CatalogSession();

  /** Each row has k and n, and may have the columns that ALTER added. */
  private final List<Map<String, Integer>> model = new ArrayList<>();

  private final List<String> columns = new ArrayList<>(List.of("k", "n"));
  private final List<String> history = new ArrayList<>();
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
            + ", n INT) WITH ('format' = '"
            + format
            + "')");
    insert("INTO");
    for (int step = 0; step < STEPS; step++) {
      step(step);
      assertThat(session.rows("SELECT " + String.join(", ", columns) + " FROM t"))
          .as(String.join(";\n", history))
          .containsExactlyInAnyOrderElementsOf(
              model.stream().map(row -> "+I" + values(row)).collect(Collectors.toList()));
    }
  }

  private void step(int step) throws Exception {
    int bound = random.nextInt(100);
    Predicate<Map<String, Integer>> below = row -> row.get("n") < bound;
    String column = columns.get(1 + random.nextInt(columns.size() - 1));
    switch (random.nextInt(10)) {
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
