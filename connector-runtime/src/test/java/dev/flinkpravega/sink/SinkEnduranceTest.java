package dev.flinkpravega.sink;

import static dev.flinkpravega.local.Waits.until;
import static dev.flinkpravega.sink.SinkJobs.STREAM;
import static dev.flinkpravega.sink.SinkJobs.environment;
import static dev.flinkpravega.sink.SinkJobs.filesIn;
import static dev.flinkpravega.sink.SinkJobs.sink;
import static dev.flinkpravega.sink.SinkJobs.start;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.local.LocalMiniCluster;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.sink.writeahead.CommitLedger;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.BitSet;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
@Timeout(value = 15, unit = TimeUnit.MINUTES)
class SinkEnduranceTest {
  private static final int ROW_BYTES = 8 << 10;
  private static final int ROWS = (int) ((2L << 30) / ROW_BYTES);

  @RegisterExtension
  static final MiniClusterExtension FLINK = SinkJobs.cluster(new Configuration());

  @Test
  void nothingPilesUpOver200Restarts(@TempDir Path spills) throws Exception {
    try (PlainClient client = new PlainClient(LocalPravega.shared())) {
      client.createStream(STREAM, 2);
      Feed feed = new Feed();
      PravegaSinkBuilder<String> sink =
          sink(client, Semantic.EXACTLY_ONCE)
              .writeAheadBufferSize(MemorySize.ZERO)
              .spillDirectory(spills.toString());
      JobClient job = start(environment(2, null).enableCheckpointing(30), feed, sink);
      int mostSpills = 0;
      for (int restart = 1; restart <= 200; restart++) {
        int checkpoints = feed.completedCheckpoints();
        long rows = restart * 100L;
        feed.release(rows);
        until("the rows have left the source", () -> feed.position() == rows);
        // Every other failure falls just after a checkpoint, when its commit is due.
        if (restart % 2 == 0) {
          until("a checkpoint completes", () -> feed.completedCheckpoints() > checkpoints);
        }
        int starts = feed.starts();
        feed.failOnce();
        until("the job restarts", () -> feed.starts() > starts);
        mostSpills = Math.max(mostSpills, filesIn(spills).size());
      }
      feed.end();
      job.getJobExecutionResult().get();

      Rows.assertExactlyOnce(client.readAll(STREAM), 20_000);

      assertThat(mostSpills).isLessThan(20);
      ConnectionSettings server = ConnectionSettings.of(client.controllerUri().toString());
      assertThat(CommitLedger.prune(server, StreamName.of(client.scope(), STREAM), Duration.ZERO))
          .hasSize(2);
      assertThat(spills).isEmptyDirectory();
    }
  }

  @ParameterizedTest
  @CsvSource({"STREAMING, true", "BATCH, true", "STREAMING, false", "BATCH, false"})
  void twoGigabytesInOneLogNeedNoMoreThanA512MegabyteHeap(
      RuntimeExecutionMode mode, boolean withFolder, @TempDir Path directory) throws Exception {
    // With a cache smaller than the data, the test server throttles for 25 s at a time.
    // Its storage is in files, because without a folder it holds each row twice.
    try (LocalPravega pravega =
            LocalPravega.builder()
                .heapMegabytes(8192)
                .cacheMegabytes(4096)
                .optimizingCompiler()
                .property("pravegaservice.storage.impl.name", "FILESYSTEM")
                .property("filesystem.root", directory.resolve("pravega").toString())
                .start();
        PlainClient client = new PlainClient(pravega)) {
      client.createStream(STREAM, 4);
      Path log = directory.resolve("job.log");
      Process job =
          new ProcessBuilder(
                  Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                  "-Xmx512m",
                  "-XX:+ExitOnOutOfMemoryError",
                  "--add-opens=java.base/java.util=ALL-UNNAMED",
                  "--add-opens=java.base/java.lang=ALL-UNNAMED",
                  "-cp",
                  System.getProperty("java.class.path"),
                  LargeJob.class.getName(),
                  mode.name(),
                  client.controllerUri().toString(),
                  client.scope(),
                  withFolder ? directory.resolve("spills").toString() : "")
              .redirectErrorStream(true)
              .redirectOutput(log.toFile())
              .start();
      try {
        assertThat(job.waitFor()).as(() -> "the job's exit code; it said: " + read(log)).isZero();
      } finally {
        job.destroyForcibly();
      }

      BitSet seen = new BitSet();
      client.forEach(
          STREAM,
          event -> {
            int number = ByteBuffer.wrap(event).getInt();
            assertThat(event.length == ROW_BYTES && !seen.get(number)).isTrue();
            seen.set(number);
          });
      assertThat(seen.cardinality()).isEqualTo(ROWS);
      assertThat(filesIn(directory.resolve("spills"))).isEmpty();
    }
  }

  private static String read(Path log) {
    try {
      return Files.readString(log);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Runs in a process of its own, with all of Flink in the one small heap. */
  static final class LargeJob {
    private LargeJob() {}

    public static void main(String[] args) throws Exception {
      RuntimeExecutionMode mode = RuntimeExecutionMode.valueOf(args[0]);
      StreamExecutionEnvironment env =
          StreamExecutionEnvironment.createLocalEnvironment(
                  1, LocalMiniCluster.configuration(Map.of()))
              .setRuntimeMode(mode);
      if (mode == RuntimeExecutionMode.STREAMING) {
        // The first checkpoint is the one at the end of input.
        env.enableCheckpointing(Duration.ofDays(1).toMillis());
      }
      PravegaSinkBuilder<Long> sink =
          PravegaSink.<Long>builder().connection(ConnectionSettings.of(args[1])).stream(
                  StreamName.of(args[2], STREAM))
              .serializer(
                  number -> ByteBuffer.allocate(ROW_BYTES).putInt(number.intValue()).array());
      if (!args[3].isEmpty()) {
        sink.spillDirectory(args[3]);
      }
      env.fromSequence(0, ROWS - 1).sinkTo(sink.build());
      env.execute();
    }
  }
}
