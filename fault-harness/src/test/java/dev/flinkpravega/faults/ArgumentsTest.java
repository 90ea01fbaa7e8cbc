package dev.flinkpravega.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArgumentsTest {
  @Test
  void timeAloneSetsNoLimitOnRounds() {
    Arguments arguments = new Arguments("--seed", "0", "--minutes", "20");
    assertThat(arguments.time).isEqualTo(Duration.ofMinutes(20));
    assertThat(arguments.rounds).isEqualTo(Integer.MAX_VALUE);
    assertThat(arguments.seed).isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "--seed 1, Give --minutes or --rounds",
    "--minutes, --minutes needs a value",
    "--minutes 0, --minutes takes a whole number",
    "--rounds 1 --seed 99999999999, --seed takes a whole number",
    "--hours 1, Unknown option --hours",
    "--rounds 1 --flink-home nowhere, nowhere is not a Flink distribution"
  })
  void mistakeIsNamed(String line, String message) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new Arguments(line.split(" ")))
        .withMessageStartingWith(message);
  }
}
