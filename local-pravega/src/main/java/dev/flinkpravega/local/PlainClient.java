package dev.flinkpravega.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.ManagedChannelBuilder;
import io.pravega.client.ClientConfig;
import io.pravega.client.EventStreamClientFactory;
import io.pravega.client.connection.impl.ConnectionFactory;
import io.pravega.client.connection.impl.ConnectionPool;
import io.pravega.client.connection.impl.ConnectionPoolImpl;
import io.pravega.client.connection.impl.SocketConnectionFactoryImpl;
import io.pravega.client.control.impl.Controller;
import io.pravega.client.control.impl.ControllerImpl;
import io.pravega.client.control.impl.ControllerImplConfig;
import io.pravega.client.segment.impl.Segment;
import io.pravega.client.stream.EventStreamWriter;
import io.pravega.client.stream.EventWriterConfig;
import io.pravega.client.stream.ScalingPolicy;
import io.pravega.client.stream.Stream;
import io.pravega.client.stream.StreamConfiguration;
import io.pravega.client.stream.StreamCut;
import io.pravega.client.stream.impl.ByteBufferSerializer;
import io.pravega.client.stream.impl.ClientFactoryImpl;
import io.pravega.client.stream.impl.StreamCutImpl;
import io.pravega.client.stream.impl.WriterPosition;
import io.pravega.shared.protocol.netty.PravegaNodeUri;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Fills and inspects the streams of one scope with Pravega's own client, sharing no code with the
 * connector. It goes round the server's proxy, so faults do not touch it. Thread-safe.
 */
public final class PlainClient implements AutoCloseable {
  private static final String GROUP_PREFIX = "_RG";

  private final LocalPravega pravega;
  private final String scope;
  private final ConnectionPool connections;
  private final Controller controller;
  private final ClientFactoryImpl clients;
  private final SegmentScanner scanner;

  /** Works in a new scope with a unique name. */
  public PlainClient(LocalPravega pravega) {
    this(pravega, "s" + UUID.randomUUID().toString().substring(0, 13));
  }

  /** Works in the given scope, which it creates if it is missing. */
  public PlainClient(LocalPravega pravega, String scope) {
    ClientConfig config = pravega.directClientConfig();
    this.pravega = pravega;
    this.scope = scope;
    ConnectionFactory sockets = new SocketConnectionFactoryImpl(config);
    ControllerImplConfig.ControllerImplConfigBuilder calls =
        ControllerImplConfig.builder().clientConfig(config).maxBackoffMillis(1000);
    if (pravega.isCluster()) {
      Detours detours = new Detours(pravega, sockets);
      connections = new ConnectionPoolImpl(config, detours);
      controller =
          new Direct(detours.toControllers(), calls.retryAttempts(100).timeoutMillis(5000).build());
    } else {
      connections = new ConnectionPoolImpl(config, sockets);
      controller = new Direct(calls.build());
    }
    clients = new ClientFactoryImpl(scope, controller, connections);
    scanner = new SegmentScanner(controller, connections);
    get(controller.createScope(scope));
  }

  public String scope() {
    return scope;
  }

  /** The URI to give to the code under test. */
  public URI controllerUri() {
    return pravega.controllerUri();
  }

  /** For whatever this class lacks. Do not close it. */
  public Controller controller() {
    return controller;
  }

  /** For whatever this class lacks. Do not close it. */
  public EventStreamClientFactory clientFactory() {
    return clients;
  }

  public Stream stream(String name) {
    return Stream.of(scope, name);
  }

  /** Creates a stream of equal segments, which {@link #scale} can change to any other number. */
  public void createStream(String stream, int segments) {
    createStream(stream, fixed(segments));
  }

  public void createStream(String stream, StreamConfiguration configuration) {
    get(controller.createStream(scope, stream, configuration));
  }

  /** Writes the events in order, all with one routing key. */
  public void write(String stream, String... events) {
    write(stream, Arrays.asList(events), event -> "");
  }

  /** Writes the events in order, each with the routing key that the function gives it. */
  public void write(String stream, List<String> events, Function<String, String> key) {
    write(stream, events.size(), i -> key.apply(events.get(i)), events::get);
  }

