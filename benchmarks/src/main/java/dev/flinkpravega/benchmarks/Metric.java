package dev.flinkpravega.benchmarks;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Locale;

/** What a measurement can yield. */
enum Metric {
  RATE("k rows/s"),
  CLIENT_CPU("client CPU, ns/row"),
  SERVER_CPU("server CPU, ns/row"),
  TAIL("last row to commit, ms"),
  HEAP("live heap, MB"),
  CHECKPOINT("checkpoint, ms"),
  MEDIAN_LATENCY("p50, ms"),
  P99_LATENCY("p99, ms"),
  FIRST_ROW("first row, ms"),
  QUERY("query, ms"),
  LOAD("load, ms"),
  STORED("stored bytes/row"),
  BYTES_READ("% of the stream read"),
  INDEX_SIZE("index, % of the stream"),
  IDLE_CPU("% of a core per subtask"),
  COMPACTION("compaction, ms"),
  SIZE("stored, MB"),
  NEW_READER("read by a new reader, MB"),
  FLINK_CPU("Flink, % of a core"),
  PRAVEGA_CPU("Pravega, % of a core");

  final String label;

  Metric(String label) {
    this.label = label;
  }

  /** Three significant digits: the spread justifies no more. */
  static String format(double value) {
    BigDecimal rounded = BigDecimal.valueOf(value).round(new MathContext(3)).stripTrailingZeros();
    return String.format(Locale.ROOT, "%,." + Math.max(0, rounded.scale()) + "f", rounded);
  }
}
