package dev.flinkpravega.sink;

import static dev.flinkpravega.local.Waits.until;
import static dev.flinkpravega.sink.SinkJobs.STREAM;
import static dev.flinkpravega.sink.SinkJobs.cancel;
import static dev.flinkpravega.sink.SinkJobs.environment;
import static dev.flinkpravega.sink.SinkJobs.savepoint;
import static dev.flinkpravega.sink.SinkJobs.sink;
import static dev.flinkpravega.sink.SinkJobs.start;
import static dev.flinkpravega.sink.SinkJobs.withRareCheckpoints;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.client.write.HiddenStream;
import dev.flinkpravega.client.write.Transactions;
import dev.flinkpravega.local.FaultProxy;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import io.pravega.client.stream.Transaction;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.FutureTask;
import java.util.stream.Collectors;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.Metric;
import org.apache.flink.runtime.testutils.InMemoryReporter;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("extended")
class SinkOutageTest {
  private static final Duration LEASE = Duration.ofSeconds(2);

  private static final InMemoryReporter REPORTER = InMemoryReporter.create();

  @RegisterExtension
  static final MiniClusterExtension FLINK =
      SinkJobs.cluster(REPORTER.addToConfiguration(new Configuration()));

  private static LocalPravega pravega;

  private final PlainClient client = new PlainClient(pravega);
  private final FaultProxy proxy = pravega.proxy();
  private final Feed feed = new Feed();

  @BeforeAll
  static void startServer() {
    pravega =
        LocalPravega.builder()
            .behindProxy()
            .property("controller.transaction.lease.count.min", "1000")
            .start();
  }

  @AfterAll
  static void stopServer() {
    pravega.close();
  }

  @BeforeEach
  void createStream() {
    client.createStream(STREAM, 2);
  }

  @AfterEach
  void heal() {
    proxy.heal();
    client.close();
  }

  @Test
  void spillIntoPravegaGoesOnAfterABrokenSocket() throws Exception {
    ConnectionSettings server = ConnectionSettings.of(client.controllerUri().toString());
    try (PravegaConnection connection = PravegaConnection.open(server)) {
      HiddenStream spill = new HiddenStream(connection, client.scope(), "spill");
      try (HiddenStream.Writer writer = spill.create()) {
        writer.write(1);
        writer.flush();
        proxy.cut();
        proxy.heal();
        writer.write(2);
        writer.flush();

        try (InputStream written = spill.read(0, writer.position())) {
          assertThat(written.readAllBytes()).containsExactly(1, 2);
        }
      }
    }
  }

  @Test
  void leaseIsRenewedWhileTheJobLivesAndAnExpiredTransactionIsReplayedFromTheLog(
      @TempDir Path directory) throws Exception {
    PravegaSinkBuilder<String> sink = sink(client, Semantic.EXACTLY_ONCE).transactionLease(LEASE);
    UUID earlier = begin(LEASE);
    UUID ours = new UUID(earlier.getMostSignificantBits(), earlier.getLeastSignificantBits() + 1);
    feed.release(500);
    JobClient job = start(withRareCheckpoints(1, null), feed, sink);
    until("the rows have left the source", () -> feed.position() == 500);
    String savepoint = savepoint(job, directory);
    UUID later = begin(LEASE);
    until("a younger transaction expires", () -> status(later) == Transaction.Status.ABORTED);
    assertThat(status(ours)).isEqualTo(Transaction.Status.OPEN);

    cancel(job);
    until("ours expires", () -> status(ours) == Transaction.Status.ABORTED);
    assertThat(client.readAll(STREAM)).isEmpty();
    feed.release(600);
    feed.end();
    start(environment(2, savepoint).enableCheckpointing(100), feed, sink)
        .getJobExecutionResult()
        .get();

    Rows.assertExactlyOnce(client.readAll(STREAM), 600);
  }

  /** The writer asks a segment what it has, so even at-least-once repeats nothing here. */
  @Test
  void lostRepliesAndASealMeanwhileRepeatNoRow() throws Exception {
    feed.release(100);
    JobClient job = start(environment(1, null), feed, sink(client, Semantic.AT_LEAST_ONCE));
    until("the first rows are stored", () -> client.readAll(STREAM).size() == 100);
    for (int round = 1; round <= 2; round++) {
      int stored = round * 100;
      proxy.dropReplies();
      feed.release(stored + 100);
      until("rows are stored unknown to the writer", () -> client.readAll(STREAM).size() > stored);
      until("the reply is lost", () -> proxy.disturbances() > 0);
      if (round == 2) {
        client.scale(STREAM, 3);
      }
      proxy.heal();
      until("the writer has caught up", () -> client.readAll(STREAM).size() >= stored + 100);
    }
    feed.end();
    job.getJobExecutionResult().get();

    assertThat(feed.starts()).isEqualTo(1);
    Rows.assertExactlyOnce(client.readAll(STREAM), 300);
  }

