package dev.flinkpravega.benchmarks;

import dev.flinkpravega.benchmarks.Topic.Writing;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.ScratchDirectory;
import io.pravega.client.KeyValueTableFactory;
import io.pravega.client.admin.StreamManager;
import io.pravega.client.stream.ScalingPolicy;
import io.pravega.client.stream.StreamConfiguration;
import io.pravega.client.tables.KeyValueTable;
import io.pravega.client.tables.KeyValueTableClientConfiguration;
import io.pravega.client.tables.TableKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A Pravega server. Its tables take the connector's defaults. */
final class PravegaStore implements AutoCloseable {
  static final String SCOPE = "benchmarks";
  static final String SETTINGS =
      "one process (controller, one segment container, ZooKeeper), 5 GB heap, 3 GB cache. Its"
          + " write-ahead log is in that heap, and its long-term storage in files: one copy of each";

  private final Servers servers;
  private final ScratchDirectory files;
  private final LocalPravega pravega;
  private final StreamManager admin;
  private final PlainLoops plain;
  private int streams;

  PravegaStore(Servers servers) {
    this.servers = servers;
    files = new ScratchDirectory(servers.storage(), "benchmark-pravega");
    LocalPravega.Builder settings =
        LocalPravega.builder()
            .optimizingCompiler()
            // By default, deleted streams and the log's old entries hold memory for up to a minute.
            .property("storage.garbage.collection.delay.seconds", "1")
            .property("writer.flush.threshold.milliseconds", "3000");
    if (servers == Servers.DURABLE) {
      settings.cluster().cacheMegabytes(2048).property("local.journal.sync", "true");
    } else {
      settings
          .cacheMegabytes(3072)
          .jvmOptions(Rig.readyHeap("5g"))
          // The in-memory storage of the tests keeps some deleted data, until the heap is full.
          .property("pravegaservice.storage.impl.name", "FILESYSTEM")
          .property("filesystem.root", files.path().toString());
    }
    pravega = settings.start();
    admin = StreamManager.create(pravega.clientConfig());
    plain = new PlainLoops(pravega.clientConfig(), server());
    admin.createScope(SCOPE);
  }

  /** Null for a cluster. */
  @Nullable ProcessHandle server() {
    return servers == Servers.DURABLE ? null : ProcessHandle.of(pravega.pid()).orElseThrow();
  }

  String controllerUri() {
    return pravega.controllerUri().toString();
  }

  /** The bytes of all indexes, keys included. */
  long indexBytes() {

    try (KeyValueTableFactory tables =
            KeyValueTableFactory.withScope(SCOPE, pravega.clientConfig());
        KeyValueTable table =
            tables.forKeyValueTable(
                "flink-indexes", KeyValueTableClientConfiguration.builder().build())) {
      // The server would put more entries into one reply than a reply may hold.
      List<TableKey> keys = new ArrayList<>();
      table
          .iterator()
          .maxIterationSize(100)
          .all()
          .keys()
          .forEachRemaining(page -> keys.addAll(page.getItems()), Runnable::run)
          .join();
      return keys.stream()
          .mapToLong(
              key -> key.getPrimaryKey().remaining() + table.get(key).join().getValue().remaining())
          .sum();
    }
  }

  PlainLoops plain() {
    return plain;
  }

  PravegaStream create(int segments) {
    return create("s" + ++streams, segments);
  }

  PravegaStream create(String name, int segments) {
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
    files.close();
  }

  final class PravegaStream implements Topic {
    final String name;

    private PravegaStream(String name) {
      this.name = name;
    }

    @Override
    public Map<String, String> source(Rows shape) {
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

    Map<String, String> source(Rows shape, String assignment) {
      Map<String, String> options = source(shape);
      options.put("scan.assignment", assignment);
      return options;
    }

    @Override
    public Map<String, String> sink(Rows shape, Writing writing) {
      Map<String, String> options = source(shape);
      if (shape.isKeyed()) {
        options.put("sink.routing-key.field.name", Shape.KEY);
      }
      boolean exact = writing == Writing.EXACTLY_ONCE || writing == Writing.SPILLING_EARLY;
      options.put("sink.semantic", exact ? "exactly-once" : "at-least-once");
      if (writing == Writing.SPILLING_EARLY) {
        options.put("sink.write-ahead.buffer-size", "1 mb");
      }
      return options;
    }

    @Override
    public void require(Totals expected, EventReader reader) {
      plain.readSegments(name, expected, reader);
    }

    @Override
    public long storedBytes() {
      return plain.segments(name).stream()
          .mapToLong(range -> range.getEndOffset() - range.getStartOffset())
          .sum();
    }

    /** Removes every event. */
    void clear() {
      admin.truncateStream(
          SCOPE, name, admin.fetchStreamInfo(SCOPE, name).join().getTailStreamCut());
    }

    @Override
    public @Nullable ProcessHandle server() {
      return PravegaStore.this.server();
    }

    @Override
    public void close() {
      admin.sealStream(SCOPE, name);
      admin.deleteStream(SCOPE, name);
    }
  }
}
