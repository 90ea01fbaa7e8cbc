package dev.flinkpravega.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/**
 * Draws the README's chart as SVG, from the tables of targets that the benchmark prints. It needs
 * only the JDK, so {@code java Chart.java FILE} runs it.
 */
final class Chart {
  private static final int ROW = 24;
  private static final int LABELS = 400;
  private static final int PIXELS_PER_DOUBLING = 62;

  /** Where a ratio of 1 is. Bars to the left of it have room for two doublings and a label. */
  private static final int AXIS = LABELS + 2 * PIXELS_PER_DOUBLING + 40;

  /** A line of one item is a heading. The others have a label, and how their table row begins. */
  private static final List<List<String>> LINES =
      List.of(
          List.of("JSON rows of 130 bytes, against Kafka's connector"),
          List.of("Read", "read-130b | reader-group | k rows/s", "Kafka"),
          List.of("Write at least once", "write-130b | at-least-once | k rows/s", "Kafka"),
          List.of("Write exactly once", "write-130b | exactly-once | k rows/s", "Kafka exactly"),
          List.of("p99 latency, at least once", "latency | at-least-once | p99", "Kafka"),
          List.of("Query 1 % of a 2 GB history, with an index", "history-peers | 1 %", "Kafka"),
          List.of("pravega-arrow, against Kafka's best format and compression"),
          List.of("Read 6 columns", "columns-read-130b | Pravega, 6", "Kafka"),
          List.of("Read 2 columns of 30", "columns-read-1kib | Pravega, 2", "Kafka"),
          List.of(
              "Write 130 bytes exactly once (Kafka at least once)",
              "columns-write-130b |",
              "Kafka"),
          List.of(
              "Write 1 KiB exactly once (Kafka at least once)", "columns-write-1kib |", "Kafka"),
          List.of("Against Paimon"),
          List.of("Lookup join", "lookup | in memory", "Paimon"),
          List.of("TPC-H: bytes stored", "tpch-load | Pravega | stored", "Paimon"),
          List.of("TPC-H: load", "tpch-load | Pravega | load", "Paimon"),
          List.of("TPC-H: all 22 queries", "tpch-all |", "Paimon"),
          List.of("COUNT(*)", "tpch-lineitem | Pravega, count", "Paimon"),
          List.of("A sum over a table with a key", "tpch-orders | Pravega, sum", "Paimon"));

  private Chart() {}

  public static void main(String[] args) throws IOException {
    System.out.print(draw(Files.readAllLines(Path.of(args[0]))));
  }

  static String draw(List<String> report) {
    int height = (LINES.size() + 2) * ROW;
    StringBuilder svg = new StringBuilder();
    add(
        svg,
        "<svg xmlns='http://www.w3.org/2000/svg' width='880' height='%d' font-family='sans-serif' font-size='14'>",
        height);
    add(svg, "<rect width='100%%' height='100%%' fill='white'/>");
    add(svg, "<text x='%d' y='18' text-anchor='end'>times worse</text>", AXIS - 10);
    add(svg, "<text x='%d' y='18'>times better (log scale)</text>", AXIS + 10);
    int y = 18;
    for (List<String> line : LINES) {
      y += ROW;
      if (line.size() == 1) {
        add(svg, "<text x='10' y='%d' font-weight='bold'>%s</text>", y, line.get(0));
      } else {
        add(svg, "<text x='24' y='%d'>%s</text>", y, line.get(0));
        bar(svg, y, advantage(report, line.get(1), line.get(2)));
      }
    }
    add(svg, "<path d='M%d 6V%d' stroke='black'/>", AXIS, y + 10);
    add(svg, "</svg>");
    return svg.toString();
  }

  private static void bar(StringBuilder svg, int y, double advantage) {
    boolean better = advantage >= 1;
    double times = better ? advantage : 1 / advantage;
    long width = Math.round(PIXELS_PER_DOUBLING * Math.log(times) / Math.log(2));
    add(
        svg,
        "<rect x='%d' y='%d' width='%d' height='16' fill='%s'/>",
        better ? AXIS : AXIS - width,
        y - 13,
        width,
        better ? "#2b7bba" : "#d9822b");
    add(
        svg,
        "<text x='%d' y='%d' text-anchor='%s'>%.3g</text>",
        better ? AXIS + width + 6 : AXIS - width - 6,
        y,
        better ? "start" : "end",
        times);
  }

  /** The first matching target's ratio, inverted where less is better, as for times and sizes. */
  static double advantage(List<String> report, String start, String peer) {
    String row =
        report.stream()
            .filter(line -> line.startsWith("| " + start) && line.contains("× " + peer))
            .findFirst()
            .orElseThrow(() -> new IllegalArgumentException("The report has no row for " + start));
    String measured = row.split("\\|", -1)[4].strip();
    double ratio = Double.parseDouble(measured.substring(0, measured.indexOf(' ')));
    return row.contains("≥") ? ratio : 1 / ratio;
  }

  @SuppressWarnings("AnnotateFormatMethod") // That annotation is not in the JDK.
  private static void add(StringBuilder svg, String format, Object... values) {
    svg.append(String.format(Locale.ROOT, format, values)).append('\n');
  }
}
