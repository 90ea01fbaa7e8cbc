package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.readers.ReaderRecord;
import dev.flinkpravega.client.readers.ReaderRecords;
import dev.flinkpravega.client.table.EntryTable;
import dev.flinkpravega.local.Waits;
import dev.flinkpravega.sink.writeahead.CommitLedger;
import dev.flinkpravega.sql.SqlSession;
import dev.flinkpravega.sql.maintenance.MaintenanceRecord;
import dev.flinkpravega.stored.StoredWriter;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The job of sys.maintain. Each test waits for its real intervals, so each covers much. */
@Tag("extended")
class MaintenanceTest {
  private static final String KEYED = " (k INT PRIMARY KEY NOT ENFORCED, v INT)";
  private static final String BRIEF = "'history.retention' = '0 s'";

  @RegisterExtension final GatewaySession gateway = new GatewaySession();

  @Test
  void looksAfterEachTableAsFarAsThatChangesNoAnswer() throws Exception {
    gateway.run(
        "CREATE TABLE bad" + KEYED + " WITH (" + BRIEF + ")",
        "CREATE TABLE exempt" + KEYED + " WITH ('maintenance.enabled' = 'False', " + BRIEF + ")",
        "CREATE TABLE audited" + KEYED + " WITH (" + BRIEF + ")",
        "CREATE TABLE audit (k INT, v INT) WITH ('scan.streams' = 'audited')",
        "CREATE TABLE shared" + KEYED + " WITH (" + BRIEF + ")",
        "CREATE TABLE patient" + KEYED + " WITH ('scan.streams' = 'shared')",
        "CREATE TABLE alive" + KEYED + " WITH (" + BRIEF + ")",
        "CREATE TABLE sums"
            + KEYED
            + " WITH ('merge-engine' = 'aggregation', 'fields.v.aggregate-function' = 'sum')",
        "CREATE TABLE missing (k INT) WITH ('scan.streams' = 'nowhere')",
        "CREATE TABLE outbox (k INT) WITH ('sink.stream' = 'outbox')");
    for (String stream : List.of("bad", "exempt", "audited", "shared", "sums", "outbox")) {
      write(stream, 0, 100, 10);
    }
    write("alive", 0, 100, 90);
    gateway.pravega().write("bad", "rubbish");
    maintain();

    // Tables that the job has to find.
    gateway.pravega().createStream("log", 1);
    write("log", 0, 100, 100);
    gateway.run(
        "CREATE TABLE log (k INT, v INT) WITH ('scan.index.columns' = 'k')",
        "CREATE TABLE hot" + KEYED + " WITH ('stream.segments' = '2', " + BRIEF + ")");
    // A look in the middle of a write may leave up to 256 KiB of the 1 MB.
    write("hot", 0, 40_000, 10);
    awaitSize("hot", 270_000);
    gateway.pravega().scale("hot", 3);
    write("hot", 40_000, 40_000, 10);
    awaitSize("hot", 270_000);
    assertThat(gateway.direct().rows("SELECT COUNT(*), MIN(v) FROM hot"))
        .containsExactly("+I[10, 79990]");

    assertThat(health("unindexed_bytes", "table_name = 'log'")).containsExactly("+I[0]");
    assertThat(health("table_name, maintenance_error", "maintenance_error IS NOT NULL"))
        .satisfiesExactlyInAnyOrder(
            row -> assertThat(row).contains("[bad, Could not compact the table. Could not decode"),
            row -> assertThat(row).contains("[audit, ", "audit' reads the same stream"),
            row -> assertThat(row).contains("[audited, ", "audit' reads the same stream"),
            row -> assertThat(row).contains("[missing, ", "nowhere"));
    for (String untouched : List.of("exempt", "audited", "alive")) {
      assertThat(gateway.pravega().readAll(untouched)).as(untouched).hasSize(100);
    }
    assertThat(gateway.direct().rows("SELECT snapshot_id FROM `exempt$snapshots`")).isEmpty();
    assertThat(gateway.pravega().readAll("shared")).as("the longer retention holds").hasSize(110);

    assertThat(gateway.pravega().readAll("sums")).hasSize(110);
    assertThat(gateway.direct().rows("SELECT COUNT(*), SUM(v) FROM sums"))
        .containsExactly("+I[10, 4950]");

    // The ways out that the errors name.
    gateway.run(
        "ALTER TABLE bad SET ('scan.on-decode-error' = 'skip')",
        "DROP TABLE audit",
        "DROP TABLE missing");
    awaitEvents("bad", 10);
    awaitEvents("audited", 10);
    Waits.until(
        "no error is left", () -> health("table_name", "maintenance_error IS NOT NULL").isEmpty());
  }

  @Test
  void timesAroundAnotherProgramsWriteCanBeRead() throws Exception {
    gateway.run("CREATE TABLE t (k INT, v INT)");
    write("t", 0, 1, 1);
    String job = maintain();
    String snapshots = "SELECT operation, job_id FROM `t$snapshots`";
    gateway.awaitRows(snapshots, "+I[EXTERNAL, " + job + "]");
    Instant before = Instant.now();
    write("t", 1, 1, 1);
    Waits.until("a second snapshot", () -> gateway.direct().rows(snapshots).size() == 2);

    assertThat(valuesAt(before)).containsExactly("+I[0]");
    assertThat(valuesAt(Instant.now())).containsExactlyInAnyOrder("+I[0]", "+I[1]");
  }

