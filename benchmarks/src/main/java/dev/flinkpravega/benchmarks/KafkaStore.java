package dev.flinkpravega.benchmarks;

import dev.flinkpravega.benchmarks.Topic.Writing;
import dev.flinkpravega.local.ChildProcess;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.ByteBufferDeserializer;

/** A Kafka broker in a child process, on loopback. Its tables are tuned as a Kafka user would. */
final class KafkaStore implements AutoCloseable {
  static final String SETTINGS =
      "one process (broker and controller), 1 GB heap. Replication factor 1, `acks=all`, no fsync: one"
          + " copy, nothing waits for a disk. No compression unless one is named, `batch.size` 512 KiB, `linger.ms` 5 (0 for"
          + " latency), `max.poll.records` 5,000, socket buffers left to the kernel, pooled transaction ids";

  private static final int NODE = 1;
  private static final Map<String, String> CONSUMER =
      Map.of(
          "max.poll.records", "5000",
          "receive.buffer.bytes", "-1",
          "isolation.level", "read_committed");

  private final int port = ChildProcess.freePort();
  private final String address = "127.0.0.1:" + port;
  private final ChildProcess broker;
  private final Admin admin;
  private int topics;

  KafkaStore(Path directory, boolean durable) throws IOException {
    String controller = "127.0.0.1:" + ChildProcess.freePort();
    String settings = directory.resolve("kafka.properties").toString();
    Files.write(
        Path.of(settings),
        List.of(
            "process.roles=broker,controller",
            "node.id=" + NODE,
            "controller.quorum.voters=" + NODE + "@" + controller,
            "controller.listener.names=CONTROLLER",
            "listeners=PLAINTEXT://" + address + ",CONTROLLER://" + controller,
            "log.dirs=" + directory.resolve("kafka"),
            "log.segment.delete.delay.ms=0",
            "log.flush.interval.messages=" + (durable ? 1 : Long.MAX_VALUE),
            "log.initial.task.delay.ms=0",
            "auto.create.topics.enable=false",
            "socket.send.buffer.bytes=-1",
            "socket.receive.buffer.bytes=-1",
            "offsets.topic.replication.factor=1",
            "offsets.topic.num.partitions=1",
            "transaction.state.log.replication.factor=1",
            "transaction.state.log.min.isr=1",
            "transaction.state.log.num.partitions=1"));
    String cluster = "--cluster-id=" + Uuid.randomUuid();
    try (ChildProcess format =
        java(
            directory,
            "-XX:TieredStopAtLevel=1",
            "kafka.tools.StorageTool",
            "format",
            cluster,
            "-c",
            settings)) {
      if (format.awaitExit(Job.DEADLINE) != 0) {
        throw new IllegalStateException("Could not format Kafka's storage:\n" + format.log());
      }
    }
    List<String> arguments = new ArrayList<>(List.of(Rig.readyHeap("1g")));
    // The collector settings of Kafka's own start script.
    arguments.addAll(List.of("-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20", "kafka.Kafka", settings));
    broker = java(directory, arguments.toArray(new String[0]));
    broker.await("start", Job.DEADLINE, () -> ChildProcess.isListening(port));
    admin = Admin.create(Map.of("bootstrap.servers", address));
  }

  private static ChildProcess java(Path directory, String... arguments) {
    List<String> command =
        new ArrayList<>(
            List.of(ChildProcess.jdkProgram("java"), "-cp", System.getProperty("java.class.path")));
    command.addAll(List.of(arguments));
    return ChildProcess.startGuarded(
        "Kafka", new ProcessBuilder(command), directory.resolve("kafka.log"));
  }

  Topic create(int partitions) {
    String name = "t" + ++topics;
    join(admin.createTopics(List.of(new NewTopic(name, partitions, (short) 1))).all());
    return new KafkaTopic(name, partitions);
  }

  private static <T> T join(KafkaFuture<T> request) {
    return request.toCompletionStage().toCompletableFuture().join();
  }

  @Override
  public void close() {
    admin.close();
    broker.close();
  }

  private final class KafkaTopic implements Topic {
    private final String name;
    private final List<TopicPartition> partitions = new ArrayList<>();

    KafkaTopic(String name, int count) {
      this.name = name;
      for (int i = 0; i < count; i++) {
        partitions.add(new TopicPartition(name, i));
      }
    }

    private Map<String, String> table(Rows shape) {
      return new HashMap<>(
          Map.of(
              "connector",
              "kafka",
              "properties.bootstrap.servers",
              address,
              "topic",
              name,
              "format",
              shape.format()));
    }

    /** The key is in the value too, so the reader is spared decoding it. */
    @Override
    public Map<String, String> source(Rows shape) {
      Map<String, String> options = table(shape);
      options.put("scan.startup.mode", "earliest-offset");
      CONSUMER.forEach((key, value) -> options.put("properties." + key, value));
      return options;
    }

    @Override
    public Map<String, String> sink(Rows shape, Writing writing) {
      Map<String, String> options = table(shape);
      options.put("properties.batch.size", Integer.toString(512 << 10));
      options.put("properties.linger.ms", writing == Writing.PROMPTLY ? "0" : "5");
      options.put("properties.send.buffer.bytes", "-1");
      if (shape.isKeyed()) {
        options.put("key.format", "raw");
        options.put("key.fields", Shape.KEY);
      }
      if (writing == Writing.EXACTLY_ONCE) {
        options.put("sink.delivery-guarantee", "exactly-once");
        options.put("sink.transactional-id-prefix", name);
        options.put("sink.transaction-naming-strategy", "POOLING");
        options.put("properties.transaction.timeout.ms", "600000");
      }
      return options;
    }

    @Override
    public void require(Totals expected, EventReader reader) {
      Map<String, Object> settings = new HashMap<>(CONSUMER);
      settings.put("bootstrap.servers", address);
      settings.put("fetch.max.wait.ms", "10");
      Totals totals = new Totals();
      long deadline = System.nanoTime() + Job.DEADLINE.toNanos();
      try (KafkaConsumer<ByteBuffer, ByteBuffer> consumer =
          new KafkaConsumer<>(
              settings, new ByteBufferDeserializer(), new ByteBufferDeserializer())) {
        consumer.assign(partitions);
        consumer.seekToBeginning(partitions);
        // A commit shows a moment after it returns, so the end is looked for only after the count.
        while (System.nanoTime() - deadline < 0
            && (totals.count() < expected.count()
                || consumer.endOffsets(partitions).entrySet().stream()
                    .anyMatch(end -> consumer.position(end.getKey()) < end.getValue()))) {
          consumer
              .poll(Duration.ofMillis(20))
              .forEach(record -> reader.add(record.value(), totals));
        }
      }
      totals.require(expected);
    }

    @Override
    public long storedBytes() {
      return join(admin.describeLogDirs(List.of(NODE)).allDescriptions()).values().stream()
          .flatMap(folders -> folders.values().stream())
          .flatMap(folder -> folder.replicaInfos().entrySet().stream())
          .filter(replica -> replica.getKey().topic().equals(name))
          .mapToLong(replica -> replica.getValue().size())
          .sum();
    }

    @Override
    public ProcessHandle server() {
      return ProcessHandle.of(broker.pid()).orElseThrow();
    }

    @Override
    public void close() {
      join(admin.deleteTopics(List.of(name)).all());
    }
  }
}
