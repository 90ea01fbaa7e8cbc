package dev.flinkpravega.benchmarks;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.util.List;
import org.junit.jupiter.api.Test;

class RowsTest {
  private final Shape shape = Shape.json(130);

  @Test
  void eventsHaveTheStatedSizeAndTheRowsValues() {
    byte[] event = shape.event(1234);
    assertThat(event).hasSize(130);
    assertThat(new String(event, US_ASCII))
        .isEqualTo(
            "{\"id\":1000001234,\"k\":\"key-234\",\"ts\":1700000001234,\"reading\":447.25,\"level\":447,\"note\":\"%s\"}",
            shape.row(1234, shape.columns()).getString(5));
    assertThat(Shape.wide().columns()).hasSize(30);
  }

  @Test
  void checksumAcceptsAnyOrderButNoRowInPlaceOfAnother() {
    Totals expected = shape.rowTotals(4, shape.columns());
    Totals.sum(List.of(totalsOf(3, 0), totalsOf(2, 1))).require(expected);
    for (Totals wrong : List.of(totalsOf(0, 1, 2), totalsOf(0, 1, 2, 2), totalsOf(0, 0, 3, 3))) {
      assertThatIllegalStateException().isThrownBy(() -> wrong.require(expected));
    }
  }

  private Totals totalsOf(int... rows) {
    Totals totals = new Totals();
    for (int row : rows) {
      totals.addRow(shape.row(row, shape.columns()), shape.columns());
    }
    return totals;
  }
}