  /** Writes events 0 to {@code count - 1} without holding them all. */
  public void write(String stream, int count, IntFunction<String> key, IntFunction<String> event) {
    writeBytes(stream, count, key, i -> event.apply(i).getBytes(UTF_8));
  }

  /** Writes the events in order, all with one routing key. */
  public void writeBytes(String stream, byte[]... events) {
    writeBytes(stream, events.length, i -> "", i -> events[i]);
  }

  /** Writes events 0 to {@code count - 1}, and returns once the server has them all. */
  public void writeBytes(
      String stream, int count, IntFunction<String> key, IntFunction<byte[]> event) {
    AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
    try (EventStreamWriter<ByteBuffer> writer = writer(stream)) {
      for (int i = 0; i < count; i++) {
        var unused =
            writer
                .writeEvent(key.apply(i), ByteBuffer.wrap(event.apply(i)))
                .whenComplete((done, e) -> failure.compareAndSet(null, e));
      }
      writer.flush();
    }
    if (failure.get() != null) {
      throw new IllegalStateException("Could not write to " + stream, failure.get());
    }
  }

  /**
   * Notes that everything now in the stream is at or before this time. Pravega turns such notes
   * into a watermark every few seconds.
   */
  public void noteTime(String stream, long timestamp) {
    get(
        controller.noteTimestampFromWriter(
            "plain-client",
            stream(stream),
            timestamp,
            WriterPosition.builder().segments(scanner.tail(stream(stream))).build()));
  }

  /** Every event now in the stream, as text; see {@link #forEach} for the order. */
  public List<String> readAll(String stream) {
    List<String> events = new ArrayList<>();
    forEach(stream, event -> events.add(new String(event, UTF_8)));
    return events;
  }

  /** Every event now in the stream; see {@link #forEach} for the order. */
  public List<byte[]> readAllBytes(String stream) {
    List<byte[]> events = new ArrayList<>();
    forEach(stream, events::add);
    return events;
  }

  /** Visits every event now in the stream, older segments first, so each key's come in order. */
  public void forEach(String stream, Consumer<byte[]> visitor) {
    scanner.segments(stream(stream)).forEach(segment -> scanner.read(segment, visitor));
  }

  /** Every event now in the stream, as text, by segment id in ascending order. */
  public Map<Long, List<String>> readBySegment(String stream) {
    Map<Long, List<String>> events = new TreeMap<>();
    for (Segment segment : scanner.segments(stream(stream))) {
      List<String> ofSegment = new ArrayList<>();
      scanner.read(segment, event -> ofSegment.add(new String(event, UTF_8)));
      events.put(segment.getSegmentId(), ofSegment);
    }
    return events;
  }

  /** The ids of the open segments, in ascending order. */
  public List<Long> segments(String stream) {
    return get(controller.getCurrentSegments(scope, stream)).getSegments().stream()
        .map(Segment::getSegmentId)
        .sorted()
        .collect(Collectors.toList());
  }

  /** The segment stores of a cluster that now hold the stream's open segments. */
  public List<Node> storesOf(String stream) {
    return segments(stream).stream()
        .map(
            id ->
                get(
                    controller.getEndpointForSegment(
                        new Segment(scope, stream, id).getScopedName())))
        .map(store -> pravega.storeAt(store.getPort()))
        .distinct()
        .sorted()
        .map(pravega.cluster().stores()::get)
        .collect(Collectors.toList());
  }

