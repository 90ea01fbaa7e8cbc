package dev.flinkpravega.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.PlainClient;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** JSON rows 0, 1, 2, ... dealt out over some keys, which make a loss or a swap easy to see. */
final class Numbered {
  static final String COLUMNS = "k STRING, n INT";
  static final int KEYS = 16;

  private Numbered() {}

  static String event(int n) {
    return "{\"k\":\"" + key(n) + "\",\"n\":" + n + "}";
  }

  /** Writes the rows from {@code from} up to, but without, {@code to}. */
  static void write(PlainClient pravega, String stream, int from, int to) {
    pravega.write(stream, to - from, i -> key(from + i), i -> event(from + i));
  }

  /** What {@code SELECT n} gives for those rows. */
  static List<String> selected(int from, int to) {
    return IntStream.range(from, to).mapToObj(n -> "+I[" + n + "]").collect(Collectors.toList());
  }

  static int count(PlainClient pravega, String stream) {
    int[] count = {0};
    pravega.forEach(stream, event -> count[0]++);
    return count[0];
  }

  /** The stream holds the first {@code count} rows, each once, and each key's in order. */
  static void assertCopied(PlainClient pravega, String stream, int count) {
    int[] next = IntStream.range(0, KEYS).toArray();
    pravega.forEach(
        stream,
        bytes -> {
          String event = new String(bytes, UTF_8);
          int n = Integer.parseInt(event, event.lastIndexOf(':') + 1, event.length() - 1, 10);
          if (n != next[n % KEYS] || !event.equals(event(n))) {
            throw new AssertionError("Expected " + event(next[n % KEYS]) + " but read " + event);
          }
          next[n % KEYS] += KEYS;
        });
    Arrays.sort(next);
    assertThat(next)
        .as("the first missing row of each key")
        .containsExactly(IntStream.range(count, count + KEYS).toArray());
  }

  private static String key(int n) {
    return "k" + n % KEYS;
  }
}
