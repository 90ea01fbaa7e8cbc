package dev.flinkpravega.sql;

import static dev.flinkpravega.sql.Numbered.COLUMNS;
import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.local.PlainClient;
import io.pravega.client.stream.RetentionPolicy;
import io.pravega.client.stream.ScalingPolicy;
import io.pravega.client.stream.StreamConfiguration;
import java.time.Duration;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.graph.StreamNode;
import org.apache.flink.streaming.api.lineage.LineageDataset;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class StatementsTest {
  private static final String BOUNDED = "scan.bounded.mode=latest";

  @RegisterExtension final SqlSession sql = new SqlSession();
  private final PlainClient pravega = sql.pravega();

  @Test
  void createTableAsMakesTheStreamAsItsOptionsSay() throws Exception {
    fill("src");
    sql.table("src", COLUMNS, BOUNDED);
    sql.run(
        "CREATE TABLE t"
            + sql.with(
                "t",
                "stream.auto-create=true",
                "stream.segments=3",
                "stream.scaling.bytes-per-second=1 mb",
                "stream.retention.time=2 h",
                "sink.semantic=exactly-once",
                "sink.routing-key.field.name=k")
            + " AS SELECT * FROM src");

    Numbered.assertCopied(pravega, "t", 100);
    StreamConfiguration made =
        pravega.controller().getStreamConfiguration(pravega.scope(), "t").join();
    assertThat(made.getScalingPolicy()).isEqualTo(ScalingPolicy.byDataRate(1024, 2, 3));
    assertThat(made.getRetentionPolicy()).isEqualTo(RetentionPolicy.byTime(Duration.ofHours(2)));
  }

  @Test
  void statementSetWritesTwoTablesFromOneScan() throws Exception {
    fill("src");
    sql.checkpointing().table("src", COLUMNS);
    sql.table(
        "a",
        COLUMNS,
        "stream.auto-create=true",
        "sink.routing-key.field.name=k",
        "sink.semantic=exactly-once");
    sql.table(
        "b", "n INT", "stream.auto-create=true", "format=csv", "sink.delivery-guarantee=none");
    RunningJob job =
        sql.start(
                "EXECUTE STATEMENT SET BEGIN INSERT INTO a SELECT * FROM src; INSERT INTO b SELECT n FROM src WHERE n < 3; END")
            .awaitRunning();
    job.awaitThat(
        "both are written",
        () -> Numbered.count(pravega, "a") >= 100 && Numbered.count(pravega, "b") >= 3);

    Numbered.assertCopied(pravega, "a", 100);
    assertThat(pravega.readAll("b")).containsExactlyInAnyOrder("0", "1", "2");
    assertThat(pravega.readerGroups()).hasSize(1);
  }

  @EachAssignment
  void longQueriesAndForeignNamesRun(String assignment) throws Exception {
    fill("src");
    pravega.createStream("t", 1);
    sql.checkpointing().table("заказы 注文", COLUMNS, "stream=src", assignment);
    sql.table(
        "Größe/ü",
        COLUMNS,
        "stream=t",
        "sink.semantic=exactly-once",
        "sink.routing-key.field.name=k");
    RunningJob job =
        sql.start(
            "INSERT INTO `Größe/ü` SELECT * FROM `заказы 注文` WHERE k <> '"
                + "é".repeat(1000)
                + "'");
    job.awaitThat("the rows are copied", () -> Numbered.count(pravega, "t") >= 100);
    Numbered.assertCopied(pravega, "t", 100);
  }

  @Test
  void aTableOfTheOlderConnectorRunsUnchanged() throws Exception {
    fill("src");
    pravega.createStream("t", 1);
    sql.checkpointing()
        .table(
            "t",
            COLUMNS,
            "stream",
            "controller-uri=" + pravega.controllerUri().getAuthority(),
            "security.validate-hostname=false",
            "scan.execution.type=streaming",
            "scan.streams=src",
            "scan.start-streamcuts=UNBOUNDED",
            "scan.end-streamcuts=UNBOUNDED",
            "scan.reader-group.name=old-group",
            "scan.uid=old-uid",
            "scan.reader-group.max-outstanding-checkpoint-request=3",
            "scan.reader-group.refresh.interval=3 s",
            "scan.reader-group.checkpoint-initiate-timeout.interval=5 s",
            "scan.event-read.timeout.interval=1 s",
            "sink.stream=t",
            "sink.semantic=exactly-once",
            "sink.txn-lease-renewal.interval=30 s",
            "sink.enable.watermark-propagation=true",
            "sink.routing-key.field.name=k");
    RunningJob job = sql.start("INSERT INTO t SELECT * FROM t");
    job.awaitThat("the rows are copied", () -> Numbered.count(pravega, "t") >= 100);

    Numbered.assertCopied(pravega, "t", 100);
    assertThat(pravega.readerGroups()).singleElement().asString().startsWith("old-group");
    assertThat(graphOf("INSERT INTO t SELECT * FROM t").getStreamNodes())
        .extracting(StreamNode::getTransformationUID)
        .contains("old-uid");
  }

  @Test
  void lineageLeadsFromTableToTable() {
    sql.table("src", COLUMNS);
    sql.table("t", COLUMNS, "sink.routing-key.field.name=k", "sink.parallelism=3");
    assertThat(graphOf("INSERT INTO t SELECT * FROM src").getLineageGraph().relations())
        .singleElement()
        .satisfies(
            edge -> {
              assertThat(edge.source().datasets())
                  .extracting(LineageDataset::name)
                  .containsExactly("memory.default.src");
              assertThat(edge.sink().datasets())
                  .extracting(LineageDataset::name)
                  .containsExactly("memory.default.t");
            });
  }

  @Test
  void aMissingStreamOrScopeFailsAtOnceAndOffersWhatIsThere() {
    pravega.createStream("readings", 1);
    sql.checkpointing().restarts(Integer.MAX_VALUE).table("reading", COLUMNS);
    String[] advice = {
      "'" + pravega.scope() + "/reading' does not exist", "readings", "'stream.auto-create'"
    };
    assertThat(failureOf(() -> sql.rows("SELECT * FROM reading"))).contains(advice);
    assertThat(failureOf(() -> sql.run("INSERT INTO reading VALUES ('a', 1)"))).contains(advice);

    sql.table("t", COLUMNS, "scope=" + pravega.scope() + "x");
    assertThat(failureOf(() -> sql.rows("SELECT * FROM t")))
        .contains(pravega.scope() + "x", "'stream.auto-create'");
  }

  @Test
  void aSilentAddressIsNamed() throws Exception {
    String uri = "tcp://127.0.0.1:" + ChildProcess.freePort();
    sql.table("t", COLUMNS, "controller-uri=" + uri, "connection.timeout=1 s");
    assertThat(failureOf(() -> sql.rows("SELECT * FROM t"))).contains(uri);
    assertThat(failureOf(() -> sql.run("INSERT INTO t VALUES ('a', 1)"))).contains(uri);
    // With checkpoints, Flink's default is to restart for ever.
    sql.checkpointing().restarts(Integer.MAX_VALUE);
    assertThat(failureOf(() -> sql.start("SELECT * FROM t").awaitEnd())).contains(uri);
  }

  private StreamGraph graphOf(String insert) {
    sql.tables().createStatementSet().addInsertSql(insert).attachAsDataStream();
    return sql.execution().getStreamGraph();
  }

  private void fill(String stream) {
    pravega.createStream(stream, 2);
    Numbered.write(pravega, stream, 0, 100);
  }
}
