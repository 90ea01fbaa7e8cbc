package dev.flinkpravega.faults;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class TableFormatTest {
  @Test
  void rowsAreCheckedAcrossBothKindsOfEvents() {
    History history = new History(new int[] {6});

    int packed = TableFormat.PRAVEGA_ARROW.forEachRow(ArrowEvents.of(0, 0, 3), history::add);
    packed += TableFormat.PRAVEGA_ARROW.forEachRow(History.row(0, 3), history::add);
    packed += TableFormat.PRAVEGA_ARROW.forEachRow(ArrowEvents.of(0, 3, 2), history::add);

    assertThat(packed).isEqualTo(5);
    assertThat(history.violations()).startsWith("1 lost, 1 repeated, 0 out of order, 0 foreign");
  }

  @Test
  void eventOfColumnsIsForeignToAJsonTable() {
    History history = new History(new int[] {3});

    TableFormat.JSON.forEachRow(ArrowEvents.of(0, 0, 3), history::add);

    assertThat(history.violations()).startsWith("3 lost, 0 repeated, 0 out of order, 1 foreign");
  }
}
