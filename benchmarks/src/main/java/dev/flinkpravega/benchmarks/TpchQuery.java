package dev.flinkpravega.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One of TPC-H's queries, from the generator's jar, in Flink's dialect. */
final class TpchQuery {
  static final int COUNT = 22;

  /** The scale of {@link #publishedAnswer()}. */
  static final double PUBLISHED_SCALE = 0.01;

  final String name;
  final String sql;
  private final int number;

  TpchQuery(int number) {
    this.number = number;
    name = "query " + number;
    sql =
        lines("sql")
            .collect(Collectors.joining("\n"))
            .replaceAll("decimal '([\\d.]+)'", "$1")
            .replaceAll("date\\(('[\\d-]+')\\)", "DATE $1")
            .replaceAll("\\bvalue\\b", "`value`")
            .replaceAll("CREATE OR REPLACE VIEW (\\w+) AS([^;]+);", "WITH $1 AS ($2)")
            .replace(";", "");
  }

  boolean reads(String table) {
    return Pattern.compile("\\b" + table + "\\b").matcher(sql).find();
  }

  Answer publishedAnswer() {
    return new Answer(
        lines("result")
            .map(line -> List.of(line.replaceFirst("\\|$", "").split("\\|", -1)))
            .collect(Collectors.toList()));
  }

  private Stream<String> lines(String extension) {
    String file = "queries/q" + number + "." + extension;
    try (InputStream in = Objects.requireNonNull(TpchTable.class.getResourceAsStream(file), file)) {
      return new String(in.readAllBytes(), UTF_8)
          .lines()
          .filter(line -> !line.isBlank() && !line.startsWith("--"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
