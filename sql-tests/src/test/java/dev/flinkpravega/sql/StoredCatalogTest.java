package dev.flinkpravega.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.sql.catalog.CatalogSession;
import dev.flinkpravega.sql.catalog.GatewaySession;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.functions.ScalarFunction;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Opens a database that a release left, with materialized tables, an index, and streams that were
 * overwritten and compacted, and goes on working in it.
 *
 * <p>With {@code -Dstore.release=VERSION}, {@link #store} writes that of the present code. What it
 * has written never changes.
 */
@Tag("extended")
public class StoredCatalogTest {
  @RegisterExtension final GatewaySession gateway = new GatewaySession();
  private final CatalogSession session = gateway.direct();

  /** The stored catalog names this class. */
  public static final class Twice extends ScalarFunction {
    public Integer eval(Integer n) {
      return 2 * n;
    }
  }

  @Test
  void allThatWasStoredOpensAndTakesMoreStatements() throws Exception {
    load("0.2.0");

    overwrittenTableGoesOn();
    compactedTableGoesOn();
    indexGoesOn();
    materializedTablesGoOn();
  }

  @Test
  void historyAndIndexOpenAndTakeMoreStatements() throws Exception {
    load("0.3.0");

    assertThat(session.rows("SELECT snapshot_id, operation FROM `members$snapshots`"))
        .containsExactly(
            "+I[1, INSERT]", "+I[2, UPDATE]", "+I[3, DELETE]", "+I[4, COMPACT]", "+I[5, INSERT]");
    assertThat(session.rows("SELECT * FROM members /*+ OPTIONS('scan.snapshot-id' = '2') */"))
        .containsExactlyInAnyOrder("+I[1, changed]", "+I[2, b]", "+I[3, c]");
    overwrittenTableGoesOn();
    compactedTableGoesOn();
    indexGoesOn();
  }

  private void load(String release) throws Exception {
    Path image = open(release);
    new ScopeImage(gateway.pravega()).load(image);
  }

  private void overwrittenTableGoesOn() throws Exception {
    assertThat(session.rows("SELECT * FROM doubled")).containsExactlyInAnyOrder("+I[22]", "+I[24]");
    assertThat(
            session
                .sql()
                .tables()
                .getCatalog("p")
                .orElseThrow()
                .getTableStatistics(new ObjectPath(session.scope(), "log"))
                .getRowCount())
        .isEqualTo(2);
    assertThat(session.row("CALL sys.bookmarks('$/log')").getField(2)).isEqualTo("truncated");
    session.run("INSERT OVERWRITE log SELECT n + 100 FROM log");
    assertThat(session.rows("SELECT * FROM log")).containsExactlyInAnyOrder("+I[111]", "+I[112]");
  }

  private void compactedTableGoesOn() throws Exception {
    assertThat(session.rows("SELECT * FROM members"))
        .containsExactlyInAnyOrder("+I[1, changed]", "+I[3, c]", "+I[4, later]");
    session.run("DELETE FROM members WHERE id = 3", call("compact_table", "members"));
    assertThat(session.rows("SELECT * FROM members"))
        .containsExactlyInAnyOrder("+I[1, changed]", "+I[4, later]");
    session.run("CALL sys.expire_history('$/members', '0 s')");
    assertThat(session.pravega().readAll("members")).hasSize(2);
  }

  private void indexGoesOn() throws Exception {
    RunningJob absent = session.sql().start("SELECT id FROM orders WHERE id = 'order-1000'");
    assertThat(absent.all()).isEmpty();
    assertThat(absent.bytesSkipped()).isEqualTo(session.pravega().retainedBytes("orders"));
    writeOrders(1000, 1);
    session.run(call("index_table", "orders"));
    assertThat(session.rows("SELECT id FROM orders WHERE id IN ('order-7', 'order-1000')"))
        .containsExactlyInAnyOrder("+I[order-7]", "+I[order-1000]");
  }

  private void materializedTablesGoOn() throws Exception {
    assertThat(gateway.rows("SELECT * FROM live")).containsExactly("+I[de, 10]");
    assertThat(gateway.rows("SELECT * FROM daily")).containsExactly("+I[de, 10]");
    session.run("INSERT INTO sales VALUES ('de', 1)");
    gateway.run("ALTER MATERIALIZED TABLE daily REFRESH");
    assertThat(gateway.rows("SELECT * FROM daily")).containsExactly("+I[de, 11]");
  }

  @Test
  @EnabledIfSystemProperty(named = "store.release", matches = ".+")
  void store() throws Exception {
    Path image = open(System.getProperty("store.release"));
    session.run(
        "CREATE TABLE log (n INT)",
        "INSERT INTO log VALUES (1), (2)",
        "CALL sys.create_bookmark('$/log', 'first', 'earliest')",
        "INSERT OVERWRITE log SELECT n + 10 FROM log",
        "ANALYZE TABLE log COMPUTE STATISTICS FOR ALL COLUMNS",
        "CREATE FUNCTION twice AS '" + Twice.class.getName() + "'",
        "CREATE VIEW doubled AS SELECT twice(n) AS n FROM log");
    session.run(
        "CREATE TABLE members (id INT PRIMARY KEY NOT ENFORCED, name STRING) WITH ('stream.segments' = '2')",
        "INSERT INTO members VALUES (1, 'a'), (2, 'b'), (3, 'c')",
        "UPDATE members SET name = 'changed' WHERE id = 1",
        "DELETE FROM members WHERE id = 2",
        call("compact_table", "members"),
        "INSERT INTO members VALUES (4, 'later')");
    session.run(
        "CREATE TABLE orders (id STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('scan.index.columns' = 'id')");
    writeOrders(0, 20);
    session.run(
        call("index_table", "orders"),
        "CREATE TABLE sales (country STRING NOT NULL, cents INT)",
        "INSERT INTO sales VALUES ('de', 4), ('de', 6)");
    String create =
        "CREATE MATERIALIZED TABLE %s (PRIMARY KEY (country) NOT ENFORCED) FRESHNESS = INTERVAL '1' %s"
            + " AS SELECT country, SUM(cents) AS cents FROM sales GROUP BY country";
    gateway.run(
        String.format(create, "daily", "DAY"),
        "ALTER MATERIALIZED TABLE daily REFRESH",
        String.format(create, "live", "SECOND"));
    RunningJob refresh = SqlSession.job(gateway.refreshJobs("live").get(0));
    refresh.awaitThat("all is summed", () -> session.pravega().readAll("live").size() == 2);
    refresh.cancel();
    Files.createDirectories(image.getParent());
    new ScopeImage(gateway.pravega()).save(image);
  }

  private Path open(String release) {
    session.inScope("stored-" + release.replace('.', '-') + "-catalog");
    return Path.of("src/test/resources/stored-catalogs", release + ".txt");
  }

  private String call(String procedure, String table) {
    return String.format("CALL sys.%s('%s.%s')", procedure, session.scope(), table);
  }

  private void writeOrders(int first, int count) {
    session
        .pravega()
        .write(
            "orders",
            count,
            i -> "",
            i -> "{\"id\":\"order-" + (first + i) + "\",\"ts\":\"2026-01-01 00:00:00\"}");
  }
}
