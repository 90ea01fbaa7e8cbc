package dev.flinkpravega.sink;

import static dev.flinkpravega.local.Waits.until;
import static dev.flinkpravega.sink.SinkJobs.STREAM;
import static dev.flinkpravega.sink.SinkJobs.cancel;
import static dev.flinkpravega.sink.SinkJobs.environment;
import static dev.flinkpravega.sink.SinkJobs.filesIn;
import static dev.flinkpravega.sink.SinkJobs.sink;
import static dev.flinkpravega.sink.SinkJobs.start;
import static dev.flinkpravega.sink.SinkJobs.withRareCheckpoints;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.sink.writeahead.CommitLedger;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.runtime.testutils.InMemoryReporter;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class PravegaSinkTest {
  private static final int MIB = 1 << 20;
  private static final InMemoryReporter METRICS = InMemoryReporter.create();

  @RegisterExtension
  static final MiniClusterExtension FLINK =
      SinkJobs.cluster(METRICS.addToConfiguration(new Configuration()));

  private final PlainClient client = new PlainClient(LocalPravega.shared());
  private final Feed feed = new Feed();

  @AfterEach
  void closeClient() {
    client.close();
  }

  @ParameterizedTest
  @EnumSource
  void endOfInputWithoutCheckpointsLeavesEveryRowInANewStream(Semantic semantic) throws Exception {
    StreamExecutionEnvironment env = environment(3, null);
    env.fromSequence(0, 4999)
        .setParallelism(1)
        .map(Rows::row)
        .setParallelism(1)
        .sinkTo(sink(client, semantic).autoCreate(StreamCreation.withSegments(4)).build());
    env.execute();

    Rows.assertExactlyOnce(client.readAll(STREAM), 5000);
    assertThat(client.segments(STREAM)).hasSize(4);
  }

  @Test
  void batchJobSpillsAndLeavesOnlyItsRecordBehind(@TempDir Path spills) throws Exception {
    client.createStream(STREAM, 3);
    StreamExecutionEnvironment env =
        environment(3, null).setRuntimeMode(RuntimeExecutionMode.BATCH);
    env.fromSequence(0, 49_999)
        .map(Rows::row)
        // The third subtask gets no row.
        .partitionCustom((String key, int subtasks) -> key.length() % 2, Rows::keyOf)
        .sinkTo(
            sink(client, Semantic.EXACTLY_ONCE)
                .writeAheadBufferSize(MemorySize.parse("64 kb"))
                .spillDirectory(spills.toString())
                .build());
    env.execute();

    assertThat(client.readAll(STREAM)).hasSize(50_000).doesNotHaveDuplicates();
    assertThat(spills).isEmptyDirectory();
    assertThat(
            CommitLedger.prune(
                ConnectionSettings.of(client.controllerUri().toString()),
                StreamName.of(client.scope(), STREAM),
                Duration.ZERO))
        .hasSize(1);
  }

  @Test
  void idleCheckpointsMakeNoTransactionAndBusyOnesShowInTheMetrics(@TempDir Path spills)
      throws Exception {
    client.createStream(STREAM, 2);
    long before = nextTransactionNumber();
    JobClient job =
        start(
            environment(1, null).enableCheckpointing(20),
            feed,
            sink(client, Semantic.EXACTLY_ONCE)
                .writeAheadBufferSize(MemorySize.ZERO)
                .spillDirectory(spills.toString()));
    until("ten checkpoints complete", () -> feed.completedCheckpoints() >= 10);
    assertThat(nextTransactionNumber()).isEqualTo(before + 1);

    feed.release(1);
    until("the row is committed", () -> client.readAll(STREAM).size() == 1);
    int checkpoints = feed.completedCheckpoints();
    until("ten more complete", () -> feed.completedCheckpoints() >= checkpoints + 10);

    assertThat(nextTransactionNumber()).isEqualTo(before + 3);
    assertThat(feed.starts()).isEqualTo(1);
    JobID id = job.getJobID();
    assertThat(metric(id, "Writer.*numRecordsSend$")).isEqualTo(1);
    assertThat(metric(id, "Writer.*numBytesSend$")).isEqualTo("key0:0".length());
    assertThat(metric(id, "pravega.commits")).isEqualTo(1);
    assertThat(metric(id, "pravega.replays")).isZero();
    assertThat(metric(id, "pravega.writeAheadPendingBytes")).isZero();
    assertThat(metric(id, "pravega.writeAheadSpilledBytes")).isEqualTo(12 + "key0:0".length());
    assertThat(filesIn(spills)).isEmpty();
    cancel(job);
  }

  /** A server numbers its transactions in a row, so beginning one counts those before it. */
  private long nextTransactionNumber() throws Exception {
    return client
        .controller()
        .createTransaction(client.stream(STREAM), 10_000)
        .get()
        .getTxnId()
        .getLeastSignificantBits();
  }

  private static long metric(JobID job, String pattern) {
    Object metric = METRICS.findMetric(job, pattern).orElseThrow();
    return metric instanceof Counter
        ? ((Counter) metric).getCount()
        : ((Number) ((Gauge<?>) metric).getValue()).longValue();
  }

  @ParameterizedTest
  @EnumSource(names = {"EXACTLY_ONCE", "AT_LEAST_ONCE"})
  void rowsOfNoBytesAndOfEightMebibytesAreWritten(Semantic semantic) throws Exception {
    client.createStream(STREAM, 1);
    run(sized(semantic), "a:0", "a:" + 8 * MIB, "a:1");

    assertThat(client.readAllBytes(STREAM))
        .extracting(event -> event.length)
        .containsExactly(0, 8 * MIB, 1);
  }

  @Test
  void nineMebibytesAreWrittenInOrderWithoutATransaction() throws Exception {
    client.createStream(STREAM, 2);
    run(sized(Semantic.AT_LEAST_ONCE), "a:1", "a:" + 9 * MIB, "a:2");

    assertThat(client.readAllBytes(STREAM))
        .extracting(event -> event.length)
        .containsExactly(1, 9 * MIB, 2);
  }

  @Test
  @Tag("extended")
  void largeEventsArriveWholeAlsoWhereTheirPartsEndAtTheLimit() throws Exception {
    client.createStream(STREAM, 1);
    int[] sizes = {8 * MIB + 1, 16 * MIB - 8, 16 * MIB - 7};
    run(
        sink(client, Semantic.AT_LEAST_ONCE)
            .serializer(row -> noise(Integer.parseInt(row.substring(2)))),
        Arrays.stream(sizes).mapToObj(size -> "a:" + size).toArray(String[]::new));

    assertThat(client.readAllBytes(STREAM))
        .extracting(Arrays::hashCode)
        .containsExactlyElementsOf(
            Arrays.stream(sizes)
                .mapToObj(size -> Arrays.hashCode(noise(size)))
                .collect(Collectors.toList()));
  }

  private static byte[] noise(int size) {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    return bytes;
  }

  @Test
  void nineMebibytesInATransactionFailWithSizeAndLimit() {
    client.createStream(STREAM, 1);
    assertThatThrownBy(() -> run(sized(Semantic.EXACTLY_ONCE), "a:1", "a:" + 9 * MIB))
        .hasStackTraceContaining(
            "has 9437184 bytes, and an event in a transaction may have 8388608");
    assertThat(client.readAll(STREAM)).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"EXACTLY_ONCE", "AT_LEAST_ONCE"})
  @SuppressWarnings("NullAway")
  void serializerThatGivesNullFailsTheJobForGood(Semantic semantic) {
    client.createStream(STREAM, 1);
    assertThatThrownBy(() -> run(sink(client, semantic).serializer(row -> null), "a:1"))
        .hasStackTraceContaining(
            "The format gave no bytes (null) for a row for stream '" + client.scope() + "/out'");
  }

  @Test
  void serializerThatThrowsFailsTheJobForGood() {
    client.createStream(STREAM, 1);
    assertThatThrownBy(() -> run(sized(Semantic.AT_LEAST_ONCE), "a:1", "a:many"))
        .hasStackTraceContaining("Could not serialize a row")
        .hasStackTraceContaining("For input string: \"many\"");
  }

  @Test
  void leaseThatTheServerRefusesNamesTheOption() {
    client.createStream(STREAM, 1);
    for (Duration lease : List.of(Duration.ofMillis(5), Duration.ofDays(1))) {
      assertThatThrownBy(
              () -> run(sink(client, Semantic.EXACTLY_ONCE).transactionLease(lease), "a:1"))
          .hasStackTraceContaining(
              "Set 'sink.txn-lease-renewal.interval' within the server's limits");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"EXACTLY_ONCE", "BEST_EFFORT"})
  void streamThatIsSealedMeanwhileFailsTheJobWithoutACheckpoint(Semantic semantic)
      throws Exception {
    client.createStream(STREAM, 2);
    JobClient job =
        start(
            withRareCheckpoints(1, null),
            feed,
            sink(client, semantic).serializer(row -> new byte[MIB]));
    client.seal(STREAM);
    feed.release(1);

    assertThatThrownBy(() -> job.getJobExecutionResult().get())
        .hasStackTraceContaining("/out' is sealed and takes no more events");
  }

  @Test
  void missingStreamOffersToCreateIt() {
    client.createStream("put", 1);
    assertThatThrownBy(() -> run(sink(client, Semantic.AT_LEAST_ONCE), "a:1"))
        .hasStackTraceContaining("The scope has: put.")
        .hasStackTraceContaining("Fix 'sink.stream', or set 'stream.auto-create' = 'true'.");
  }

  @Test
  void silentAddressFailsTheFirstStartForGood() throws Exception {
    try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      String uri = "tcp://127.0.0.1:" + silent.getLocalPort();
      ConnectionSettings settings = ConnectionSettings.of(uri).withTimeout(Duration.ofMillis(300));
      assertThatThrownBy(() -> run(sink(client, Semantic.EXACTLY_ONCE).connection(settings), "a:1"))
          .hasStackTraceContaining("no answer from Pravega at " + uri);
    }
  }

  @Test
  void lineageNamesTheServerAndTheStream() {
    assertThat(sink(client, Semantic.AT_LEAST_ONCE).build().getLineageVertex().datasets())
        .singleElement()
        .satisfies(
            dataset -> {
              assertThat(dataset.name()).isEqualTo(client.scope() + "/out");
              assertThat(dataset.namespace())
                  .isEqualTo("pravega://" + client.controllerUri().getAuthority());
            });
  }

  @Test
  void builderRefusesARelativeSpillDirectoryAndAHugeBuffer() {
    assertThatThrownBy(() -> PravegaSink.builder().spillDirectory("spills"))
        .hasMessageContaining(
            "'sink.write-ahead.spill-dir' is 'spills'. Expected an absolute path");
    assertThatThrownBy(() -> PravegaSink.builder().writeAheadBufferSize(MemorySize.parse("2 gb")))
        .hasMessageContaining("'sink.write-ahead.buffer-size'");
  }

  /** A row {@code key:n} becomes an event of n bytes. */
  private PravegaSinkBuilder<String> sized(Semantic semantic) {
    return sink(client, semantic).serializer(row -> new byte[Integer.parseInt(row.substring(2))]);
  }

  private static void run(PravegaSinkBuilder<String> sink, String... rows) throws Exception {
    StreamExecutionEnvironment env = environment(1, null);
    env.fromData(rows).sinkTo(sink.build());
    env.execute();
  }
}
