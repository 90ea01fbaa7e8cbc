package dev.flinkpravega.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.benchmarks.PravegaStore.PravegaStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A batch insert whose rows name their streams, and a batch read of those streams. */
final class ManyStreamsScenario {
  private static final int FEW = 50;
  private static final int MANY = 500;
  private static final String TEXT = "x".repeat(108);

  private final Rig rig;
  private final int rows;
  private final BatchSession session;

  ManyStreamsScenario(Rig rig, int rows) {
    this.rig = rig;
    this.rows = Math.max(rows, MANY);
    session = new BatchSession(rig.flink);
  }

  void run(Contest contest) throws Exception {
    session.execute(
        String.format(
            Locale.ROOT,
            "CREATE TEMPORARY TABLE numbers (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000000', 'number-of-rows' = '%d', 'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '%d')",
            rows,
            rows - 1));
    List<PravegaStream> all = new CopyOnWriteArrayList<>();
    try {
      for (int count : List.of(FEW, MANY)) {
        if (contest.admits(count + " streams")) {
          List<PravegaStream> streams = create(count, all);
          contest.enter(count + " streams", () -> measure(streams));
        }
      }
      for (Metric metric : List.of(Metric.LOAD, Metric.QUERY)) {
        contest.expect(Target.atMost(MANY + " streams", metric, 5).times(FEW + " streams"));
      }
      contest.run(String.format(Locale.ROOT, "%,d JSON rows of about 130 bytes", rows));
    } finally {
      StreamsScenario.each(all, PravegaStream::close);
    }
  }

  private List<PravegaStream> create(int count, List<PravegaStream> all) {
    PravegaStream[] streams = new PravegaStream[count];
    StreamsScenario.each(
        IntStream.range(0, count).boxed().collect(Collectors.toList()),
        number -> {
          streams[number] = rig.pravega.create("of" + count + "-" + number, 1);
          all.add(streams[number]);
        });
    session.execute(
        String.format(
            Locale.ROOT,
            "CREATE TEMPORARY TABLE of%d (n INT, text STRING, `stream` STRING METADATA) WITH ('connector' = 'pravega', 'controller-uri' = '%s', 'scope' = '%s', 'sink.stream-pattern' = 'of%d-.*', 'format' = 'json')",
            count,
            rig.pravega.controllerUri(),
            PravegaStore.SCOPE,
            count));
    return List.of(streams);
  }

  private Map<Metric, Double> measure(List<PravegaStream> streams) {
    int count = streams.size();
    double load =
        session.insert(
            "of" + count,
            String.format(
                Locale.ROOT,
                "SELECT n, '%s', 'of%d-' || CAST(MOD(n, %<d) AS STRING) FROM numbers",
                TEXT,
                count));
    List<List<String>> expected = new ArrayList<>();
    for (int first = 0; first < count; first++) {
      LongSummaryStatistics own = numbers(first, count).asLongStream().summaryStatistics();
      expected.add(
          List.of(
              "" + first,
              "" + own.getCount(),
              "" + own.getSum(),
              "" + TEXT.length() * own.getCount()));
    }
    double query =
        session.select(
            "SELECT MIN(n), COUNT(*), SUM(CAST(n AS BIGINT)), SUM(CHAR_LENGTH(text)) FROM of"
                + count
                + " GROUP BY `stream`",
            answer ->
                answer.requireSameAs(new Answer(expected), "The read of " + count + " streams"));
    for (int first = 0; first < count; first++) {
      Totals events = new Totals();
      numbers(first, count)
          .forEach(
              n ->
                  events.addEvent(("{\"n\":" + n + ",\"text\":\"" + TEXT + "\"}").getBytes(UTF_8)));
      streams.get(first).require(events);
    }
    StreamsScenario.each(streams, PravegaStream::clear);
    return Map.of(Metric.LOAD, load, Metric.QUERY, query);
  }

  private IntStream numbers(int first, int step) {
    return IntStream.iterate(first, n -> n < rows, n -> n + step);
  }
}