  /** Replaces all open segments by this many equal ones, and returns when that is done. */
  public void scale(String stream, int segments) {
    StreamConfiguration configuration = get(controller.getStreamConfiguration(scope, stream));
    if (configuration.getScalingPolicy().getMinNumSegments() > segments) {
      // Pravega refuses to go below the least count. Under a fixed policy, lowering it rescales.
      get(controller.updateStream(scope, stream, withFixed(configuration, segments)));
      if (segments(stream).size() == segments) {
        return;
      }
    }
    Map<Double, Double> ranges = new HashMap<>();
    for (int i = 0; i < segments; i++) {
      ranges.put((double) i / segments, (double) (i + 1) / segments);
    }
    // A commit that rolls over a scale renames the open segments, and the request is then refused.
    for (int attempt = 0; attempt < 100; attempt++) {
      if (tryScale(stream, segments(stream), ranges)) {
        return;
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
    }
    throw new IllegalStateException("Pravega refused to scale " + stream + " to " + segments);
  }

  /** Replaces some segments by new ones for the given key ranges, each from key to value. */
  public void scale(String stream, List<Long> segmentsToSeal, Map<Double, Double> ranges) {
    if (!tryScale(stream, segmentsToSeal, ranges)) {
      throw new IllegalStateException("Pravega refused to scale " + stream + " to " + ranges);
    }
  }

  public void seal(String stream) {
    get(controller.sealStream(scope, stream));
  }

  /** Removes everything before the cut, which is text from {@link #tailCut}. */
  public void truncate(String stream, String cut) {
    get(controller.truncateStream(scope, stream, StreamCut.from(cut)));
  }

  public void delete(String stream) {
    seal(stream);
    get(controller.deleteStream(scope, stream));
  }

  /** The position of the oldest event that is still there, as {@link StreamCut#asText}. */
  public String headCut(String stream) {
    return new StreamCutImpl(stream(stream), scanner.head(stream(stream))).asText();
  }

  /** The position after the newest event, as {@link StreamCut#asText}. */
  public String tailCut(String stream) {
    return new StreamCutImpl(stream(stream), scanner.tail(stream(stream))).asText();
  }

  /** The bytes that have not been truncated, with the events' headers. */
  public long retainedBytes(String stream) {
    return scanner.retainedBytes(stream(stream));
  }

  /** The scope's streams in order of name, without Pravega's internal ones. */
  public List<String> streams() {
    return allStreams().stream().filter(name -> !name.startsWith("_")).collect(Collectors.toList());
  }

  /** The scope's reader groups in order of name. */
  public List<String> readerGroups() {
    return allStreams().stream()
        .filter(name -> name.startsWith(GROUP_PREFIX))
        .map(name -> name.substring(GROUP_PREFIX.length()))
        .collect(Collectors.toList());
  }

  /** Closes the connections. The scope and its streams stay. */
  @Override
  public void close() {
    clients.close();
    controller.close();
    connections.close();
  }

  static <T> T get(CompletableFuture<T> future) {
    return future.orTimeout(2, TimeUnit.MINUTES).join();
  }

  private boolean tryScale(String stream, List<Long> toSeal, Map<Double, Double> ranges) {
    return get(
        controller
            .scaleStream(stream(stream), toSeal, ranges, ImpatientExecutor.INSTANCE)
            .getFuture());
  }

  private Set<String> allStreams() {
    Set<String> names = new TreeSet<>();
    controller.listStreams(scope).asIterator().forEachRemaining(s -> names.add(s.getStreamName()));
    return names;
  }

  private EventStreamWriter<ByteBuffer> writer(String stream) {
    EventWriterConfig config = EventWriterConfig.builder().enableLargeEvents(true).build();
    return clients.createEventWriter(stream, new ByteBufferSerializer(), config);
  }

  private static StreamConfiguration fixed(int segments) {
    return withFixed(StreamConfiguration.builder().build(), segments);
  }

  private static StreamConfiguration withFixed(StreamConfiguration configuration, int segments) {
    return configuration.toBuilder().scalingPolicy(ScalingPolicy.fixed(segments)).build();
  }

  /** Finds segment stores behind the proxy, and caches nothing. */
  private final class Direct extends ControllerImpl {
    /** Names no class of gRPC, which the connector's jar has moved for its copy of the client. */
    Direct(ControllerImplConfig config) {
      super(config, connections.getInternalExecutor());
    }

    Direct(ManagedChannelBuilder<?> channel, ControllerImplConfig config) {
      super(channel, config, connections.getInternalExecutor(), null);
    }

    @Override
    public CompletableFuture<PravegaNodeUri> getEndpointForSegment(String segment) {
      return getPravegaNodeUri(Segment.fromScopedName(segment))
          .thenApply(store -> new PravegaNodeUri(pravega.directStoreHost(), store.getPort()));
    }
  }
}
