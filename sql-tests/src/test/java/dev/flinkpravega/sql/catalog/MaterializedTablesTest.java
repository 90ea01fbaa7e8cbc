package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.flinkpravega.sql.SqlSession;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.TableChange;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Materialized tables, through Flink's SQL gateway. */
@Tag("extended")
@Tag("every-flink")
class MaterializedTablesTest {
  private static final String SUMS = "SELECT country, SUM(n) AS n FROM orders GROUP BY country";
  private static final String CREATE_SUMS =
      "CREATE MATERIALIZED TABLE sums (PRIMARY KEY (country) NOT ENFORCED) FRESHNESS = INTERVAL '1' SECOND AS "
          + SUMS;
  private static final String CREATE_DAILY =
      "CREATE MATERIALIZED TABLE daily FRESHNESS = INTERVAL '1' DAY AS " + SUMS;

  @RegisterExtension final GatewaySession gateway = new GatewaySession();

  @BeforeEach
  void createSource() throws Exception {
    gateway.run("CREATE TABLE orders (country STRING NOT NULL, n INT)");
    order(4);
    order(6);
  }

  @Test
  void tablesOfBothModesAreFilledAndDropped() throws Exception {
    gateway.run(CREATE_SUMS, CREATE_DAILY, "ALTER MATERIALIZED TABLE daily REFRESH");

    assertThat(gateway.rows("SELECT * FROM daily")).containsExactly("+I[de, 10]");
    gateway.awaitRows("SELECT * FROM sums", "+I[de, 10]");
    assertThat(gateway.refreshJobs("sums")).hasSize(1);

    gateway.run("ALTER MATERIALIZED TABLE sums SUSPEND");
    assertThat(gateway.refreshJobs("sums")).isEmpty();
    gateway.run("DROP MATERIALIZED TABLE sums", "DROP MATERIALIZED TABLE daily");
    assertThat(gateway.pravega().streams()).containsExactly("orders");
  }

  @Test
  void changeOfAContinuousTableIsRefusedAndItsJobGoesOn() throws Exception {
    assumeTrue(!EnvironmentInformation.getVersion().startsWith("1."), "Flink 1.20 changes none");
    sumsWhoseOrdersAreGone();
    List<JobID> job = gateway.refreshJobs("sums");
    List<String> changes =
        new ArrayList<>(
            List.of(
                "ALTER MATERIALIZED TABLE sums ADD DISTRIBUTION BY (country) INTO 2 BUCKETS",
                "ALTER MATERIALIZED TABLE sums AS " + SUMS));
    if (!EnvironmentInformation.getVersion().startsWith("2.2.")) {
      changes.add("ALTER MATERIALIZED TABLE sums ADD twice AS n * 2");
      changes.add(CREATE_SUMS.replace("CREATE", "CREATE OR ALTER"));
    }

    for (String change : changes) {
      assertThat(gateway.failure(change)).as(change).contains("was not changed", "create a view");
      assertThat(gateway.refreshJobs("sums")).as(change).isEqualTo(job);
    }
    gateway.run("ALTER MATERIALIZED TABLE sums SUSPEND");
    for (String change : changes) {
      assertThat(gateway.failure(change)).as(change).contains("was not changed");
    }
    gateway.run(
        "ALTER MATERIALIZED TABLE sums RESUME",
        "CREATE VIEW doubled AS SELECT *, n * 2 AS twice FROM sums");
    order(1);

    gateway.awaitRows("SELECT * FROM doubled", "+I[de, 11, 22]");
  }

  /** What stands behind the refusal above if Flink's gateway is not recognized. */
  @Test
  void catalogTakesNoChangeOfAContinuousTableButOfItsStatus() throws Exception {
    gateway.run(CREATE_SUMS);
    Catalog catalog = gateway.direct().otherSession().getCatalog("p").orElseThrow();
    ObjectPath path = new ObjectPath(gateway.scope(), "sums");
    CatalogBaseTable table = gateway.resolved("sums");

    for (List<TableChange> changes :
        List.<List<TableChange>>of(
            List.of(),
            List.of(TableChange.set("sink.parallelism", "1")),
            List.of(TableChange.modifyRefreshHandler("without its savepoint", new byte[1])))) {
      assertThatThrownBy(() -> catalog.alterTable(path, table, changes, false))
          .hasMessageContainingAll("was not changed", "RESUME");
    }
  }

