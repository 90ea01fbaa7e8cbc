package dev.flinkpravega.benchmarks;

import io.pravega.client.BatchClientFactory;
import io.pravega.client.ClientConfig;
import io.pravega.client.EventStreamClientFactory;
import io.pravega.client.admin.ReaderGroupManager;
import io.pravega.client.batch.SegmentIterator;
import io.pravega.client.batch.SegmentRange;
import io.pravega.client.stream.EventStreamReader;
import io.pravega.client.stream.EventStreamWriter;
import io.pravega.client.stream.EventWriterConfig;
import io.pravega.client.stream.ReaderConfig;
import io.pravega.client.stream.ReaderGroupConfig;
import io.pravega.client.stream.Serializer;
import io.pravega.client.stream.Stream;
import io.pravega.client.stream.StreamCut;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Pravega's own client with its defaults, on as many threads as a job has subtasks. */
final class PlainLoops implements AutoCloseable {
  private static final int THREADS = Cluster.PARALLELISM;
  private static final long READ_MILLIS = 5;
  private static final Serializer<ByteBuffer> NO_COPY =
      new Serializer<>() {
        @Override
        public ByteBuffer serialize(ByteBuffer event) {
          return event;
        }

        @Override
        public ByteBuffer deserialize(ByteBuffer event) {
          return event;
        }
      };

  private final @Nullable ProcessHandle server;
  private final EventStreamClientFactory clients;
  private final BatchClientFactory batches;
  private final ReaderGroupManager groups;
  private final ExecutorService threads = Executors.newFixedThreadPool(THREADS);

  PlainLoops(ClientConfig config, @Nullable ProcessHandle server) {
    this.server = server;
    clients = EventStreamClientFactory.withScope(PravegaStore.SCOPE, config);
    batches = BatchClientFactory.withScope(PravegaStore.SCOPE, config);
    groups = ReaderGroupManager.withScope(PravegaStore.SCOPE, config);
  }

  /** A writeEvent loop over ready-made bytes, with one flush at the end. */
  Map<Metric, Double> write(String stream, Shape shape, int rows) {
    List<EventStreamWriter<ByteBuffer>> writers =
        each(t -> clients.createEventWriter(stream, NO_COPY, EventWriterConfig.builder().build()));
    Meter meter = new Meter(server);
    inParallel(
        thread -> {
          EventStreamWriter<ByteBuffer> writer = writers.get(thread);
          for (int row = thread; row < rows; row += THREADS) {
            ByteBuffer event = ByteBuffer.wrap(shape.event(row));
            var unused =
                shape.isKeyed()
                    ? writer.writeEvent(shape.key(row), event)
                    : writer.writeEvent(event);
          }
          writer.flush();
        });
    Map<Metric, Double> figures = meter.stop(rows);
    writers.forEach(EventStreamWriter::close);
    return figures;
  }

  List<SegmentRange> segments(String stream) {
    List<SegmentRange> ranges = new ArrayList<>();
    batches
        .getSegments(
            Stream.of(PravegaStore.SCOPE, stream), StreamCut.UNBOUNDED, StreamCut.UNBOUNDED)
        .getIterator()
        .forEachRemaining(ranges::add);
    return ranges;
  }

  /** The batch client's iterators, which need no reader group. */
  Map<Metric, Double> readSegments(String stream, Totals expected, EventReader reader) {
    List<SegmentRange> ranges = segments(stream);
    List<Totals> totals = each(thread -> new Totals());
    Meter meter = new Meter(server);
    inParallel(
        thread -> {
          Totals own = totals.get(thread);
          for (int i = thread; i < ranges.size(); i += THREADS) {
            try (SegmentIterator<ByteBuffer> events = batches.readSegment(ranges.get(i), NO_COPY)) {
              events.forEachRemaining(event -> reader.add(event, own));
            }
          }
        });
    Map<Metric, Double> figures = meter.stop(expected.count());
    Totals.sum(totals).require(expected);
    return figures;
  }

  /**
   * A readNextEvent loop in a reader group. Readers take their segments before the clock starts.
   */
  Map<Metric, Double> readAsGroup(String stream, Totals expected) {
    String group = "g" + UUID.randomUUID();
    groups.createReaderGroup(
        group,
        ReaderGroupConfig.builder().stream(Stream.of(PravegaStore.SCOPE, stream))
            .disableAutomaticCheckpoints()
            .build());
    List<EventStreamReader<ByteBuffer>> readers =
        each(t -> clients.createReader("r" + t, group, NO_COPY, ReaderConfig.builder().build()));
    List<Totals> totals = each(thread -> new Totals());
    inParallel(thread -> readOne(readers.get(thread), totals.get(thread)));
    Meter meter = new Meter(server);
    inParallel(
        thread -> {
          while (!Thread.currentThread().isInterrupted()
              && (readOne(readers.get(thread), totals.get(thread))
                  || Totals.sum(totals).count() < expected.count())) {
            Thread.onSpinWait();
          }
        });
    Map<Metric, Double> figures = meter.stop(expected.count());
    readers.forEach(EventStreamReader::close);
    groups.deleteReaderGroup(group);
    Totals.sum(totals).require(expected);
    return figures;
  }

  private static boolean readOne(EventStreamReader<ByteBuffer> reader, Totals totals) {
    ByteBuffer event = reader.readNextEvent(READ_MILLIS).getEvent();
    if (event != null) {
      totals.addEvent(event);
    }
    return event != null;
  }

  private static <T> List<T> each(IntFunction<T> forThread) {
    return IntStream.range(0, THREADS).mapToObj(forThread).collect(Collectors.toList());
  }

  private void inParallel(IntConsumer work) {
    each(thread -> CompletableFuture.runAsync(() -> work.accept(thread), threads))
        .forEach(done -> done.orTimeout(Job.DEADLINE.toSeconds(), TimeUnit.SECONDS).join());
  }

  @Override
  public void close() {
    threads.shutdownNow();
    groups.close();
    batches.close();
    clients.close();
  }
}
