package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.sql.RunningJob;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random filters on random histories give the same rows with the index as without. The system
 * properties {@code index.seed} and {@code index.count} choose the histories.
 */
@Tag("every-flink")
@Tag("extended")
class IndexPropertyTest {
  private static final int ROUNDS = 7;
  private static final int FILTERS = 12;

  /** Each column's type, and its values in about their order, as JSON and as SQL. */
  private static final List<List<String>> COLUMNS =
      List.of(
          List.of(
              "i",
              "INT",
              "-2147483648 -1 0 7 16777217 2147483647",
              "-1 0 6.5 7 7.0 CAST(16777216~AS~FLOAT) 1E3 3000000000"),
          List.of(
              "b",
              "BIGINT",
              "-5 1 9007199254740992 9007199254740993 9223372036854775807",
              "1 9007199254740993 9007199254740992E0 9223372036854775807 -5.0"),
          List.of(
              "f",
              "FLOAT",
              "'-Infinity' -0.0 0.1 'NaN' 16777216 'Infinity'",
              "0 0.1 CAST(0.1~AS~FLOAT) 1E-1 16777217"),
          List.of(
              "d",
              "DOUBLE",
              "-1e300 -0.0 0.0 'NaN' 0.1 0.30000000000000004 1e300",
              "0 -0E0 0.1 0.3 1E300"),
          List.of(
              "m",
              "DECIMAL(20, 2)",
              "-0.01 0 1.1 1.105 12345678901234567.91",
              "0 1.10 1.11 11E-1 12345678901234567.91 12345678901234567.92"),
          List.of(
              "s",
              "STRING",
              "'' 'a' 'a~' 'a\\ud800' 'ab' 'z' 'é' '日本' '\\ufffd' '😀'",
              "'' 'a' 'a?' 'a~' 'aé' 'z' 'é' '日本' 'ｚ' '😀'"),
          List.of(
              "dt",
              "DATE",
              "'1500-03-01' '1969-12-31' '1970-01-01' '2026-03-29'",
              "DATE~'1500-03-01' DATE~'1970-01-01' '2026-03-29'"),
          List.of(
              "t",
              "TIMESTAMP(6)",
              "'1969-12-31~23:59:59.9995' '2026-03-29~02:30:00' '2026-03-29~02:30:00.0005' '2026-03-29~09:00:00'",
              "TIMESTAMP~'1970-01-01~00:00:00' TIMESTAMP~'2026-03-29~02:30:00' TIMESTAMP~'2026-03-29~02:30:00.0005' '2026-03-29~09:00:00'"),
          List.of(
              "z",
              "TIMESTAMP_LTZ(3)",
              "'2026-03-28~18:00:00Z' '2026-03-29~00:30:00Z' '2026-03-29~01:30:00Z' '2026-03-29~09:30:00Z' '2026-04-02~00:00:00Z'",
              "TIMESTAMP~'2026-03-29~03:30:00' TIMESTAMP~'2026-03-29~01:30:00' TO_TIMESTAMP_LTZ(1774747800,0) CAST('2026-03-29~02:30:00'~AS~TIMESTAMP_LTZ(3))"));

  @RegisterExtension final CatalogSession session = new CatalogSession();
  private Random random;

  static LongStream seeds() {
    long first = Long.getLong("index.seed", 0);
    return LongStream.range(first, first + Integer.getInteger("index.count", 2));
  }

