package dev.flinkpravega.benchmarks;

import dev.flinkpravega.benchmarks.PravegaStore.PravegaStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Rows that name one of a hundred streams, beside the same rows in one stream. */
final class StreamsScenario {
  private static final int STREAMS = 100;

  /** The key without its last digit. */
  private static final int NAME_LENGTH = "key-00".length();

  private final Rig rig;
  private final Shape shape;
  private final int rows;
  private final Map<String, Totals> expected = new HashMap<>();
  private final List<PravegaStream> streams = new ArrayList<>();

  StreamsScenario(Rig rig, Shape shape, int rows) {
    this.rig = rig;
    this.shape = shape;
    this.rows = rows;
    for (int row = 0; row < rows; row++) {
      expected
          .computeIfAbsent(shape.key(row).substring(0, NAME_LENGTH), name -> new Totals())
          .addEvent(shape.event(row));
    }
  }

  void run(Contest contest) throws Exception {
    Totals all = Totals.sum(expected.values());
    try {
      expected.keySet().forEach(name -> streams.add(rig.pravega.create(name, 1)));
      for (Topic.Writing writing :
          List.of(Topic.Writing.AT_LEAST_ONCE, Topic.Writing.EXACTLY_ONCE)) {
        String semantic = writing.name().toLowerCase(Locale.ROOT).replace('_', '-');
        contest.enter(semantic + ", " + STREAMS + " streams", () -> toMany(writing));
        contest.enter(semantic + ", 1 stream", () -> toOne(writing, all));
        contest.expect(
            Target.atLeast(semantic + ", " + STREAMS + " streams", Metric.RATE, 0.7)
                .times(semantic + ", 1 stream"));
      }
      contest.run(shape.describe(rows));
    } finally {
      each(streams, PravegaStream::close);
    }
  }

  /** All at once, because the client waits a second for each. */
  static <T> void each(List<T> streams, Consumer<T> action) {
    streams.stream()
        .map(
            stream ->
                CompletableFuture.runAsync(
                    () -> action.accept(stream), task -> new Thread(task).start()))
        .collect(Collectors.toList())
        .forEach(CompletableFuture::join);
  }

  private Map<Metric, Double> toOne(Topic.Writing writing, Totals all) {
    try (Topic stream = rig.pravega.create(Rig.SEGMENTS)) {
      Map<Metric, Double> figures = rig.write(stream, shape, rows, writing);
      stream.require(all);
      return figures;
    }
  }

  private Map<Metric, Double> toMany(Topic.Writing writing) {
    Map<String, String> options = streams.get(0).sink(shape, writing);
    options.remove("stream");
    options.putAll(Map.of("scope", PravegaStore.SCOPE, "sink.stream-pattern", "key-.*"));
    List<Column> named = new ArrayList<>(shape.columns());
    named.add(Column.keyPrefix("target", NAME_LENGTH));
    Feed feed = new Feed(shape, named, rows, Feed.UNTHROTTLED);
    Job job =
        rig.flink.start(
            Cluster.copy(
                rig.flink.table(feed),
                rig.flink.table(
                    Column.declare(shape.columns()) + ", `stream` STRING METADATA", options)));
    job.await("the writers to start", feed::isReady);
    Map<Metric, Double> figures = rig.measure(feed, job, rig.pravega.server());
    for (PravegaStream stream : streams) {
      stream.require(Objects.requireNonNull(expected.get(stream.name)));
    }
    each(streams, PravegaStream::clear);
    return figures;
  }
}
