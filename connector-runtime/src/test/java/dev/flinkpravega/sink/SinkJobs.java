package dev.flinkpravega.sink;

import static dev.flinkpravega.local.Waits.until;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.local.LocalMiniCluster;
import dev.flinkpravega.local.PlainClient;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.testutils.MiniClusterResourceConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.jspecify.annotations.Nullable;

/** What the tests that run a sink in a job have in common. */
final class SinkJobs {
  static final String STREAM = "out";

  private SinkJobs() {}

  static MiniClusterExtension cluster(Configuration configuration) {

    return new MiniClusterExtension(
        new MiniClusterResourceConfiguration.Builder()
            .setConfiguration(LocalMiniCluster.configuration(configuration.toMap()))
            .setNumberSlotsPerTaskManager(4)
            .build());
  }

  static PravegaSinkBuilder<String> sink(PlainClient client, Semantic semantic) {
    return PravegaSink.<String>builder()
        .connection(ConnectionSettings.of(client.controllerUri().toString()))
        .stream(StreamName.of(client.scope(), STREAM))
        .serializer(new SimpleStringSchema())
        .routingKey(Rows::keyOf)
        .semantic(semantic);
  }

  /** It restarts without end, so a job that fails does so for good reason. */
  static StreamExecutionEnvironment environment(int parallelism, @Nullable String savepoint) {
    Configuration configuration = new Configuration();
    configuration.set(RestartStrategyOptions.RESTART_STRATEGY, "fixed-delay");
    configuration.set(
        RestartStrategyOptions.RESTART_STRATEGY_FIXED_DELAY_ATTEMPTS, Integer.MAX_VALUE);
    configuration.set(
        RestartStrategyOptions.RESTART_STRATEGY_FIXED_DELAY_DELAY, Duration.ofMillis(20));
    if (savepoint != null) {
      configuration.set(StateRecoveryOptions.SAVEPOINT_PATH, savepoint);
    }
    return StreamExecutionEnvironment.getExecutionEnvironment(configuration)
        .setParallelism(parallelism);
  }

  /** As {@link #environment}, with checkpoints so rare that a test sees only its savepoints. */
  static StreamExecutionEnvironment withRareCheckpoints(
      int parallelism, @Nullable String savepoint) {
    long day = Duration.ofDays(1).toMillis();
    StreamExecutionEnvironment env = environment(parallelism, savepoint).enableCheckpointing(day);
    env.getCheckpointConfig().setMinPauseBetweenCheckpoints(day);
    return env;
  }

  static JobClient start(StreamExecutionEnvironment env, Feed feed, PravegaSinkBuilder<String> sink)
      throws Exception {
    int starts = feed.starts();
    feed.into(env).sinkTo(sink.build()).uid("sink");
    JobClient job = env.executeAsync();
    until(
        "the source runs",
        () -> feed.starts() > starts || job.getJobStatus().get().isTerminalState());
    return job;
  }

  /** Flink commits nothing for a savepoint that leaves the job running. */
  static String savepoint(JobClient job, Path directory) throws Exception {
    String[] path = {""};
    until(
        "every task runs and the savepoint is taken",
        () -> {
          path[0] =
              job.triggerSavepoint(directory.toUri().toString(), SavepointFormatType.CANONICAL)
                  .exceptionally(failure -> "")
                  .get();
          return !path[0].isEmpty();
        });
    return path[0];
  }

  static void cancel(JobClient job) throws Exception {
    job.cancel().get();
    until("the job is cancelled", () -> job.getJobStatus().get() == JobStatus.CANCELED);
  }

  /** Safe while files come and go. */
  static List<Path> filesIn(Path directory) {
    File[] children = Objects.requireNonNullElse(directory.toFile().listFiles(), new File[0]);
    return Arrays.stream(children)
        .flatMap(
            child -> child.isFile() ? Stream.of(child.toPath()) : filesIn(child.toPath()).stream())
        .collect(Collectors.toList());
  }
}
