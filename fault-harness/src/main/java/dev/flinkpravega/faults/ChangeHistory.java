package dev.flinkpravega.faults;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Checks that an upsert stream holds every row once, and after each even one its one change. */
final class ChangeHistory {
  private static final Pattern EVENT =
      Pattern.compile(
          "\\{\"k\":(\\d{1,2}),\"n\":(\\d{1,9}),\"v\":((?:\\d|null),\"__deleted\":\\w+)}");
  private static final String LOADED = "0,\"__deleted\":false";
  private static final int MOST_EXAMPLES = 12;

  private final String change;

  /** How many events each row has had. */
  private final byte[][] events;

  private final List<String> examples = new ArrayList<>();

  /** Takes the number of rows of each key, and whether the change is a deletion or an update. */
  ChangeHistory(int[] written, boolean deleted) {
    change = deleted ? "null,\"__deleted\":true" : "1,\"__deleted\":false";
    events = new byte[written.length][];
    Arrays.setAll(events, key -> new byte[written[key]]);
  }

  void add(byte[] event) {
    String text = new String(event, StandardCharsets.UTF_8);
    Matcher row = EVENT.matcher(text);
    int key = row.matches() ? Integer.parseInt(row.group(1)) : Integer.MAX_VALUE;
    if (key >= events.length || Integer.parseInt(row.group(2)) >= events[key].length) {
      note(text + " was never written");
    } else if (!row.group(3)
        .equals(events[key][Integer.parseInt(row.group(2))]++ == 0 ? LOADED : change)) {
      note(text + " is out of place");
    }
  }

  /** Examples of what is wrong; empty if nothing is. */
  List<String> violations() {
    for (int key = 0; key < events.length; key++) {
      for (int number = 0; number < events[key].length; number++) {
        if (events[key][number] != 2 - number % 2) {
          note("row " + number + " of key " + key + " has " + events[key][number] + " events");
        }
      }
    }
    return examples;
  }

  private void note(String example) {
    if (examples.size() < MOST_EXAMPLES) {
      examples.add(example);
    }
  }
}
