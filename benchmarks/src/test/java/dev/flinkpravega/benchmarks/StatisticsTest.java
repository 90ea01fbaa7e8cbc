package dev.flinkpravega.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class StatisticsTest {
  @Test
  void medianIgnoresOrderAndOutliers() {
    assertThat(new Sample(900, 2, 1, 4, 3).median()).isEqualTo(3);
    assertThat(new Sample(4, 1, 900, 2).median()).isEqualTo(3);
  }

  @Test
  void percentileIsAValueThatWasMeasured() {
    Sample sample = new Sample(IntStream.rangeClosed(1, 200).asDoubleStream().toArray());
    assertThat(sample.percentile(99)).isEqualTo(198);
    assertThat(sample.with(201).percentile(99)).isEqualTo(199);
    assertThat(new Sample(7).percentile(99)).isEqualTo(7);
  }

  @Test
  void figuresKeepThreeDigits() {
    assertThat(Stream.of(12345.0, 1.2, 0.83333, 0.0).map(Metric::format))
        .containsExactly("12,300", "1.2", "0.833", "0");
  }

  @Test
  void warmUpsDoNotCountAndEachRoundHasAnotherOrder() throws Exception {
    List<String> turns = new ArrayList<>();
    Report report = new Report();
    Contest contest = new Contest("race", 1, 3, name -> true, null, report);
    Map<String, Iterator<Double>> rates =
        Map.of(
            "a",
            List.of(1.0, 30.0, 10.0, 20.0).iterator(),
            "b",
            List.of(1.0, 16.0, 16.0, 99.0).iterator());
    for (String name : List.of("a", "b")) {
      contest.enter(
          name,
          () -> {
            turns.add(name);
            return Map.of(Metric.RATE, rates.get(name).next());
          });
    }
    contest.expect(Target.atLeast("a", Metric.RATE, 1.25).times("b"));
    contest.expect(Target.atLeast("a", Metric.RATE, 1.5).times("b"));
    contest.expect(Target.atMost("b", Metric.RATE, 15));
    contest.run("two runners");

    assertThat(String.join("", turns)).isEqualTo("abbaabba");
    assertThat(report.markdown())
        .contains(
            "| race | a | k rows/s ≥ 1.25 × b | 1.25 × | met |",
            "| race | a | k rows/s ≥ 1.5 × b | 1.25 × | **missed** |",
            "| race | b | k rows/s ≤ 15 | 16 | **missed** |",
            "| a | 20 (10–30) |");
  }

  @Test
  void targetIsAgainstTheBestPeerAndThoseFarBehindStopEarly() throws Exception {
    List<String> turns = new ArrayList<>();
    Report report = new Report();
    Contest contest = new Contest("race", 0, 3, name -> !name.equals("absent"), null, report);
    Map.of("ours", 30.0, "slow", 10.0, "close", 18.0, "best", 20.0, "absent", 99.0)
        .forEach(
            (name, rate) ->
                contest.enter(
                    name,
                    () -> {
                      turns.add(name);
                      return Map.of(Metric.RATE, rate);
                    }));
    List<String> peers = List.of("slow", "best", "close");
    contest.narrow(peers);
    contest.expect(Target.atLeast("ours", Metric.RATE, 2).timesBestOf(peers));
    contest.expect(Target.atLeast("ours", Metric.RATE, 1).timesBestOf(List.of("slow", "absent")));
    contest.run("four runners");

    assertThat(turns).hasSize(10).containsOnlyOnce("slow").doesNotContain("absent");
    assertThat(report.markdown())
        .contains("| k rows/s ≥ 2 × best (the best of 3) | 1.5 × | **missed** |", "| slow | 10 |")
        .doesNotContain("| met |");
  }
}
