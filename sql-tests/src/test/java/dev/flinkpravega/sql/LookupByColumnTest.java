package dev.flinkpravega.sql;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Lookups by something other than the whole key give what a regular join gives. */
@Tag("extended")
class LookupByColumnTest {
  private static final String COLUMNS = "shop INT, id INT, city STRING, n INT";
  private static final String KEYED = COLUMNS + ", PRIMARY KEY (shop, id) NOT ENFORCED";

  @RegisterExtension final SqlSession sql = new SqlSession().set("parallelism.default", 1);

  private int round;

  private void tables(String columns, String... options) {
    sql.pravega().createStream("probes", 1);
    sql.pravega().createStream("people", 2);
    sql.table("probes", "r INT, shop INT, city STRING, now AS PROCTIME()");
    sql.table("people", columns, options);
  }

  private RunningJob join(String condition) {
    return sql.start(
        "SELECT o.r, p.n FROM probes o LEFT JOIN people FOR SYSTEM_TIME AS OF o.now p ON "
            + condition);
  }

  @ParameterizedTest
  @CsvSource({"json, 64 mb", "pravega-arrow, 0"})
  void rowsMoveAndGoWithTheirKeys(String format, String memory) throws Exception {
    tables(KEYED, "format=" + format, "lookup.max-memory=" + memory);
    sql.batch()
        .run(
            "INSERT INTO people VALUES (1, 1, 'a', 1), (1, 2, 'a', 2), (2, 1, 'b', 3), (2, 2, CAST(NULL AS STRING), 4)");
    sql.streaming();
    RunningJob byCity = join("o.city = p.city");
    RunningJob byShop = join("o.shop = p.shop");
    awaitAnswer(byCity, "\"city\":\"a\"", 1, 2);
    awaitAnswer(byCity, "\"city\":null");
    awaitAnswer(byShop, "\"shop\":2", 3, 4);

    sql.batch().run("INSERT INTO people VALUES (1, 1, 'b', 5), (2, 2, 'b', 6)");
    awaitAnswer(byCity, "\"city\":\"b\"", 3, 5, 6);
    awaitAnswer(byCity, "\"city\":\"a\"", 2);

    sql.run("INSERT OVERWRITE people VALUES (1, 1, 'a', 7), (2, 2, 'b', 6)");
    awaitAnswer(byCity, "\"city\":\"a\"", 7);
    awaitAnswer(byCity, "\"city\":\"b\"", 6);
    awaitAnswer(byShop, "\"shop\":1", 7);
  }

  @ParameterizedTest
  @CsvSource({"json, 0", "pravega-arrow, 64 mb"})
  void aTableWithoutAKeyGivesEachRowAsOftenAsItHasIt(String format, String memory)
      throws Exception {
    tables(COLUMNS, "format=" + format, "lookup.max-memory=" + memory);
    sql.batch().run("INSERT INTO people VALUES (1, 1, 'a', 1), (1, 1, 'a', 1), (1, 2, 'b', 2)");
    sql.streaming();
    RunningJob job = join("o.city = p.city");
    awaitAnswer(job, "\"city\":\"a\"", 1, 1);
    String cut = sql.pravega().tailCut("people");
    sql.batch().run("INSERT INTO people VALUES (1, 1, 'a', 3)");
    awaitAnswer(job, "\"city\":\"a\"", 1, 1, 3);
    sql.pravega().truncate("people", cut);
    awaitAnswer(job, "\"city\":\"a\"", 3);
    sql.run("INSERT OVERWRITE people VALUES (1, 1, 'a', 4)");
    awaitAnswer(job, "\"city\":\"a\"", 4);
  }

  @Test
  void aRetractionWithoutAKeyTakesOneRowAway() {
    tables(COLUMNS + ", place BIGINT METADATA FROM 'offset' VIRTUAL", "format=debezium-json");
    String one = "{\"city\":\"a\",\"n\":1}";
    String insert = "{\"op\":\"c\",\"after\":" + one + "}";
    sql.pravega().write("people", List.of(insert, insert, insert), event -> "");
    RunningJob job = join("o.city = p.city");
    awaitAnswer(job, "\"city\":\"a\"", 1, 1, 1);
    sql.pravega()
        .write(
            "people",
            List.of(
                "{\"op\":\"u\",\"before\":" + one + ",\"after\":{\"city\":\"b\",\"n\":2}}",
                "{\"op\":\"d\",\"before\":" + one + "}"),
            event -> "");
    awaitAnswer(job, "\"city\":\"a\"", 1);
    awaitAnswer(job, "\"city\":\"b\"", 2);
    assertThat(failureOf(() -> join("o.city = p.city AND p.place > o.r")))
        .contains("Leave metadata");
  }

