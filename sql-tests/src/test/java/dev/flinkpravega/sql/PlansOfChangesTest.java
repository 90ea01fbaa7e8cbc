package dev.flinkpravega.sql;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.flinkpravega.flink.FlinkRelease;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.SinkV2Provider;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.CloseableIterator;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The guard against plans that count on the row before a change lets today's statements pass. */
@Tag("extended")
@Tag("every-flink")
class PlansOfChangesTest {
  @RegisterExtension final SqlSession sql = new SqlSession().set("parallelism.default", 1);
  @TempDir Path folder;

  /** Asks for upserts as other connectors do, and drops them. */
  public static final class UpsertSink implements DynamicTableSinkFactory, DynamicTableSink {
    @Override
    public String factoryIdentifier() {
      return "upserts";
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
      return Set.of();
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
      return Set.of();
    }

    @Override
    public DynamicTableSink createDynamicTableSink(DynamicTableFactory.Context context) {
      return this;
    }

    @Override
    public ChangelogMode getChangelogMode(ChangelogMode requested) {
      return ChangelogMode.upsert();
    }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(DynamicTableSink.Context context) {
      return SinkV2Provider.of(new DiscardingSink<>());
    }

    @Override
    public DynamicTableSink copy() {
      return this;
    }

    @Override
    public String asSummaryString() {
      return "Upserts";
    }
  }

  @BeforeEach
  void changes() {
    sql.pravega().createStream("p", 1);
    sql.pravega()
        .write(
            "p",
            "{\"op\":\"c\",\"after\":{\"id\":1,\"name\":\"old\",\"price\":1}}",
            "{\"op\":\"c\",\"after\":{\"id\":2,\"name\":\"ink\",\"price\":2}}",
            "{\"op\":\"u\",\"after\":{\"id\":1,\"name\":\"pen\",\"price\":3}}",
            "{\"op\":\"d\",\"before\":{\"id\":2}}");
    sql.pravega().seal("p");
    sql.table(
        "p",
        "id INT PRIMARY KEY NOT ENFORCED, name STRING, price INT, unread INT",
        "format=debezium-json");
  }

  private void compileAndExecute(String insert) throws Exception {
    String plan = "'" + folder.resolve("plan.json") + "'";
    sql.run("COMPILE PLAN " + plan + " FOR " + insert);
    sql.run("EXECUTE PLAN " + plan);
  }

  @Test
  void lookupJoinRunsFromItsPlan() throws Exception {
    sql.pravega().createStream("o", 1);
    sql.pravega().write("o", "{\"id\":1}", "{\"id\":2}");
    sql.table("o", "id INT, now AS PROCTIME()", "scan.bounded.mode=latest");
    sql.table("names", "name STRING", "stream.auto-create=true");

    compileAndExecute(
        "INSERT INTO names SELECT name FROM o JOIN p FOR SYSTEM_TIME AS OF o.now ON o.id = p.id");

    assertThat(sql.pravega().readAll("names")).containsExactly("{\"name\":\"pen\"}");
  }

  @Test
  void sumRunsFromItsPlan() throws Exception {
    sql.table("total", "k INT PRIMARY KEY NOT ENFORCED, n INT", "stream.auto-create=true");

    compileAndExecute("INSERT INTO total SELECT 0, SUM(price) FROM p");

    assertThat(sql.batch().rows("SELECT n FROM total")).containsExactly("+I[3]");
  }

  @Test
  void copyRunsFromItsPlan() throws Exception {
    sql.table("copy", "id INT PRIMARY KEY NOT ENFORCED, name STRING", "stream.auto-create=true");

    compileAndExecute("INSERT INTO copy SELECT id, name FROM p");

    assertThat(sql.batch().rows("SELECT * FROM copy")).containsExactly("+I[1, pen]");
  }

  @Test
  void planThatPassesUpsertsStraightToASinkRunsOnceTheTableSaysSo() throws Exception {
    assumeFalse(FlinkRelease.running().isBefore(2, 1), "Earlier planners always normalize");
    sql.run("CREATE TABLE other (id INT PRIMARY KEY NOT ENFORCED) WITH ('connector' = 'upserts')");

    assertThat(failureOf(() -> compileAndExecute("INSERT INTO other SELECT id FROM p")))
        .contains("set 'scan.changelog-mode' = 'upsert'");

    sql.run("ALTER TABLE p SET ('scan.changelog-mode' = 'upsert')");
    RunningJob job = sql.start("EXECUTE PLAN '" + folder.resolve("plan.json") + "'");
    job.awaitEnd();
    assertThat(job.graph().getState()).isEqualTo(JobStatus.FINISHED);
  }

  @Test
  void selfJoinThatSharesItsScanIsNoStoredPlan() throws Exception {
    Map<Object, String> table = new HashMap<>();
    try (CloseableIterator<Row> changes =
        sql.tables()
            .toChangelogStream(
                sql.tables()
                    .sqlQuery("SELECT a.id, a.name, b.price FROM p a JOIN p b ON a.id = b.id"),
                Schema.newBuilder().primaryKey("id").build(),
                ChangelogMode.upsert())
            .executeAndCollect()) {
      changes.forEachRemaining(
          row ->
              table.compute(
                  row.getField(0),
                  (id, old) ->
                      row.getKind() == RowKind.DELETE
                          ? null
                          : row.getField(1) + " " + row.getField(2)));
    }

    assertThat(table).isEqualTo(Map.of(1, "pen 3"));
  }
}
