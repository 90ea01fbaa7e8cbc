package dev.flinkpravega.sink;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Numbered rows of the form {@code key:number}, and the checks of what was read back. */
public final class Rows {
  private static final int KEYS = 37;

  private Rows() {}

  public static String row(long number) {
    return "key" + number % KEYS + ":" + number;
  }

  public static String keyOf(String row) {
    return row.substring(0, row.indexOf(':'));
  }

  public static long numberOf(String row) {
    return Long.parseLong(row.substring(row.indexOf(':') + 1));
  }

  /** Rows 0 to {@code count - 1}, each once, and in order within each key. */
  public static void assertExactlyOnce(List<String> rows, int count) {
    assertAtLeastOnce(rows, count);
    assertThat(rows.size()).as("rows in the stream").isEqualTo(count);
  }

  /** As {@link #assertExactlyOnce}, looking only at each row's first copy. */
  public static void assertAtLeastOnce(List<String> rows, int count) {
    BitSet seen = new BitSet();
    Map<String, Integer> latest = new HashMap<>();
    for (String row : rows) {
      int number = (int) numberOf(row);
      if (!seen.get(number)) {
        seen.set(number);
        Integer before = latest.put(keyOf(row), number);
        if (before != null && before > number) {
          throw new AssertionError("Row " + number + " comes after row " + before + " of its key.");
        }
      }
    }
    assertThat(seen.nextClearBit(0)).as("first missing row").isEqualTo(count);
    assertThat(seen.length()).as("last row + 1").isEqualTo(count);
  }
}