  @Tag("slow")
  @Test
  void exactlyOnceHoldsThroughLostRepliesAndOutagesLongerThanLeaseAndTimeout() throws Exception {
    ConnectionSettings impatient =
        ConnectionSettings.of(client.controllerUri().toString()).withTimeout(LEASE);
    PravegaSinkBuilder<String> sink =
        sink(client, Semantic.EXACTLY_ONCE).transactionLease(LEASE).connection(impatient);
    // A first start that times out is final, so let it find the ledger made and the classes loaded.
    Feed nothing = new Feed();
    nothing.end();
    start(
            environment(1, null).enableCheckpointing(50),
            nothing,
            sink(client, Semantic.EXACTLY_ONCE))
        .getJobExecutionResult()
        .get();
    JobClient job = start(environment(2, null).enableCheckpointing(50), feed, sink);
    int rows = 0;
    for (Runnable fault : new Runnable[] {proxy::dropReplies, proxy::cut, proxy::stall}) {
      int before = rows;
      feed.release(rows += 1000);
      until("rows are committed", () -> client.readAll(STREAM).size() > before);
      feed.release(rows += 1000);
      int starts = feed.starts();
      fault.run();
      feed.release(rows += 1000);
      until("the job gives up and restarts", () -> feed.starts() > starts);
      proxy.heal();
    }
    feed.end();
    job.getJobExecutionResult().get();

    Rows.assertExactlyOnce(client.readAll(STREAM), rows);
  }

  @Test
  void bestEffortCountsTheRowsThatItLoses() throws Exception {
    feed.release(1);
    JobClient job = start(environment(1, null), feed, sink(client, Semantic.BEST_EFFORT));
    Gauge<?> unconfirmed = (Gauge<?>) awaitMetric(job, "pravega.unconfirmedRecords$");
    Counter errors = (Counter) awaitMetric(job, "Writer.0.numRecordsOutErrors$");
    until(
        "a row is stored",
        () -> client.readAll(STREAM).size() == 1 && unconfirmed.getValue().equals(0L));
    proxy.cut();
    feed.release(51);
    until("the gauge shows the rows at risk", () -> unconfirmed.getValue().equals(50L));

    cancel(job);

    assertThat(errors.getCount()).isEqualTo(50);
  }

  private static Metric awaitMetric(JobClient job, String name) {
    until(name, () -> REPORTER.findMetric(job.getJobID(), name).isPresent());
    return REPORTER.findMetric(job.getJobID(), name).orElseThrow();
  }

  /** Were cancelling to wait for Pravega, it would take the hour of the connection's timeout. */
  @ParameterizedTest
  @EnumSource
  void cancellingEndsAWriteThatIsBlockedAndLeavesNoThread(Semantic semantic, @TempDir Path spills)
      throws Exception {
    Set<Thread> others = connectorThreads();
    PravegaSinkBuilder<String> sink =
        sink(client, semantic)
            .connection(
                ConnectionSettings.of(client.controllerUri().toString())
                    .withTimeout(Duration.ofHours(1)))
            .serializer(row -> new byte[256 << 10])
            .spillDirectory(spills.toString());
    feed.release(1);
    JobClient job = start(environment(1, null).enableCheckpointing(100), feed, sink);
    until("a row is stored", () -> !client.readAllBytes(STREAM).isEmpty());
    proxy.stall();
    feed.release(Long.MAX_VALUE);
    until("the sink is held up", () -> proxy.disturbances() > 0 && feed.position() > 100);

    cancel(job);

    until("the sink's threads have ended", () -> others.containsAll(connectorThreads()));
  }

  private static Set<Thread> connectorThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().matches("pravega-(writer|client|call)-\\d+"))
        .collect(Collectors.toSet());
  }

  /**
   * A replay runs on the task's own thread, and Flink cancels that with nothing but an interrupt.
   */
  @Test
  void interruptEndsABlockedWriteToATransaction() throws Exception {
    ConnectionSettings patient =
        ConnectionSettings.of(client.controllerUri().toString()).withTimeout(Duration.ofHours(1));
    try (PravegaConnection connection = PravegaConnection.open(patient);
        Transactions transactions =
            new Transactions(
                connection, StreamName.of(client.scope(), STREAM), Duration.ofMinutes(5))) {
      Transactions.Open transaction = transactions.begin().get();
      EventBatch batch = new EventBatch(0);
      batch.add(0, new byte[EventBatch.MAX_EVENT_BYTES]);
      transactions.append(transaction, List.of(batch));
      proxy.stall();
      FutureTask<Boolean> write =
          new FutureTask<>(
              () -> {
                transactions.append(transaction, List.of(batch));
                return true;
              });
      Thread task = new Thread(write);
      task.start();
      until("the write is held up", () -> proxy.disturbances() > 0);
      task.interrupt();

      assertThatThrownBy(write::get).hasCauseInstanceOf(InterruptedException.class);
    }
  }

  private UUID begin(Duration lease) throws Exception {
    return client
        .controller()
        .createTransaction(client.stream(STREAM), lease.toMillis())
        .get()
        .getTxnId();
  }

  private Transaction.Status status(UUID transaction) throws Exception {
    return client.controller().checkTransactionStatus(client.stream(STREAM), transaction).get();
  }
}