  @Test
  void jobThatEndedResumesOnlyWithItsState() throws Exception {
    gateway.set(
        "execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");
    sumsWhoseOrdersAreGone();
    JobID job = gateway.refreshJobs("sums").get(0);
    MiniCluster cluster = SqlSession.cluster();
    cluster.cancelJob(job).get();
    cluster.requestJobResult(job).get();
    order(1);

    assertThat(gateway.failure("ALTER MATERIALIZED TABLE sums RESUME"))
        .contains("another run from the start", "execution.state-recovery.path");

    gateway.set(
        "execution.state-recovery.path",
        cluster
            .getArchivedExecutionGraph(job)
            .get()
            .getCheckpointStatsSnapshot()
            .getHistory()
            .getLatestCompletedCheckpoint()
            .getExternalPath());
    gateway.run("ALTER MATERIALIZED TABLE sums RESUME");
    gateway.awaitRows("SELECT * FROM sums", "+I[de, 11]");
  }

  @Test
  void fullTableTakesAQueryOnAContinuousOne() throws Exception {
    assumeTrue(!EnvironmentInformation.getVersion().startsWith("1."), "Flink 1.20 changes none");
    gateway.run(CREATE_SUMS, CREATE_DAILY);
    gateway.awaitRows("SELECT * FROM sums", "+I[de, 10]");

    gateway.run(
        "ALTER MATERIALIZED TABLE daily AS SELECT country, n, n * 2 AS twice FROM sums",
        "ALTER MATERIALIZED TABLE daily REFRESH");

    assertThat(gateway.rows("SELECT * FROM daily")).containsExactly("+I[de, 10, 20]");
  }

  @Test
  void queriesAndPlansReadItAsATable() throws Exception {
    gateway.run(CREATE_DAILY, "ALTER MATERIALIZED TABLE daily REFRESH");
    CatalogSession session = gateway.direct();

    assertThat(session.rows("SELECT country FROM daily WHERE n = (SELECT MAX(n) FROM daily)"))
        .containsExactly("+I[de]");

    session.run("CREATE TABLE copied (n INT)");
    session.sql().streaming();
    TableEnvironment tables = session.sql().tables();
    String plan = tables.compilePlanSql("INSERT INTO copied SELECT n FROM daily").asJsonString();
    session.sql().watch(tables.executePlan(PlanReference.fromJsonString(plan)));
    await()
        .untilAsserted(
            () -> assertThat(gateway.pravega().readAll("copied")).containsExactly("{\"n\":10}"));
  }

  @Test
  void tableMadeLikeItIsAPlainOne() throws Exception {
    gateway.run(
        CREATE_SUMS,
        "CREATE TABLE kept LIKE sums (EXCLUDING CONSTRAINTS)",
        "CREATE TEMPORARY TABLE passing WITH ('stream' = 'kept') LIKE sums (EXCLUDING CONSTRAINTS)");
    gateway.set("execution.runtime-mode", "streaming");

    gateway.run("INSERT INTO kept VALUES ('fr', 1)", "INSERT INTO passing VALUES ('it', 2)");

    gateway.awaitRows("SELECT * FROM kept", "+I[fr, 1]", "+I[it, 2]");
  }

  @Test
  void statementsForPlainTablesChangeNothing() throws Exception {
    gateway.run(CREATE_DAILY.replace("daily", "daily (PRIMARY KEY (country) NOT ENFORCED)"));
    gateway.pravega().write("daily", "{\"country\":\"de\",\"n\":10}");

    for (String statement :
        List.of(
            "ALTER TABLE daily RENAME TO other",
            "ALTER TABLE daily ADD extra INT",
            "TRUNCATE TABLE daily",
            "DELETE FROM daily WHERE n = 10",
            "UPDATE daily SET n = 0")) {
      assertThat(gateway.failure(statement)).as(statement).contains("is a materialized table");
    }
    assertThat(gateway.rows("SELECT * FROM daily")).containsExactly("+I[de, 10]");
  }

  @Test
  void tokenInAHintIsRefusedAsForATable() throws Exception {
    gateway.run(CREATE_DAILY);
    String hint = "/*+ OPTIONS('security.auth-type' = 'Basic', 'security.auth-token' = 'hush') */";

    for (String statement :
        List.of("SELECT * FROM daily " + hint, "INSERT INTO daily " + hint + " VALUES ('fr', 1)")) {
      assertThat(gateway.failure("EXPLAIN " + statement))
          .contains("'security.auth-token-file'")
          .doesNotContain("hush");
    }
  }

  /** Leaves the sum in the job's state and in the table, and nowhere else. */
  private void sumsWhoseOrdersAreGone() throws Exception {
    gateway.run(CREATE_SUMS);
    gateway.awaitRows("SELECT * FROM sums", "+I[de, 10]");
    gateway.pravega().truncate("orders", gateway.pravega().tailCut("orders"));
  }

  private void order(int n) {
    gateway.pravega().write("orders", "{\"country\":\"de\",\"n\":" + n + "}");
  }
}
