package dev.flinkpravega.flink;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FlinkReleaseTest {
  @ParameterizedTest
  @CsvSource({
    "1.20.1, true, true",
    "1.20.1-acme-3, true, true",
    "1.20.1.7, true, true",
    "1.20.2, false, true",
    "1.20.10, false, true",
    "1.20-SNAPSHOT, true, true",
    "2.0.0_b4, true, true",
    "2.0.1, false, true",
    "2.1.0, false, false",
    "2.10-acme-1.20.1, false, false",
    "3.0.0, false, false",
    "<unknown>, true, true",
    "acme-2.2.0, true, true",
    "0.0.0, true, true",
    "99999999999.1.0, true, true",
    "'', true, true"
  })
  void guardAppliesUnlessTheVersionRulesTheFaultOut(
      String version, boolean listed, boolean earlier) {
    FlinkRelease release = FlinkRelease.of(version);

    assertThat(release.mayBeOneOf("1.20.1", "2.0.0")).isEqualTo(listed);
    assertThat(release.mayBeBefore(2, 1)).isEqualTo(earlier);
  }
}
