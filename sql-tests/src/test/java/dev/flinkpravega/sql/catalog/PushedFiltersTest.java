package dev.flinkpravega.sql.catalog;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.apache.flink.table.api.Expressions.$;
import static org.apache.flink.table.api.Expressions.timestampDiff;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.expressions.TimePointUnit;
import org.apache.flink.table.functions.ScalarFunction;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A table that may hand filters to its index gives the same rows as one that does not. */
@Tag("extended")
@Tag("every-flink")
class PushedFiltersTest {
  private static final String COLUMNS =
      "id INT, s STRING, x DOUBLE, m DECIMAL(10, 2), d DATE, ok BOOLEAN, c CHAR(3),"
          + " l TIMESTAMP_LTZ(3), h TIME, r ROW<p INT, q ROW<z INT>>, a TIMESTAMP(3),"
          + " b TIMESTAMP(3), WATERMARK FOR a AS a";
  private static final String NO_INDEX = " /*+ OPTIONS('scan.index.enabled' = 'false') */";

  @RegisterExtension final CatalogSession session = new CatalogSession();

  /** Adds its number. */
  public static final class Plus extends ScalarFunction {
    private static final long serialVersionUID = 1L;
    private final int more;

    Plus(int more) {
      this.more = more;
    }

    public Integer eval(Integer n) {
      return n + more;
    }
  }

  @BeforeEach
  void table() throws Exception {
    session.run("CREATE TABLE t (" + COLUMNS + ")");
    session
        .pravega()
        .write(
            "t",
            "{\"id\":1,\"a\":\"2026-01-01 10:00:00\",\"b\":\"2026-01-01 15:00:00\"}",
            "{\"id\":2,\"a\":\"2026-01-01 15:00:00\",\"b\":\"2026-01-01 10:00:00\"}");
  }

  private void index() throws Exception {
    session.run("CALL sys.index_table('" + session.scope() + ".t')");
  }

  @Test
  void filtersArePushedOnceThereIsAnIndex() throws Exception {
    String explain = "EXPLAIN SELECT id FROM t WHERE a > TIMESTAMP '2026-01-01 12:00:00'";
    assertThat(session.rows(explain).get(0)).doesNotContain("filter=");

    index();

    assertThat(session.rows(explain).get(0)).contains("filter=[>(a");
    session.sql().streaming();
    assertThat(session.rows(explain).get(0)).contains("filter=[>(a");
    session.sql().checkpointing();
    assertThat(session.rows(explain).get(0)).doesNotContain("filter=");
  }

  @Test
  void longListOfValuesIsAnswered() throws Exception {
    String where =
        IntStream.rangeClosed(1, 3000)
            .mapToObj(i -> Integer.toString(2 * i))
            .collect(Collectors.joining(", ", " WHERE id IN (", ")"));
    assertThat(session.rows("SELECT id FROM t" + where)).containsExactly("+I[2]");

    index();

    assertThat(session.rows("SELECT id FROM t" + NO_INDEX + where)).containsExactly("+I[2]");
  }

  @Test
  void differenceOfTimesKeepsItsSign() throws Exception {
    TableEnvironment tables = session.sql().tables();
    Table plain = tables.sqlQuery("SELECT * FROM t" + NO_INDEX);
    List<Object> expected = laterByHours(plain);
    assertThat(expected).hasSize(1);
    assertThat(laterByHours(tables.from("t"))).isEqualTo(expected);

    index();

    assertThat(laterByHours(tables.from("t"))).isEqualTo(expected);
  }

  private static List<Object> laterByHours(Table table) {
    List<Object> ids = new ArrayList<>();
    table
        .where(timestampDiff(TimePointUnit.HOUR, $("a"), $("b")).isGreater(1))
        .select($("id"))
        .execute()
        .collect()
        .forEachRemaining(row -> ids.add(row.getField(0)));
    return ids;
  }

  @Test
  void functionIsNotTakenForOneOfLikeName() throws Exception {
    TableEnvironment tables = session.sql().tables();
    tables.createTemporarySystemFunction("add_some", new Plus(10));
    tables.createTemporarySystemFunction("addsome", new Plus(11));
    tables.createTemporarySystemFunction("a_b_s", new Plus(10));
    tables.createTemporaryFunction("add_on", new Plus(10));
    tables.createTemporaryFunction("addon", new Plus(11));
    String query = "SELECT id FROM t%s WHERE %s(id) = 12";
    assertThat(session.rows(String.format(query, "", "add_some"))).containsExactly("+I[2]");

    index();

    assertThat(failureOf(() -> session.rows(String.format(query, "", "add_some"))))
        .contains("add_some and addsome", "Rename one");
    assertThat(failureOf(() -> session.rows(String.format(query, "", "a_b_s"))))
        .contains("a_b_s and abs");
    assertThat(failureOf(() -> session.rows(String.format(query, "", "add_on"))))
        .contains("add_on and addon");
    assertThat(session.rows(String.format(query, NO_INDEX, "a_b_s"))).containsExactly("+I[2]");
    tables.dropTemporarySystemFunction("addsome");
    assertThat(session.rows(String.format(query, "", "add_some"))).containsExactly("+I[2]");
  }

  @Test
  void conditionComesBackFromTheSourceAsItWas() throws Exception {
    session.sql().set("table.local-time-zone", "Asia/Kolkata");
    session.sql().tables().useCatalog("memory");
    session.sql().table("t", COLUMNS, "scan.index.columns=id");
    assertThat(Files.readAllLines(Path.of("src/test/resources/conditions.txt")))
        .isNotEmpty()
        .allSatisfy(
            condition ->
                assertThat(conditionOf("", condition)).isEqualTo(conditionOf(NO_INDEX, condition)));

    assertThat(failureOf(() -> conditionOf("", "(a - b) DAY > INTERVAL '1' DAY")))
        .contains("Use TIMESTAMPDIFF");
    assertThat(session.rows("SELECT id FROM t WHERE TIMESTAMPDIFF(HOUR, a, b) > 1"))
        .containsExactly("+I[1]");
  }

  /** As the plan has it. An interval comes back with the same length in other units. */
  private String conditionOf(String hint, String condition) {
    String plan =
        session.sql().tables().explainSql("SELECT * FROM t" + hint + " WHERE " + condition);
    return plan.lines()
        .filter(line -> line.contains("where="))
        .findFirst()
        .orElseThrow()
        .replaceAll(".*where=|:INTERVAL [A-Z ]+(\\(\\d\\))?", "");
  }
}
