package dev.flinkpravega.sql.schema;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.util.List;
import org.apache.flink.table.data.DecimalData;
import org.junit.jupiter.api.Test;

class SumsTest {
  private static DecimalData decimal(String text) {
    return DecimalData.fromBigDecimal(new BigDecimal(text), 3, 1);
  }

  @Test
  void sumKeepsItsTypeOrIsNull() {
    assertThat(Sums.add((byte) 126, (byte) 1)).isEqualTo((byte) 127);
    assertThat(Sums.add((byte) 127, (byte) 1)).isNull();
    assertThat(Sums.add((short) 1, (short) 2)).isEqualTo((short) 3);
    assertThat(Sums.add(Short.MIN_VALUE, (short) -1)).isNull();
    assertThat(Sums.add(Integer.MAX_VALUE, 1)).isNull();
    assertThat(Sums.add(1L, 2L)).isEqualTo(3L);
    assertThat(Sums.add(Long.MAX_VALUE, 1L)).isNull();
    assertThat(Sums.add(1f, 2f)).isEqualTo(3f);
    assertThat(Sums.add(Float.MAX_VALUE, Float.MAX_VALUE)).isNull();
    assertThat(Sums.add(Double.MAX_VALUE, Double.MAX_VALUE)).isNull();
    assertThat(Sums.add(decimal("99.8"), decimal("0.1"))).isEqualTo(decimal("99.9"));
    assertThat(Sums.add(decimal("99.9"), decimal("0.1"))).isNull();
  }

  @Test
  void someNumbersHaveNoNegative() {
    assertThat(Sums.negate(5)).isEqualTo(-5);
    assertThat(Sums.negate(1.5f)).isEqualTo(-1.5f);
    assertThat(Sums.negate(decimal("1.5"))).isEqualTo(decimal("-1.5"));
    assertThat(List.of(Byte.MIN_VALUE, Integer.MIN_VALUE, Long.MIN_VALUE, Double.NaN))
        .allMatch(number -> Sums.negate(number) == null);
  }
}
