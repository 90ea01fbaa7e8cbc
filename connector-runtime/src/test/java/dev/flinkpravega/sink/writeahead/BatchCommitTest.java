package dev.flinkpravega.sink.writeahead;

import static dev.flinkpravega.local.Waits.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.watermark.WriterTime;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.sink.Rows;
import dev.flinkpravega.sink.writeahead.commit.BatchCommit;
import dev.flinkpravega.sink.writeahead.commit.LogCommitter;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.PendingLogSerializer;
import dev.flinkpravega.sink.writeahead.log.WriteAheadSettings;
import dev.flinkpravega.sink.writeahead.log.WriterIdentity;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A batch job's writers and committer, run as Flink would when some of them fail. */
class BatchCommitTest {
  private static final String STREAM = "out";
  private static final int SHARE = 3000;

  private final PlainClient client = new PlainClient(LocalPravega.shared());
  private final ConnectionSettings server =
      ConnectionSettings.of(client.controllerUri().toString());
  private final StreamName stream = StreamName.of(client.scope(), STREAM);
  private final PravegaConnection connection = PravegaConnection.open(server);
  private final SinkTask.Metrics metrics = new SinkTask.Metrics();
  @TempDir Path spills;

  @BeforeEach
  void createStream() {
    client.createStream(STREAM, 2);
  }

  @AfterEach
  void close() {
    connection.close();
    client.close();
  }

  @Test
  void writersShareOneTransactionAlsoWhenTheStreamScalesBetweenThem() throws Exception {
    PendingLog first = write(0);
    client.scale(STREAM, 3);
    PendingLog second = write(1);
    assertThat(client.readAll(STREAM)).isEmpty();

    assertThat(replaysToCommit(first, second)).isZero();
    assertWhole();
  }

  @Test
  void rowsOfAWriterThatIsStillRunningElsewhereStayOut() throws Exception {
    try (BatchLogWriter zombie = start(1)) {
      for (int i = 0; i < 3; i++) {
        zombie.write(stream, "key0", new byte[1 << 20]);
      }
      until("the zombie's rows are in the transaction", () -> zombie.lastSendMillis() > 0);
      assertThat(replaysToCommit(write(0), write(1))).isOne();
    }
    assertWhole();
  }

  @Test
  void writerThatRunsAgainAfterItFinishedCountsOnce() throws Exception {
    write(1);
    assertThat(replaysToCommit(write(0), write(1))).isOne();
    assertWhole();
  }

  @Test
  void committerAndWritersThatRunAgainAfterTheCommitAddNothing() throws Exception {
    PendingLog first = write(0);
    PendingLog second = write(1);
    replaysToCommit(first, second);
    assertThat(replaysToCommit(first, second)).isZero();
    assertThat(replaysToCommit(first, write(1))).isZero();
    assertThat(replaysToCommit(write(0), write(1))).isZero();
    assertWhole();
  }

  @Test
  void partOfAJobIsNeverCommitted() throws Exception {
    PendingLog first = write(0);
    assertThatThrownBy(() -> replaysToCommit(first)).hasMessageContaining("1 writers out of 2");
    assertThat(client.readAll(STREAM)).isEmpty();
  }

  @Test
  void committerThatGetsNoAnswerSaysThatTheRowsMayBeThere() throws Exception {
    PendingLog first = write(0);
    PendingLog second = write(1);
    replaysToCommit(first, second);
    try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      ConnectionSettings away =
          ConnectionSettings.of("tcp://127.0.0.1:" + silent.getLocalPort())
              .withTimeout(Duration.ofSeconds(1));
      assertThatThrownBy(() -> replaysToCommit(away, first, second))
          .hasMessageStartingWith("Cannot tell whether the statement was committed")
          .hasMessageContaining("no answer from Pravega");
    }
    assertWhole();
  }

  private void assertWhole() {
    Rows.assertExactlyOnce(client.readAll(STREAM), 2 * SHARE);
    assertThat(spills).isEmptyDirectory();
  }

  /** Each writer has keys of its own. */
  private PendingLog write(int subtask) throws Exception {
    try (BatchLogWriter writer = start(subtask)) {
      for (int number = 0; number < 2 * SHARE; number++) {
        String row = Rows.row(number);
        if (Rows.keyOf(row).length() % 2 == subtask) {
          writer.write(stream, Rows.keyOf(row), row.getBytes(UTF_8));
        }
      }
      PendingLogSerializer serializer = new PendingLogSerializer();
      PendingLog log = writer.prepare(WriterTime.NONE, true).get(0);
      return serializer.deserialize(serializer.getVersion(), serializer.serialize(log));
    }
  }

  private BatchLogWriter start(int subtask) {
    return new BatchLogWriter(
        connection,
        stream,
        null,
        false,
        new WriterIdentity("job", subtask, 2, 0),
        settings(),
        null,
        failure -> {});
  }

  private long replaysToCommit(PendingLog... logs) throws Exception {
    return replaysToCommit(server, logs);
  }

  private long replaysToCommit(ConnectionSettings at, PendingLog... logs) throws Exception {
    try (LogCommitter committer =
        new LogCommitter(
            BatchCommit.toOneStream(), at, null, settings().lease, SinkTask.JOB, metrics)) {
      committer.commit(SinkTask.requests(List.of(logs)));
    }
    return (Long) metrics.values.get("replays").getValue();
  }

  /** One writer's share fits the buffer, and the other's spills. */
  private WriteAheadSettings settings() {
    return new WriteAheadSettings(
        64 << 10,
        new org.apache.flink.core.fs.Path(spills.toUri()),
        Duration.ofMinutes(2),
        false,
        false);
  }
}
