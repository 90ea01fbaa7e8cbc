package dev.flinkpravega.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TotalsTest {
  @TempDir Path directory;

  @Test
  void runsInOneFileAreAddedUpWithTheMedianOfAllTheirFaults() {
    Path file = directory.resolve("totals");
    for (int seconds : List.of(9, 1, 2)) {
      Totals.open(file);
      Totals run = new Totals();
      run.ran("Commit " + seconds);
      run.passed(new Schedule(0, 1, 0), List.of("cut"), new History(new int[] {400}), 1);
      run.addStandstills(Map.of("cut", List.of(Duration.ofSeconds(seconds))));
      run.appendTo(file);
    }
    Totals failing = new Totals();
    failing.failed(new Schedule(7, 1, 0));

    assertThat(Totals.open(file).plus(failing).report().lines())
        .containsExactly(
            "Commit 9",
            "Commit 1",
            "Commit 2",
            "     3  cut: rows flowed again after 2.0 s (median), 9.0 s (worst)",
            "reader-group: 3 rounds, 3 faults, 1,200 rows, 3 replays",
            "Every row once and in order: 3 rounds, 3 faults, 1,200 rows, 3 replays",
            "FAILED; to try again, give the same arguments but --rounds 1 --seed 7");
  }

  @Test
  void fileOfAnotherKindIsRefused() throws IOException {
    Path file = Files.writeString(directory.resolve("notes"), "notes");
    assertThatThrownBy(() -> Totals.open(file)).hasMessageContaining("holds no totals");
  }
}
