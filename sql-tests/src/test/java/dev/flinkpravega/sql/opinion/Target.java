package dev.flinkpravega.sql.opinion;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.PlainClient;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A kind of table that takes changes, and how to tell its rows without a query. */
enum Target {
  UPSERT("format=json"),
  CAPTURE("format=debezium-json"),
  CAPTURE_WITH_ROWS_BEFORE("format=debezium-json", "scan.changelog-mode=all"),
  CAPTURE_WITHOUT_KEY("format=debezium-json"),
  STREAM_PER_ROW("format=json"),
  CAPTURE_PER_ROW("format=debezium-json"),
  MATERIALIZED("format=json");

  final List<String> options;

  Target(String... options) {
    this.options = List.of(options);
  }

  /** A row then goes to one of two streams, by whether its a is odd. */
  boolean namesStreams() {
    return this == STREAM_PER_ROW || this == CAPTURE_PER_ROW;
  }

  boolean takesAnyFormat() {
    return this == UPSERT || this == STREAM_PER_ROW || this == MATERIALIZED;
  }

  List<String> streams(String table) {
    return namesStreams() ? List.of(table + "-0", table + "-1") : List.of(table);
  }

  /** Sorted, each as in {@code [1, 2, 3]}. */
  List<String> rows(PlainClient pravega, String table, List<String> key) {
    List<String> rows = new ArrayList<>();
    for (String stream : streams(table)) {
      Map<String, String> byKey = new HashMap<>();
      List<String> byRow = new ArrayList<>();
      List<String> events = new ArrayList<>();
      pravega.forEach(stream, event -> events.addAll(Events.rowsOf(event)));
      for (String event : events) {
        boolean deletes = event.contains("\"__deleted\":true") || event.contains("\"op\":\"d\"");
        String values = text(event, List.of("k", "e", "a"));
        if (deletes) {
          byKey.remove(text(event, key));
          assertThat(byRow.remove(values) || !hasRowsBefore()).as("a row for %s", event).isTrue();
        } else {
          byKey.put(text(event, key), values);
          byRow.add(values);
          assertThat(stream)
              .endsWith(
                  namesStreams() ? "-" + Math.abs(Long.parseLong(field(event, "a")) % 2) : "");
        }
      }
      if (this == CAPTURE_WITH_ROWS_BEFORE) {
        assertThat(byRow).containsExactlyInAnyOrderElementsOf(byKey.values());
      }
      rows.addAll(hasRowsBefore() ? byRow : byKey.values());
    }
    rows.sort(null);
    return rows;
  }

  private boolean hasRowsBefore() {
    return this == CAPTURE_WITH_ROWS_BEFORE || this == CAPTURE_WITHOUT_KEY;
  }

  private static String text(String event, List<String> columns) {
    return columns.stream()
        .map(column -> field(event, column))
        .collect(Collectors.toList())
        .toString();
  }

  /** Flink's change events hold one row each. */
  private static String field(String event, String column) {
    Matcher value = Pattern.compile("\"" + column + "\":([^,}]+)").matcher(event);
    assertThat(value.find()).as("%s in %s", column, event).isTrue();
    return value.group(1);
  }
}
