package dev.flinkpravega.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class ChartTest {
  @Test
  void theChartShowsTheResultsInTheManual() throws IOException {
    assertThat(Chart.draw(Files.readAllLines(Path.of("../docs/benchmarks.md"))))
        .isEqualToNormalizingNewlines(Files.readString(Path.of("../docs/speed.svg")));
  }

  @Test
  void aHigherRateAndAShorterTimeAreBothBetter() {
    List<String> report =
        List.of(
            "| read | ours | k rows/s ≥ 1 × files | 9 × | met |",
            "| read | ours | k rows/s ≥ 1 × Kafka | 2 × | met |",
            "| query | ours | query, ms ≤ 1 × Kafka | 0.25 × | met |");

    assertThat(Chart.advantage(report, "read", "Kafka")).isEqualTo(2);
    assertThat(Chart.advantage(report, "query", "Kafka")).isEqualTo(4);
  }
}
