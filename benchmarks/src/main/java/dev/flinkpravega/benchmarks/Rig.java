package dev.flinkpravega.benchmarks;

import dev.flinkpravega.local.ScratchDirectory;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Flink and the two servers, and the two measurements that most scenarios are made of. */
final class Rig implements AutoCloseable {
  static final int SEGMENTS = 4;
  static final String KAFKA = "Kafka connector";
  static final String PRAVEGA = "Pravega";
  static final String ARROW = "pravega-arrow";

  private final ScratchDirectory scratch = new ScratchDirectory("benchmarks");
  private final ScratchDirectory kafkaFiles;
  private final double scale;

  /** That of our tables, in the scenarios of columns and of TPC-H. */
  final String format;

  final Servers servers;
  final Cluster flink;
  final PravegaStore pravega;
  final KafkaStore kafka;

  /** If this fails, what has started ends with the JVM. */
  Rig(double scale, String format, Servers servers) throws Exception {
    this.format = format;
    this.servers = servers;
    kafkaFiles = new ScratchDirectory(servers.storage(), "benchmark-kafka");
    this.scale = scale;
    CompletableFuture<PravegaStore> starting =
        CompletableFuture.supplyAsync(() -> new PravegaStore(servers));
    kafka = new KafkaStore(kafkaFiles.path(), servers == Servers.DURABLE);
    flink = new Cluster(scratch.path());
    pravega = starting.join();
  }

  /** JVM options for a heap that neither grows nor faults pages in during a measurement. */
  static String[] readyHeap(String size) {
    return new String[] {
      "-Xms" + size,
      "-Xmx" + size,
      "-XX:+AlwaysPreTouch",
      "-XX:+IgnoreUnrecognizedVMOptions",
      "-XX:+UseTransparentHugePages"
    };
  }

  int scaled(int rows) {
    return Math.max(100, Math.toIntExact(Math.round(rows * scale)));
  }

  /** From the first row's release until a checkpoint has covered the last, and it is committed. */
  Map<Metric, Double> write(Topic topic, Rows shape, int rows, Topic.Writing writing) {
    Feed feed = new Feed(shape, rows, Feed.UNTHROTTLED);
    return measure(feed, startWriting(feed, topic, writing), topic.server());
  }

  /** As {@link #write}, for a job that waits for the feed's release. */
  Map<Metric, Double> measure(Feed feed, Job job, @Nullable ProcessHandle server) {
    int rows = feed.rows;
    try (job) {
      Meter meter = new Meter(server);
      feed.release();
      job.allowFor(rows).await("the last commit", feed::isSettled);
      Map<Metric, Double> figures = meter.stop(rows);
      figures.put(Metric.TAIL, (System.nanoTime() - feed.endNanos.get()) / 1e6);
      job.awaitSuccess();
      return figures;
    }
  }

  /** From the first row's release until a batch job has ended, with its rows committed. */
  Map<Metric, Double> writeBatch(Topic topic, Rows shape, int rows, boolean withFolder) {
    Feed feed = new Feed(shape, rows, Feed.UNTHROTTLED);
    try (Job job =
        flink.startBatch(feed, topic.sink(shape, Topic.Writing.EXACTLY_ONCE), withFolder)) {
      job.await("the writers to start", feed::isReady);
      Meter meter = new Meter(topic.server());
      feed.release();
      job.awaitSuccess();
      Map<Metric, Double> figures = meter.stop(rows);
      figures.put(Metric.TAIL, (System.nanoTime() - feed.endNanos.get()) / 1e6);
      return figures;
    }
  }

  /** Returns once the job only waits for the feed's release. */
  Job startWriting(Feed feed, Topic topic, Topic.Writing writing) {
    String sink = flink.table(feed.shape.columns(), topic.sink(feed.shape, writing));
    Job job = flink.start(Cluster.copy(flink.table(feed), sink));
    job.await("the writers to start", feed::isReady);
    return job;
  }

  <T extends Topic> T fill(T topic, Rows shape, int rows) {
    write(topic, shape, rows, Topic.Writing.AT_LEAST_ONCE);
    return topic;
  }

  Job startReading(Rows shape, Map<String, String> source, Tally tally) {
    return flink.start(flink.count(flink.table(shape.columns(), source), tally));
  }

  @Override
  public void close() {
    flink.stop();
    kafka.close();
    pravega.close();
    kafkaFiles.close();
    scratch.close();
  }
}
