package dev.flinkpravega.benchmarks;

import dev.flinkpravega.local.LocalPravega;
import io.pravega.client.admin.StreamManager;
import io.pravega.client.stream.ScalingPolicy;
import io.pravega.client.stream.StreamConfiguration;
import java.util.HashMap;
import java.util.Map;

/** A Pravega server. Its tables take the connector's defaults. */
final class PravegaStore implements AutoCloseable {
  static final String SCOPE = "benchmarks";
  static final String SETTINGS =
      "one process (controller, one segment container, ZooKeeper), 8 GB heap, 3 GB cache. Its"
          + " write-ahead log and its long-term storage are both in that heap: one copy, nothing on disk";

  private final LocalPravega pravega =
      LocalPravega.builder()
          .optimizingCompiler()
          .cacheMegabytes(3072)
          .jvmOptions(Rig.readyHeap("8g"))
          // By default, deleted streams and the log's old entries hold the heap for up to a minute.
          .property("storage.garbage.collection.delay.seconds", "1")
          .property("writer.flush.threshold.milliseconds", "3000")
          .start();
  private final StreamManager admin = StreamManager.create(pravega.clientConfig());
  private final PlainLoops plain = new PlainLoops(pravega.clientConfig(), server());
  private int streams;

  PravegaStore() {
    admin.createScope(SCOPE);
  }

  ProcessHandle server() {
    return ProcessHandle.of(pravega.pid()).orElseThrow();
  }

  PlainLoops plain() {
    return plain;
  }

  PravegaStream create(int segments) {
    String name = "s" + ++streams;
    admin.createStream(
        SCOPE,
        name,
        StreamConfiguration.builder().scalingPolicy(ScalingPolicy.fixed(segments)).build());
    return new PravegaStream(name);
  }

  @Override
  public void close() {
    plain.close();
    admin.close();
    pravega.close();
  }

  final class PravegaStream implements Topic {
    final String name;

    private PravegaStream(String name) {
      this.name = name;
    }

    @Override
    public Map<String, String> source(Shape shape) {
      return new HashMap<>(
          Map.of(
              "connector",
              "pravega",
              "controller-uri",
              pravega.controllerUri().toString(),
              "stream",
              SCOPE + "/" + name,
              "format",
              shape.format()));
    }

    Map<String, String> source(Shape shape, String assignment) {
      Map<String, String> options = source(shape);
      options.put("scan.assignment", assignment);
      return options;
    }

    @Override
    public Map<String, String> sink(Shape shape, Writing writing) {
      Map<String, String> options = source(shape);
      if (shape.isKeyed()) {
        options.put("sink.routing-key.field.name", Shape.KEY);
      }
      if (writing == Writing.EXACTLY_ONCE) {
        options.put("sink.semantic", "exactly-once");
      }
      return options;
    }

    @Override
    public void require(Totals expected) {
      plain.readSegments(name, expected);
    }

    @Override
    public ProcessHandle server() {
      return PravegaStore.this.server();
    }

    @Override
    public void close() {
      admin.sealStream(SCOPE, name);
      admin.deleteStream(SCOPE, name);
    }
  }
}
