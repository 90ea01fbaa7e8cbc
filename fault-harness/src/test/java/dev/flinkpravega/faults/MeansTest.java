package dev.flinkpravega.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class MeansTest {
  @Test
  void wrongClockWithoutItsLibraryIsRefusedWithTheWayOut() {
    assertThatThrownBy(() -> new Clocks("nowhere"))
        .isInstanceOf(Means.MissingException.class)
        .hasMessageContainingAll("libfaketime", "FAKETIME_LIBRARY", "--only");
  }

  @Test
  void usualRunsOnOneServerOrASmallClusterNeedNothingOfTheMachine() {
    try (Means means = new Means(Arguments.usualKinds(true, false))) {
      assertThat(means.clocks).isNull();
      assertThat(means.disk).isNull();
    }
  }
}