  @Test
  void aBatchLookupReadsFieldsInsideARow() {
    tables("city STRING, inside ROW<x STRING, n INT>");
    sql.pravega()
        .write("people", "{\"city\":\"a\",\"inside\":{\"x\":\"y\",\"n\":1}}", "{\"city\":\"a\"}");
    sql.pravega().write("probes", "{\"r\":1,\"city\":\"a\"}");
    assertThat(
            sql.batch()
                .rows(
                    "SELECT p.inside.n FROM probes o JOIN people FOR SYSTEM_TIME AS OF o.now p ON o.city = p.city"))
        .containsExactlyInAnyOrder("+I[1]", "+I[null]");
  }

  @Test
  void aValueWithManyRowsGivesThemAll() {
    manyRows(1000, "0");
  }

  @Tag("slow")
  @ParameterizedTest
  @ValueSource(strings = {"1 gb", "16 mb"})
  void aValueWithAMillionRowsGivesThemAll(String memory) {
    manyRows(1_000_000, memory);
  }

  /** Every second row then moves to another city. */
  private void manyRows(int rows, String memory) {
    tables(KEYED, "lookup.max-memory=" + memory);
    sql.pravega()
        .write(
            "people",
            rows + rows / 2,
            i -> "",
            i ->
                String.format(
                    "{\"shop\":1,\"id\":%d,\"city\":\"%s\",\"n\":1}",
                    i < rows ? i : 2 * (i - rows), i < rows ? "a" : "b"));
    sql.pravega().write("probes", "{\"r\":1,\"city\":\"a\"}");
    assertThat(
            sql.batch()
                .rows(
                    "SELECT COUNT(DISTINCT p.id), MIN(MOD(p.id, 2)), COUNT(*) FROM probes o JOIN people FOR SYSTEM_TIME AS OF o.now p ON o.city = p.city"))
        .containsExactly("+I[" + rows / 2 + ", 1, " + rows / 2 + "]");
  }

  @Test
  void aProbeOfAnotherNumberTypeFindsWhatARegularJoinFinds() {
    String types = "n INT, t TINYINT, i INT, b BIGINT, d DECIMAL(22, 2), f FLOAT, w DOUBLE";
    sql.pravega().createStream("numbers", 1);
    sql.table("numbers", types + ", now AS PROCTIME()");
    sql.table("sought", types, "stream=numbers");
    sql.pravega()
        .write(
            "numbers",
            "{\"n\":1,\"t\":1,\"i\":1,\"b\":1,\"d\":1,\"f\":1,\"w\":1}",
            // Each of these is 1 when it is cast to a narrower type.
            "{\"n\":2,\"t\":-1,\"i\":257,\"b\":4294967297,\"d\":18446744073709551617,\"f\":1.5,\"w\":1.00000000001}",
            "{\"n\":3,\"i\":1,\"b\":257,\"d\":1.5,\"f\":0.1,\"w\":1.5}",
            "{\"n\":4,\"t\":1,\"i\":257,\"b\":4294967297,\"d\":0.1,\"f\":-1,\"w\":0.1}");
    sql.batch();
    List<String> conditions =
        List.of(
            "o.i = p.t",
            "o.t = p.b",
            "o.d = p.b",
            "o.b = p.d",
            "o.w = p.i",
            "o.w = p.f",
            "o.d = p.f",
            "o.f = p.t",
            "o.b = p.f",
            "o.b = p.b AND o.b = p.t");
    assertThat(joined(conditions, "FOR SYSTEM_TIME AS OF o.now"))
        .containsExactlyInAnyOrderElementsOf(joined(conditions, ""));
    for (String inexact : List.of("o.w = p.b", "o.f = p.i", "o.w = p.d")) {
      assertThat(failureOf(() -> joined(List.of(inexact), "FOR SYSTEM_TIME AS OF o.now")))
          .contains("cast that value to the column's type");
    }
    assertThat(joined(List.of("CAST(o.w AS BIGINT) = p.b"), "FOR SYSTEM_TIME AS OF o.now"))
        .contains("+I[CAST(o.w AS BIGINT) = p.b, 1, 1]");
  }

  private List<String> joined(List<String> conditions, String period) {
    return sql.rows(
        conditions.stream()
            .map(
                on ->
                    String.format(
                        "SELECT '%s', o.n, p.n FROM numbers o LEFT JOIN sought %s p ON %1$s",
                        on, period))
            .collect(Collectors.joining(" UNION ALL ")));
  }

  /** A probe that finds nothing follows each, to show where its rows end. */
  private void awaitAnswer(RunningJob job, String probe, Integer... expected) {
    job.awaitThat(
        probe + " finds " + Arrays.toString(expected),
        () -> {
          String asked = "+I[" + ++round + ", ";
          String end = "+I[" + ++round + ", null]";
          sql.pravega()
              .write(
                  "probes", "{\"r\":" + (round - 1) + "," + probe + "}", "{\"r\":" + round + "}");
          return job.takeUntil(rows -> rows.contains(end)).stream()
              .filter(row -> row.startsWith(asked) && !row.endsWith("null]"))
              .map(row -> Integer.valueOf(row.substring(asked.length(), row.length() - 1)))
              .sorted()
              .collect(Collectors.toList())
              .equals(List.of(expected));
        });
  }
}