  /** Odd seeds have a table with a key. */
  @ParameterizedTest
  @MethodSource("seeds")
  void theIndexChangesNoResult(long seed) throws Exception {
    random = new Random(31 * seed + 7);
    boolean keyed = seed % 2 == 1;
    session
        .sql()
        .set("table.local-time-zone", pick("Europe/Berlin America/Los_Angeles Asia/Kolkata"));
    session.run(
        String.format(
            "CREATE TABLE t (k INT%s, %s) WITH ('stream.segments' = '2', 'scan.index.columns' = 'k, %s')",
            keyed ? " PRIMARY KEY NOT ENFORCED" : "",
            COLUMNS.stream()
                .map(column -> column.get(0) + " " + column.get(1))
                .collect(Collectors.joining(", ")),
            COLUMNS.stream().map(column -> column.get(0)).collect(Collectors.joining(", "))));
    fill(keyed);

    // The first is sure to skip. A query for each would spend its time in starting.
    List<String> filters =
        Stream.concat(
                Stream.of("k < 0"),
                Stream.generate(() -> filter(2, keyed)).limit(keyed ? FILTERS / 2 : FILTERS))
            .collect(Collectors.toList());
    RunningJob indexed = session.sql().start(union(filters, ""));
    assertThat(indexed.all())
        .as("%s", filters)
        .containsExactlyInAnyOrderElementsOf(
            session.rows(union(filters, "/*+ OPTIONS('scan.index.enabled' = 'false') */")));
    assertThat(indexed.bytesSkipped()).isPositive();
  }

  /** Each scaling ends the blocks. The last round is left out of the index. */
  private void fill(boolean keyed) throws Exception {
    String cut = "";
    for (int round = 0; round < ROUNDS; round++) {
      List<String> events = new ArrayList<>();
      for (int row = 0; row < 6; row++) {
        events.add(event(round, keyed ? 2 * round + random.nextInt(5) : 6 * round + row, keyed));
      }
      session.pravega().write("t", events, event -> event.substring(0, event.indexOf(',')));
      if (round == 0) {
        cut = session.pravega().tailCut("t");
        continue;
      }
      if (round < ROUNDS - 1) {
        session.run("CALL sys.index_table('" + session.scope() + ".t')");
      }
      if (round > 1 && round < ROUNDS - 1) {
        session.pravega().scale("t", round == 2 ? 3 : 1 + round % 2);
      }
    }
    if (random.nextBoolean()) {
      session.pravega().truncate("t", cut);
    }
  }

  /** Values mostly rise with the round, and some come early or late. */
  private String event(int round, int key, boolean keyed) {
    StringBuilder json = new StringBuilder("{'k':" + key);
    for (List<String> column : COLUMNS) {
      String[] values = column.get(2).split(" ");
      int dice = random.nextInt(20);
      int place =
          dice < 2
              ? random.nextInt(values.length)
              : (round * values.length + random.nextInt(values.length)) / ROUNDS;
      json.append(",'")
          .append(column.get(0))
          .append("':")
          .append(dice == 2 ? "null" : values[place]);
    }
    json.append(keyed && random.nextInt(5) == 0 ? ",'__deleted':true}" : "}");
    return json.toString().replace('\'', '"').replace('~', ' ');
  }

  private String filter(int depth, boolean keyed) {
    if (depth > 0 && random.nextInt(3) == 0) {
      return pick("~ ~ ~ NOT")
          + " ("
          + filter(depth - 1, keyed)
          + " "
          + pick("AND OR")
          + " "
          + filter(depth - 1, keyed)
          + ")";
    }
    List<String> column =
        keyed && random.nextInt(3) > 0
            ? List.of("k", "", "", "0 3 6 9 12")
            : COLUMNS.get(random.nextInt(COLUMNS.size()));
    String name = column.get(0);
    String values = column.get(3);
    switch (random.nextInt(8)) {
      case 0:
        return name + " IS NULL";
      case 1:
        return name + " BETWEEN " + pick(values) + " AND " + pick(values);
      case 2:
        String one = pick(values);
        return name + " IN (" + one + ", " + (name.matches("[ksb]") ? pick(values) : one) + ")";
      case 3:
        return pick(values) + " " + pick("= < >=") + " " + name;
      default:
        return name + " " + pick("= = <> < <= > >=") + " " + pick(values);
    }
  }

  private String pick(String choices) {
    String[] all = choices.split(" ");
    return all[random.nextInt(all.length)].replace('~', ' ');
  }

  private static String union(List<String> filters, String hint) {
    return IntStream.range(0, filters.size())
        .mapToObj(i -> "SELECT " + i + ", k, i FROM t " + hint + " WHERE " + filters.get(i))
        .collect(Collectors.joining(" UNION ALL "));
  }
}
