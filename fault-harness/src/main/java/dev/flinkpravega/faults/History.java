package dev.flinkpravega.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Checks that a stream holds rows 0, 1, 2 and so on of each key: all of them, once, in order. */
final class History {
  private static final Pattern ROW = Pattern.compile("\\{\"k\":(\\d{1,9}),\"n\":(\\d{1,9})}");
  private static final int MOST_EXAMPLES = 12;

  private final int[] written;
  private final BitSet[] seen;
  private final List<String> examples = new ArrayList<>();
  private long repeated;
  private long outOfOrder;
  private long foreign;

  /** Takes the number of rows that were written for each key. */
  History(int[] written) {
    this.written = written.clone();
    seen = new BitSet[written.length];
    Arrays.setAll(seen, key -> new BitSet());
  }

  static byte[] row(int key, int number) {
    return ("{\"k\":" + key + ",\"n\":" + number + "}").getBytes(UTF_8);
  }

  /** Takes the stream's next event. */
  void add(byte[] event) {
    add(event, key -> true);
  }

  /** Takes the next event of a stream that is for some keys only. */
  void add(byte[] event, IntPredicate belongs) {
    String text = new String(event, UTF_8);
    Matcher row = ROW.matcher(text);
    int key = row.matches() ? Integer.parseInt(row.group(1)) : Integer.MAX_VALUE;
    if (key >= written.length || Integer.parseInt(row.group(2)) >= written[key]) {
      note(++foreign, text + " was never written");
      return;
    }
    int number = Integer.parseInt(row.group(2));
    if (!belongs.test(key)) {
      note(++foreign, text + " is in another key's stream");
    }
    int greatest = seen[key].length() - 1;
    if (seen[key].get(number)) {
      note(++repeated, text + " is repeated");
    } else if (number < greatest) {
      note(++outOfOrder, text + " comes after row " + greatest);
    }
    seen[key].set(number);
  }

  long rows() {
    return Arrays.stream(written).asLongStream().sum();
  }

  /** Counts and examples of what is wrong with the events so far; empty if nothing is. */
  List<String> violations() {
    List<String> found = new ArrayList<>(examples);
    for (int key = 0; key < written.length; key++) {
      int missing = written[key] - seen[key].cardinality();
      if (missing > 0 && found.size() < examples.size() + MOST_EXAMPLES) {
        found.add("key " + key + " lacks " + missing + " from row " + seen[key].nextClearBit(0));
      }
    }
    if (!found.isEmpty()) {
      found.add(
          0,
          String.format(
              "%d lost, %d repeated, %d out of order, %d foreign",
              lost(), repeated, outOfOrder, foreign));
    }
    return found;
  }

  private long lost() {
    return rows() - Arrays.stream(seen).mapToLong(BitSet::cardinality).sum();
  }

  /** Violations come in runs, so the examples are spread out. */
  private void note(long count, String example) {
    if (Long.bitCount(count) == 1 && examples.size() < MOST_EXAMPLES) {
      examples.add(example);
    }
  }
}
