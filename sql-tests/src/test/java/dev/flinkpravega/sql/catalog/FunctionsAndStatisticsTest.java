package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.sql.FailOnce;
import java.util.Map;
import org.apache.flink.table.api.ExplainDetail;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.exceptions.FunctionNotExistException;
import org.apache.flink.table.catalog.stats.CatalogColumnStatisticsDataBase;
import org.apache.flink.table.catalog.stats.CatalogColumnStatisticsDataLong;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;

/** Functions and statistics. */
@ResourceLock(FailOnce.LOCK)
class FunctionsAndStatisticsTest {
  @RegisterExtension final CatalogSession session = new CatalogSession();

  @Test
  @Tag("every-flink")
  void aFunctionServesEverySessionUntilItIsDropped() throws Exception {
    TableEnvironment other = session.otherSession();
    other.executeSql("CREATE FUNCTION Same AS 'org.example.Missing'");
    other.executeSql("ALTER FUNCTION same AS 'dev.flinkpravega.sql.FailOnce'");

    assertThat(session.rows("SELECT SAME(-7)")).containsExactly("+I[-7]");
    assertThat(session.rows("SELECT same(same) FROM (VALUES 3) AS v (same)"))
        .containsExactly("+I[3]");
    assertThat(session.rows("SHOW USER FUNCTIONS")).containsExactly("+I[same]");
    assertThat(session.failure("CREATE FUNCTION same AS 'a.B'")).contains("already exist");
    assertThat(
            session.failure("CREATE FUNCTION f AS 'a.B' USING JAR 'https://me:pw@localhost/b.jar'"))
        .contains("credential");
    session.run("DROP FUNCTION same");
    assertThat(other.listUserDefinedFunctions()).isEmpty();
  }

  @Test
  void operatorsCostNoRequestAndHideNoFunction() throws Exception {
    TableEnvironment other = session.otherSession();
    session.run("CREATE FUNCTION `a+b` AS 'a.B'");
    Catalog catalog = other.getCatalog("p").orElseThrow();
    assertThat(catalog.getFunction(new ObjectPath(session.scope(), "a+b"))).isNotNull();

    session.run("CREATE FUNCTION plus AS 'a.B'", "CREATE FUNCTION `+` AS 'a.B'");

    assertThatThrownBy(() -> catalog.getFunction(new ObjectPath(session.scope(), "+")))
        .isInstanceOf(FunctionNotExistException.class);
    assertThat(catalog.getFunction(new ObjectPath(session.scope(), "plus"))).isNotNull();
    assertThat(catalog.getFunction(new ObjectPath(session.scope(), "+"))).isNotNull();
  }

  @Test
  @Tag("every-flink")
  void statisticsReachThePlannerButNoRangeDoes() throws Exception {
    session.run("CREATE TABLE t (n INT, d DOUBLE, s STRING, b BOOLEAN, t DATE, nothing INT)");
    session
        .pravega()
        .write(
            "t",
            37,
            i -> "",
            i -> "{\"n\":" + i + ",\"d\":0.5,\"s\":\"ab\",\"b\":true,\"t\":\"2020-01-01\"}");
    session.run("ANALYZE TABLE t COMPUTE STATISTICS FOR ALL COLUMNS", "ALTER TABLE t RENAME TO u");

    TableEnvironment other = session.otherSession();
    Catalog catalog = other.getCatalog("p").orElseThrow();
    ObjectPath path = new ObjectPath(session.scope(), "u");
    Map<String, CatalogColumnStatisticsDataBase> columns =
        catalog.getTableColumnStatistics(path).getColumnStatisticsData();
    assertThat(columns).hasSize(6);
    assertThat(columns.get("n"))
        .usingRecursiveComparison()
        .isEqualTo(new CatalogColumnStatisticsDataLong(0L, 36L, 37L, 0L));
    assertThat(columns.get("nothing").getNullCount()).isEqualTo(37);
    assertThat(other.explainSql("SELECT * FROM u", ExplainDetail.ESTIMATED_COST))
        .contains("rowcount = 37.0");
    // A planner that knew the greatest n would expect no row.
    assertThat(other.explainSql("SELECT * FROM u WHERE n > 1000", ExplainDetail.ESTIMATED_COST))
        .contains("rowcount = 18.5");

    session.run("DROP TABLE u", "CREATE TABLE u (n INT)");
    assertThat(catalog.getTableStatistics(path).getRowCount()).isEqualTo(-1);
  }
}
