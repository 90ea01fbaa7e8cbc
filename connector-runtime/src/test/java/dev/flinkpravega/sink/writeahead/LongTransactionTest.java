package dev.flinkpravega.sink.writeahead;

import static dev.flinkpravega.local.Waits.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.internals.ErrorText;
import dev.flinkpravega.client.watermark.WriterTime;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.client.write.Transactions;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.sink.Rows;
import dev.flinkpravega.sink.writeahead.commit.BatchCommit;
import dev.flinkpravega.sink.writeahead.commit.LogCommitter;
import dev.flinkpravega.sink.writeahead.commit.StreamTarget;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.WriteAheadSettings;
import dev.flinkpravega.sink.writeahead.log.WriterIdentity;
import io.pravega.client.stream.Transaction.PingStatus;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.metrics.SimpleCounter;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Pravega ends a transaction after 1,000 leases, and at the latest after the server's bound. */
@Tag("extended")
class LongTransactionTest {
  private static final String LONGEST_LEASE = "controller.transaction.lease.count.max";

  private PlainClient client;
  private PravegaConnection connection;
  private StreamName stream;

  /** A server grants a lease only if the transaction may live until its end. */
  @Test
  void batchJobAndReplayMayTakeADay() throws Exception {
    Duration lease = Duration.ofSeconds(30);
    with(
        LocalPravega.builder().property(LONGEST_LEASE, "86400000"),
        () -> {
          try (Transactions usual = new Transactions(connection, stream, lease);
              StreamTarget target = target(lease);
              BatchLogWriter writer = writer(0, lease)) {
            UUID brief = usual.begin().get().id();
            assertThat(renew(brief, 8)).isEqualTo(PingStatus.OPEN);
            assertThatThrownBy(() -> renew(brief, 9)).matches(ErrorText.TRANSACTION_TOO_OLD::isIn);

            PendingLog log = finish(write(writer, 0, 10));
            assertThat(renew(log.transaction, 23)).isEqualTo(PingStatus.OPEN);
            assertThat(renew(target.replay(log), 23)).isEqualTo(PingStatus.OPEN);
          }
        });
  }

  /** This server renews no lease, as if a day had passed. Nor does it allow a long first one. */
  @Test
  void pastTheServersBoundABatchJobIsReplayedAndAReplayIsRefused() throws Exception {
    Duration lease = Duration.ofSeconds(10);
    with(
        LocalPravega.builder()
            .property("controller.transaction.execution.timeBound.days", "0")
            .property(LONGEST_LEASE, "20000"),
        () -> {
          SinkTask.Metrics metrics = new SinkTask.Metrics();
          try (StreamTarget target = target(lease);
              BatchLogWriter early = writer(0, lease);
              LogCommitter committer =
                  new LogCommitter(
                      BatchCommit.toOneStream(),
                      connection.settings(),
                      null,
                      lease,
                      SinkTask.JOB,
                      metrics)) {
            PendingLog first = finish(write(early, 0, 100));

            Transactions.Open replay = target.beginReplay(first);
            assertThatThrownBy(() -> target.fill(replay, LongTransactionTest::emptyBatch))
                .isInstanceOf(UnrecoverableException.class)
                .hasMessageContaining("'controller.transaction.execution.timeBound.days'");

            until(
                "the job's transaction has ended",
                () -> target.status(first.transaction) == Transactions.Status.ABORTED);
            try (BatchLogWriter late = writer(1, lease)) {
              committer.commit(SinkTask.requests(List.of(first, finish(write(late, 100, 200)))));
            }
          }
          assertThat(metrics.values.get("replays").getValue()).isEqualTo(1L);
          Rows.assertExactlyOnce(client.readAll("out"), 200);
        });
  }

  /** Stands for a log without end, and takes little memory. */
  private static EventBatch emptyBatch() {
    LockSupport.parkNanos(1_000_000);
    return new EventBatch(0);
  }

  private void with(LocalPravega.Builder server, Steps steps) throws Exception {
    try (LocalPravega pravega = server.start();
        PlainClient plain = new PlainClient(pravega);
        PravegaConnection ours =
            PravegaConnection.open(ConnectionSettings.of(pravega.controllerUri().toString()))) {
      client = plain;
      connection = ours;
      stream = StreamName.of(client.scope(), "out");
      client.createStream("out", 2);
      steps.run();
    }
  }

  private PingStatus renew(UUID transaction, int hours) {
    return client
        .controller()
        .pingTransaction(client.stream("out"), transaction, Duration.ofHours(hours).toMillis())
        .join();
  }

  private StreamTarget target(Duration lease) {
    return new StreamTarget(connection, stream, lease, new SimpleCounter());
  }

  private BatchLogWriter writer(int subtask, Duration lease) {
    WriterIdentity identity = new WriterIdentity("job", subtask, 2, 0);
    return new BatchLogWriter(
        connection, stream, null, false, identity, settings(lease), null, failure -> {});
  }

  private BatchLogWriter write(BatchLogWriter writer, int from, int to) throws Exception {
    for (int number = from; number < to; number++) {
      String row = Rows.row(number);
      writer.write(stream, Rows.keyOf(row), row.getBytes(UTF_8));
    }
    return writer;
  }

  private static PendingLog finish(BatchLogWriter writer) throws Exception {
    return writer.prepare(WriterTime.NONE, true).get(0);
  }

  private static WriteAheadSettings settings(Duration lease) {
    return new WriteAheadSettings(1 << 20, null, lease, false, false);
  }

  private interface Steps {
    void run() throws Exception;
  }
}
