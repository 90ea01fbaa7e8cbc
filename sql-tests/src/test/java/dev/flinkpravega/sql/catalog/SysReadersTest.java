package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.readers.ReaderRecord;
import dev.flinkpravega.client.readers.ReaderRecords;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.sql.RunningJob;
import io.pravega.client.admin.ReaderGroupManager;
import io.pravega.client.stream.ReaderGroupConfig;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** {@code sys.readers}. An event such as {@code {"n":1}} takes 15 bytes with its header. */
@Tag("extended")
class SysReadersTest {
  @RegisterExtension final CatalogSession session = new CatalogSession();

  private PravegaConnection connection;
  private ReaderRecords records;

  @BeforeEach
  void connect() {
    connection =
        PravegaConnection.open(ConnectionSettings.of(session.pravega().controllerUri().toString()));
    records = new ReaderRecords(connection);
  }

  @AfterEach
  void disconnect() {
    records.close();
    connection.close();
  }

  @Test
  @Tag("every-flink")
  void jobsShowWithTheirLagUnderBothAssignmentsUntilTheyEnd() throws Exception {
    session.sql().streaming().checkpointing();
    session.run(
        "CREATE TABLE s (n INT) WITH ('stream.segments' = '2')",
        "CREATE TABLE sink (n INT) WITH ('connector' = 'blackhole')");
    write("s", 3);
    RunningJob grouped = start("grouped", "s");
    RunningJob plain = start("plain", "s /*+ OPTIONS('scan.assignment' = 'segments') */");
    // It has no checkpoint yet, so it is at its start.
    session
        .sql()
        .set("execution.checkpointing.interval", "1 h")
        .set("execution.checkpointing.min-pause", "1 h");
    RunningJob stalled = start("stalled", "s /*+ OPTIONS('scan.assignment' = 'segments') */");
    session.sql().batch();

    String[] expected = {
      "+I[s, " + grouped.id() + ", grouped, null, 0]",
      "+I[s, " + plain.id() + ", plain, null, 0]",
      "+I[s, " + stalled.id() + ", stalled, null, 45]"
    };
    grouped.awaitThat("all have written", () -> stored().size() == 3);
    await()
        .atMost(Duration.ofSeconds(40))
        .pollInSameThread()
        .untilAsserted(() -> assertThat(readers()).containsExactlyInAnyOrder(expected));
    assertThat(session.rows("CALL sys.reader_groups('" + session.scope() + "')"))
        .singleElement()
        .asString()
        .endsWith(grouped.id() + ", grouped]");
    assertThat(session.rows("CALL sys.bookmarks('$/s')")).isEmpty();
    assertThat(ReaderRecords.prune(connection, session.scope(), Duration.ofMinutes(10))).isZero();

    grouped.cancel();
    stalled.stopWithSavepoint();
    session.pravega().seal("s");
    plain.awaitEnd();
    await().atMost(Duration.ofSeconds(10)).until(() -> stored().isEmpty());
    session.run("USE CATALOG memory", "DROP DATABASE p.`" + session.scope() + "` CASCADE");
  }

  @Test
  void lagAddsUpOverStreamsAndIsUnknownWhereEventsAreGone() throws Exception {
    session.run(
        "CREATE TABLE a (n INT)",
        "CREATE TABLE b (n INT)",
        "CREATE TABLE pair (n INT) WITH ('scan.streams' = 'a;b')",
        "CALL sys.create_bookmark('$/a', 'mark')");
    Instant now = Instant.now();
    save("job", "first", "a", null, now);
    save("job", "first", "b", null, now);
    save("job", "of an earlier run", "b", null, now.minusSeconds(300));
    write("a", 1);
    save("job", "second", "a", null, now);
    write("b", 1);
    save("job", "first", "b", null, now);
    write("a", 1);
    write("b", 1);

    assertThat(readers())
        .containsExactlyInAnyOrder(
            "+I[a, job, name, null, 30]",
            "+I[b, job, name, null, 15]",
            "+I[pair, job, name, null, 45]",
            "+I[a, null, null, mark, 30]",
            "+I[pair, null, null, mark, 30]");
    session.run("CALL sys.truncate_stream('$/b', 'latest')");
    assertThat(readers())
        .contains(
            "+I[a, job, name, null, 30]",
            "+I[b, job, name, null, null]",
            "+I[pair, job, name, null, null]");

    session.run("DROP TABLE pair", "DROP TABLE b");
    assertThat(stored()).extracting(record -> record.stream.name()).containsOnly("a");
    records.save(new ReaderRecord("job", "name", "first", stream("b"), 0, null, null, now));
    assertThat(stored()).as("after a running job's next write").hasSize(2);
  }

  @Test
  void killedJobShowsUntilItIsPrunedWithItsGroup() throws Exception {
    session.run("CREATE TABLE s (n INT)", "CREATE TABLE t (n INT)");
    try (ReaderGroupManager groups =
        ReaderGroupManager.withScope(session.scope(), session.pravega().controllerUri())) {
      for (String name : List.of("left", "used", "foreign")) {
        groups.createReaderGroup(
            name, ReaderGroupConfig.builder().stream(session.pravega().stream("s")).build());
      }
    }
    Instant longAgo = Instant.parse("2020-01-01T00:00:00Z");
    save("killed", "source", "s", "left", longAgo);
    save("running", "source", "s", "used", Instant.now());
    save("running", "source", "t", "used", longAgo);

    assertThat(
            session.rows(
                "SELECT seen_at FROM sys.readers WHERE job_id = 'killed' AND database_name = '"
                    + session.scope()
                    + "'"))
        .containsExactly("+I[" + longAgo + "]");
    assertThatThrownBy(() -> ReaderRecords.prune(connection, session.scope(), Duration.ZERO))
        .hasMessageContaining("may still be running");
    assertThat(ReaderRecords.prune(connection, session.scope(), Duration.ofHours(1))).isEqualTo(2);

    assertThat(stored()).extracting(record -> record.jobId).containsExactly("running");
    assertThat(session.pravega().readerGroups()).containsExactlyInAnyOrder("used", "foreign");
  }

  private RunningJob start(String name, String table) {
    return session
        .sql()
        .set("pipeline.name", name)
        .start("INSERT INTO sink SELECT n FROM " + table);
  }

  /** What a job at the stream's tail writes. */
  private void save(String job, String source, String name, String group, Instant seenAt) {
    Cut tail = Cut.parse(session.pravega().tailCut(name));
    long incarnation = new Streams(connection).incarnation(stream(name));
    records.save(
        new ReaderRecord(
            job,
            "name",
            source,
            stream(name),
            incarnation,
            tail,
            group == null ? null : stream(group),
            seenAt));
  }

  private StreamName stream(String name) {
    return StreamName.of(session.scope(), name);
  }

  private List<ReaderRecord> stored() {
    return records.list(session.scope());
  }

  private List<String> readers() {
    return session.rows(
        "SELECT table_name, job_id, job_name, bookmark, bytes_behind FROM sys.readers WHERE database_name = '"
            + session.scope()
            + "'");
  }

  private void write(String stream, int count) {
    session.pravega().write(stream, count, i -> "key" + i, i -> "{\"n\":" + i + "}");
  }
}
