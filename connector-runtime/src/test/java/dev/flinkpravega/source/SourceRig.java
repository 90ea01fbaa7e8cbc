package dev.flinkpravega.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.local.LocalMiniCluster;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.testutils.InMemoryReporter;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * One test's scope, jobs and results, on a Pravega server and a Flink cluster that all tests share.
 * Rows are {@code key:number}, and each key's numbers count up from 0.
 */
final class SourceRig implements AfterEachCallback {
  static final int KEYS = 24;

  private static final InMemoryReporter REPORTER = InMemoryReporter.create();
  private static MiniCluster cluster;

  final PlainClient pravega;
  final Probe probe = new Probe();
  final CommittedRows committed = new CommittedRows();
  final Configuration config = new Configuration();

  private final List<SourceJob> jobs = new ArrayList<>();
  private final List<String> written = new ArrayList<>();
  private final Path directory;

  SourceRig() {
    this(LocalPravega.shared());
  }

  SourceRig(LocalPravega server) {
    pravega = new PlainClient(server);
    try {
      directory = Files.createTempDirectory("source-test");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    checkpointEvery("100 ms");
    config.setString("restart-strategy.type", "fixed-delay");
    config.setString("restart-strategy.fixed-delay.attempts", "1000");
    config.setString("restart-strategy.fixed-delay.delay", "50 ms");
  }

  private static synchronized MiniCluster cluster() {
    if (cluster == null) {
      Configuration settings = REPORTER.addToConfiguration(new Configuration());
      settings.setString("taskmanager.memory.managed.size", "64m");
      cluster = LocalMiniCluster.start(12, settings.toMap());
    }
    return cluster;
  }

  /** Null turns checkpoints off. */
  void checkpointEvery(String interval) {
    config.removeKey("execution.checkpointing.interval");
    if (interval != null) {
      config.setString("execution.checkpointing.interval", interval);
      // Else Flink takes the first one at a random time within the interval.
      config.setString("execution.checkpointing.min-pause", interval);
    }
  }

  StreamName name(String stream) {
    return StreamName.of(pravega.scope(), stream);
  }

  ConnectionSettings connection() {
    return ConnectionSettings.of(pravega.controllerUri().toString());
  }

  PravegaSourceBuilder<String> source(Assignment assignment, String... streams) {
    PravegaSourceBuilder<String> builder =
        PravegaSource.<String>builder()
            .connection(connection())
            .deserializer(new SimpleStringSchema())
            .assignment(assignment)
            .checkpointing(config.containsKey("execution.checkpointing.interval"));
    return streams.length == 0
        ? builder
        : builder.streams(Arrays.stream(streams).map(this::name).collect(Collectors.toList()));
  }

  SourceJob start(PravegaSourceBuilder<String> source, int parallelism) {
    return restore(source, parallelism, null);
  }

  SourceJob restore(PravegaSourceBuilder<String> builder, int parallelism, String savepoint) {
    PravegaSource<String> source = builder.build();
    return run(source, source.watermarkStrategy(), parallelism, savepoint);
  }

  SourceJob run(
      PravegaSource<String> source,
      WatermarkStrategy<String> watermarks,
      int parallelism,
      String savepoint) {
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(config);
    env.setParallelism(parallelism);
    env.fromSource(source, watermarks, "pravega")
        .uid("source")
        .process(probe)
        .uid("probe")
        .sinkTo(committed)
        .uid("sink");
    JobGraph graph = env.getStreamGraph().getJobGraph();
    if (savepoint != null) {
      graph.setSavepointRestoreSettings(SavepointRestoreSettings.forPath(savepoint));
    }
    SourceJob job = new SourceJob(cluster(), REPORTER, graph, directory);
    jobs.add(job);
    return job;
  }

  /** Writes the next rows, over all keys in turn, and returns them. */
  List<String> write(String stream, int count) {
    List<String> rows =
        IntStream.range(written.size(), written.size() + count)
            .mapToObj(n -> "k" + n % KEYS + ":" + n / KEYS)
            .collect(Collectors.toList());
    written.addAll(rows);
    pravega.write(stream, rows, SourceRig::key);
    return rows;
  }

  static String key(String row) {
    return row.substring(0, row.indexOf(':'));
  }

  static Map<String, List<String>> byKey(Collection<String> rows) {
    return rows.stream().collect(Collectors.groupingBy(SourceRig::key));
  }

  List<String> written() {
    return List.copyOf(written);
  }

  Probe.Shared seen() {
    return probe.shared();
  }

  /** Waits for all that was written, and checks that each row came once and in its key's order. */
  void expectAll(SourceJob job) {
    expect(job, written);
  }

  void expect(SourceJob job, List<String> rows) {
    job.until(rows.size() + " rows are committed", () -> committed.count() >= rows.size());
    if (!job.status().isGloballyTerminalState()) {
      long target = job.completedCheckpoints() + 2;
      job.until(
          "any surplus shows",
          () -> job.status().isGloballyTerminalState() || job.completedCheckpoints() >= target);
    }
    assertThat(byKey(committed.rows())).isEqualTo(byKey(rows));
  }

  @Override
  public void afterEach(ExtensionContext context) throws IOException {
    jobs.forEach(SourceJob::cancel);
    probe.discard();
    committed.discard();
    pravega.close();
    FileUtils.deleteDirectory(directory.toFile());
  }
}
