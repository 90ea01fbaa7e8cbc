package dev.flinkpravega.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine.ParameterException;

class ArgumentsTest {
  @Test
  void timeAloneSetsNoLimitOnRounds() {
    Arguments arguments = Arguments.parse("--seed", "0", "--minutes", "20");
    assertThat(arguments.time()).isEqualTo(Duration.ofMinutes(20));
    assertThat(arguments.rounds).isEqualTo(Integer.MAX_VALUE);
    assertThat(arguments.seed).isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "--seed 1, Give --minutes or --rounds",
    "--minutes, Missing required parameter",
    "--minutes 0, start at 1",
    "--rounds 1 --seed many, Invalid value for option",
    "--rounds 1 --format avro, pravega-arrow",
    "--rounds 1 --flink 2.1, 1.20",
    "--rounds 1 --only store_killed, needs --cluster",
    "--rounds 1 --cluster --only bookie_lost_disk, needs --large-cluster",
    "--hours 1, Unknown option",
    "--rounds 1 --flink-home nowhere, nowhere is not a Flink distribution"
  })
  void mistakeIsNamed(String line, String message) {
    assertThatExceptionOfType(ParameterException.class)
        .isThrownBy(() -> Arguments.parse(line.split(" ")))
        .withMessageContaining(message);
  }
}
