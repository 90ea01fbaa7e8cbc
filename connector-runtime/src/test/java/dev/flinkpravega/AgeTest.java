package dev.flinkpravega;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.table.EntryTable;
import dev.flinkpravega.local.LocalMiniCluster;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.local.Waits;
import dev.flinkpravega.sink.PravegaSink;
import dev.flinkpravega.sink.writeahead.CommitLedger;
import dev.flinkpravega.source.Assignment;
import dev.flinkpravega.source.PravegaSource;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.runtime.checkpoint.CheckpointStatsSnapshot;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * One job copies a pattern of streams, which are made, filled, sealed and deleted as fast as it
 * takes them. {@code -Dage.minutes} sets for how long.
 */
@Tag("slow")
class AgeTest {
  private static final Duration TIME = Duration.ofMinutes(Long.getLong("age.minutes", 3));
  private static final int ROWS = 200;
  private static final int LIVE_STREAMS = 4;
  private static final String ROW = "x".repeat(100);

  @TempDir Path directory;
  private int streams;

  @Test
  @Timeout(value = 3, unit = TimeUnit.HOURS)
  void nothingGrowsWithCheckpointsOrPassingStreams() throws Exception {
    try (LocalPravega server =
            LocalPravega.builder().behindProxy().heapMegabytes(4096).cacheMegabytes(1024).start();
        PlainClient client = new PlainClient(server);
        PravegaConnection connection =
            PravegaConnection.open(ConnectionSettings.of(client.controllerUri().toString()));
        MiniCluster flink = LocalMiniCluster.start(2, Map.of())) {
      client.createStream("out", 1);
      JobID job = start(flink, client, connection.settings());
      List<Map<String, Long>> samples = new ArrayList<>();
      long begun = System.nanoTime();
      for (int tenth = 1; tenth <= 10; tenth++) {
        while (System.nanoTime() - begun < TIME.toNanos() / 10 * tenth) {
          passStream(client, flink, job);
        }
        CheckpointStatsSnapshot checkpoints =
            flink.getExecutionGraph(job).get().getCheckpointStatsSnapshot();
        Map<String, Long> sample = new LinkedHashMap<>();
        sample.put("ledger bytes", bytesOf(connection, client, CommitLedger.TABLE));
        sample.put("bookmark bytes", bytesOf(connection, client, Bookmarks.TABLE));
        sample.put("reader groups", (long) client.readerGroups().size());
        sample.put("group bytes", groupBytes(client));
        sample.put(
            "checkpoint bytes",
            checkpoints.getHistory().getLatestCompletedCheckpoint().getStateSize());
        sample.put("spill files", spillFiles());
        sample.put("heap", Footprint.liveHeap());
        sample.put("threads", (long) Thread.getAllStackTraces().size());
        sample.put("sockets", (long) server.proxy().openConnections());
        samples.add(sample);
        System.out.printf(
            "%d checkpoints, %d streams: %s%n",
            checkpoints.getCounts().getNumberOfCompletedCheckpoints(), streams, sample);
      }

      assertThat(client.readAll("out")).hasSize(streams * ROWS);
      // The slack is for what comes and goes. A leak of one item per stream or checkpoint passes
      // it.
      Map.of(
              "ledger bytes",
              0L,
              "bookmark bytes",
              1000L,
              "reader groups",
              0L,
              "group bytes",
              200_000L,
              "checkpoint bytes",
              2000L,
              "spill files",
              4L,
              "heap",
              10L << 20,
              "threads",
              15L,
              "sockets",
              4L)
          .forEach(
              (name, slack) ->
                  assertThat(samples.get(9).get(name))
                      .as(name)
                      .isLessThanOrEqualTo(
                          slack
                              + samples.subList(0, 3).stream()
                                  .mapToLong(sample -> sample.get(name))
                                  .max()
                                  .orElseThrow()));
    }
  }

  private JobID start(MiniCluster flink, PlainClient client, ConnectionSettings server)
      throws Exception {
    Configuration config =
        Configuration.fromMap(
            Map.of(
                "execution.checkpointing.interval",
                "10 ms",
                "execution.checkpointing.dir",
                directory.toUri().toString(),
                "restart-strategy.type",
                "none"));
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(config).setParallelism(2);
    env.fromSource(
            PravegaSource.<String>builder()
                .connection(server)
                .streamPattern(client.scope(), Pattern.compile("day-.*"), Duration.ofMillis(200))
                .deserializer(new SimpleStringSchema())
                .assignment(Assignment.READER_GROUP)
                .commitBookmark("copied", false)
                .build(),
            WatermarkStrategy.noWatermarks(),
            "days")
        .sinkTo(
            PravegaSink.<String>builder().connection(server).stream(
                    StreamName.of(client.scope(), "out"))
                .serializer(new SimpleStringSchema())
                .writeAheadBufferSize(MemorySize.parse("16 kb"))
                .build());
    return flink.submitJob(env.getStreamGraph().getJobGraph()).get().getJobID();
  }

  private void passStream(PlainClient client, MiniCluster flink, JobID job) {
    String stream = "day-" + streams++;
    client.createStream(stream, 1);
    client.write(stream, ROWS, n -> "", n -> ROW);
    client.seal(stream);
    Waits.until(
        stream + " to be copied",
        () -> {
          if (flink.getJobStatus(job).get().isGloballyTerminalState()) {
            throw new AssertionError(
                flink.getExecutionGraph(job).get().getFailureInfo().getExceptionAsString());
          }
          return client.retainedBytes("out") == (long) streams * ROWS * (8 + ROW.length());
        });
    if (streams > LIVE_STREAMS) {
      client.delete("day-" + (streams - 1 - LIVE_STREAMS));
    }
  }

  private static long groupBytes(PlainClient client) {
    return client.retainedBytes("_RG" + client.readerGroups().get(0));
  }

  private static long bytesOf(PravegaConnection connection, PlainClient client, String name) {
    try (EntryTable table = EntryTable.create(connection, StreamName.of(client.scope(), name))) {
      return table.list().stream().mapToLong(entry -> entry.value().length).sum();
    }
  }

  private long spillFiles() {
    return Stream.of(
            Objects.requireNonNullElse(
                directory.resolve("pravega-write-ahead").toFile().listFiles(), new File[0]))
        .mapToLong(folder -> Objects.requireNonNullElse(folder.list(), new String[0]).length)
        .sum();
  }
}