  @Test
  @Tag("every-flink")
  void oneJobRunsUntilItIsStoppedOrItsDatabaseDropped() throws Exception {
    gateway.run("CREATE TABLE t" + KEYED);
    String first = maintain();
    assertThat(maintain()).isEqualTo(first);

    gateway.run("STOP JOB '" + first + "'");
    SqlSession.cluster().requestJobResult(JobID.fromHexString(first)).get();
    String second = maintain();
    assertThat(second).isNotEqualTo(first);

    gateway.run("USE CATALOG default_catalog", "DROP DATABASE p.`" + gateway.scope() + "` CASCADE");
    SqlSession.job(JobID.fromHexString(second)).awaitEnd();
    assertThat(gateway.failure("CALL p.sys.maintain('" + gateway.scope() + "')"))
        .contains("does not exist");
  }

  @Test
  void callsAtOnceAfterAKilledJobLeaveOneJobWhichPrunesWhatThatLeft() throws Exception {
    gateway.run("CREATE TABLE t (k INT, v INT)");
    gateway.direct().sql().streaming().checkpointing();
    gateway.direct().run("INSERT INTO t VALUES (1, 1)");
    gateway.direct().sql().batch();
    try (PravegaConnection connection =
            PravegaConnection.open(
                ConnectionSettings.of(gateway.pravega().controllerUri().toString()));
        EntryTable record = table(connection, MaintenanceRecord.TABLE);
        EntryTable ledger = table(connection, CommitLedger.TABLE);
        ReaderRecords readers = new ReaderRecords(connection)) {
      record.insert("job", new StoredWriter(1).putString("killed").putLong(0).finish());
      StreamName stream = StreamName.of(gateway.scope(), "t");
      readers.save(
          new ReaderRecord(
              "old", "old", "op", stream, 0, null, null, Instant.now().minus(Duration.ofDays(1))));
      readers.save(new ReaderRecord("new", "new", "op", stream, 0, null, null, Instant.now()));
      int entries = ledger.list().size();

      FutureTask<String> other = new FutureTask<>(this::maintain);
      new Thread(other).start();
      String job = maintain();

      assertThat(other.get()).isEqualTo(job).isNotEqualTo("killed");
      Waits.until("the old reader is pruned", () -> readers.list(gateway.scope()).size() == 1);
      assertThat(readers.list(gateway.scope()).get(0).jobId).isEqualTo("new");
      assertThat(ledger.list()).as("what a savepoint may need").isNotEmpty().hasSize(entries);
      for (JobID started : gateway.jobs("Maintain " + gateway.scope())) {
        if (!started.toString().equals(job)) {
          SqlSession.cluster().requestJobResult(started).get();
        }
      }
      SqlSession.job(JobID.fromHexString(job)).awaitRunning();
    }
  }

  @Test
  @Tag("every-flink")
  void tableApiProgramStartsTheJobOnItsCluster() throws Exception {
    URI cluster = SqlSession.cluster().getRestAddress().get();
    TableEnvironment program =
        TableEnvironment.create(
            Configuration.fromMap(
                Map.of(
                    "execution.target",
                    "remote",
                    "rest.address",
                    cluster.getHost(),
                    "rest.port",
                    "" + cluster.getPort())));
    program.executeSql(
        "CREATE CATALOG p WITH ('type' = 'pravega', 'controller-uri' = '"
            + gateway.pravega().controllerUri()
            + "')");

    Row job = program.executeSql("CALL p.sys.maintain('" + gateway.scope() + "')").collect().next();
    program.getCatalog("p").orElseThrow().close();

    assertThat(gateway.jobs("Maintain " + gateway.scope()))
        .containsExactly(JobID.fromHexString(job.getFieldAs(0)));
  }

  private EntryTable table(PravegaConnection connection, String name) {
    return EntryTable.create(connection, StreamName.of(gateway.scope(), name));
  }

  private String maintain() throws Exception {
    String row = gateway.rows("CALL sys.maintain(`database` => ' " + gateway.scope() + "')").get(0);
    return row.substring("+I[".length(), row.length() - 1);
  }

  private List<String> health(String columns, String condition) {
    return gateway
        .direct()
        .rows(
            String.format(
                "SELECT %s FROM sys.`tables` WHERE database_name = '%s' AND %s",
                columns, gateway.scope(), condition));
  }

  private List<String> valuesAt(Instant time) {
    String text =
        DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss.SSS").format(time.atZone(ZoneOffset.UTC));
    return gateway.direct().rows("SELECT v FROM t FOR SYSTEM_TIME AS OF TIMESTAMP '" + text + "'");
  }

  private void awaitEvents(String stream, int count) {
    awaitSize(stream, 30L * count);
    assertThat(gateway.pravega().readAll(stream)).hasSize(count);
  }

  private void awaitSize(String stream, long bytes) {
    Waits.until(
        "'" + stream + "' is compacted and expired",
        () -> gateway.pravega().retainedBytes(stream) < bytes);
  }

  private void write(String stream, int first, int count, int keys) {
    gateway
        .pravega()
        .write(
            stream,
            count,
            i -> "" + i % keys,
            i -> "{\"k\":" + i % keys + ",\"v\":" + (first + i) + "}");
  }
}
