package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.CompactionClaim;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.local.Waits;
import dev.flinkpravega.sql.JobMetrics;
import dev.flinkpravega.sql.SqlSession;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeSet;
import java.util.concurrent.FutureTask;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Isolated;

/** Compaction and indexing of tables that are large enough for a job. */
@Tag("extended")
@Isolated
class ProcedureJobsTest {
  private static final int EVENTS = 12_000;
  private static final int KEYS = 3000;
  private static final String PADDING = "x".repeat(400);
  private static final Pattern EVENT =
      Pattern.compile("\\{\"k\":(\\d+),\"v\":(\\d+),\"pad\":\"x+\",\"__deleted\":(\\w+)}");

  @RegisterExtension final GatewaySession gateway = new GatewaySession();
  private final Map<Integer, Integer> model = new HashMap<>();
  private final Random random = new Random(1);
  private int version;

  @BeforeEach
  void createTable() throws Exception {
    gateway.run(
        "CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, v INT, pad STRING)"
            + " WITH ('stream.segments' = '4', 'scan.index.columns' = 'k')");
  }

  @Test
  @Tag("every-flink")
  void eachSubtaskTakesSomeSegmentsWhateverTheSessionHasSetForQueries() throws Exception {
    change(EVENTS);
    long size = gateway.pravega().retainedBytes("t");
    gateway.set("execution.state-recovery.path", "file:///no/such/savepoint");
    gateway.set("pipeline.name", "a query");

    assertThat(gateway.rows("CALL sys.index_table('$/t')"))
        .singleElement()
        .asString()
        .endsWith(", " + EVENTS + ", " + size + "]");
    gateway.run("CALL sys.compact_table('$/t')", "CALL sys.expire_history('$/t', '0 s')");

    assertThat(bytesRead("Index $.t")).hasSize(2).allMatch(bytes -> bytes > size / 3);
    assertThat(bytesRead("Compact $.t")).hasSize(2).allMatch(bytes -> bytes > size / 3);
    assertThat(gateway.pravega().readAll("t")).hasSize(model.size());
    assertThat(fold()).isEqualTo(model);
    assertThat(
            gateway
                .direct()
                .rows("SELECT DISTINCT job_id FROM `t$snapshots` WHERE operation = 'COMPACT'"))
        .containsExactly("+I[" + gateway.jobs("Compact $.t").get(0) + "]");
  }

  @Test
  void subtasksRaceAWriterThatScalesTheStream() throws Exception {
    change(EVENTS);
    FutureTask<List<String>> compaction =
        new FutureTask<>(() -> gateway.rows("CALL sys.compact_table('$/t')"));
    new Thread(compaction).start();
    boolean scaled = false;
    while (!compaction.isDone()) {
      change(5);
      if (!scaled && hasBegun("Compact $.t")) {
        gateway.pravega().scale("t", 3);
        scaled = true;
      }
    }
    compaction.get();
    gateway.run("CALL sys.expire_history('$/t', '0 s')");

    assertThat(fold()).isEqualTo(model);
    assertThat(gateway.pravega().readAll("t").size()).isLessThan(version - EVENTS + KEYS);
  }

  @Test
  void keyThatAnotherProgramWroteToSeveralSegmentsKeepsItsRow() throws Exception {
    gateway.pravega().write("t", EVENTS, i -> "any" + i, i -> event(i % KEYS, i, i % 7 == 0));
    List<String> before = gateway.direct().rows("SELECT k, v FROM t");

    gateway.run("CALL sys.compact_table('$/t')", "CALL sys.expire_history('$/t', '0 s')");

    assertThat(gateway.pravega().readAll("t")).hasSameSizeAs(before);
    assertThat(new TreeSet<>(gateway.direct().rows("SELECT k, v FROM t")))
        .isEqualTo(new TreeSet<>(before));
  }

  @Test
  void refusalOfOneSubtaskIsTheStatementsAndComesBeforeAnyCopy() throws Exception {
    change(EVENTS);
    gateway.pravega().write("t", "rubbish");

    assertThat(gateway.failure("CALL sys.compact_table('$/t')"))
        .contains("Could not decode", "scan.on-decode-error");
    assertThat(gateway.pravega().readAll("t")).hasSize(EVENTS + 1);
  }

  @Test
  void cancellingTheStatementEndsItsJobAndLeavesNothing() throws Exception {
    change(EVENTS);
    try (PravegaConnection connection =
            PravegaConnection.open(
                ConnectionSettings.of(gateway.pravega().controllerUri().toString()));
        History history = new History(connection, StreamName.of(gateway.scope(), "t"));
        CompactionClaim other = new CompactionClaim(history, history.state(true), null)) {
      // The job gets as far as its first copy.
      other.enter().join();
      try (AutoCloseable statement = gateway.begin("CALL sys.compact_table('$/t')")) {
        long size = gateway.pravega().retainedBytes("t");
        Waits.until(
            "the metrics show progress",
            () ->
                hasBegun("Compact $.t")
                    && bytesRead("Compact $.t").stream().mapToLong(bytes -> bytes).sum() > size);
      }
      JobID job = gateway.jobs("Compact $.t").get(0);
      SqlSession.cluster().requestJobResult(job).get();
      assertThat(SqlSession.cluster().getJobStatus(job).get()).isEqualTo(JobStatus.CANCELED);
      other.leave(0, 0, false).join();
    }

    Waits.until(
        "its threads have ended",
        () ->
            Thread.getAllStackTraces().keySet().stream()
                .noneMatch(thread -> thread.getName().matches("pravega-(work|task)-.*")));
    assertThat(gateway.pravega().readAll("t")).hasSize(EVENTS);
  }

  private boolean hasBegun(String name) throws Exception {
    return gateway.jobs(name).stream().anyMatch(job -> JobMetrics.names(job).contains("numBytesIn"))
        && bytesRead(name).stream().anyMatch(bytes -> bytes > 0);
  }

  private List<Long> bytesRead(String name) throws Exception {
    return JobMetrics.counts(gateway.jobs(name).get(0), "numBytesIn");
  }

  private void change(int count) {
    List<String> events = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      int key = random.nextInt(KEYS);
      boolean deleted = random.nextInt(5) == 0;
      events.add(event(key, ++version, deleted));
      model.compute(key, (same, old) -> deleted ? null : version);
    }
    gateway
        .pravega()
        .write("t", events, event -> event.substring("{\"k\":".length(), event.indexOf(',')));
  }

  private static String event(int key, int value, boolean deleted) {
    return String.format(
        "{\"k\":%d,\"v\":%d,\"pad\":\"%s\",\"__deleted\":%s}", key, value, PADDING, deleted);
  }

  /** Also checks that no key ever goes back to an older row. */
  private Map<Integer, Integer> fold() {
    Map<Integer, Integer> rows = new HashMap<>();
    Map<Integer, Integer> newest = new HashMap<>();
    for (String text : gateway.pravega().readAll("t")) {
      Matcher event = EVENT.matcher(text);
      assertThat(event.matches()).as(text).isTrue();
      int key = Integer.parseInt(event.group(1));
      int value = Integer.parseInt(event.group(2));
      assertThat(newest.merge(key, value, Math::max)).as(text).isEqualTo(value);
      rows.compute(key, (same, old) -> event.group(3).equals("true") ? null : value);
    }
    return rows;
  }
}
