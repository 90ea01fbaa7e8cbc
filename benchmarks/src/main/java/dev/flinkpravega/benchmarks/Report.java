package dev.flinkpravega.benchmarks;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Collects scenarios' results as Markdown: one table of targets, then one of figures for each. */
final class Report {
  private final StringBuilder targets =
      new StringBuilder(header(List.of("Scenario", "Contender", "Target", "Measured", "Verdict")));
  private final StringBuilder figures = new StringBuilder();

  void add(String scenario, String description, Results results, List<Target> aims) {
    for (Target target : aims) {
      targets.append("| ").append(scenario).append(' ').append(row(target.cells(results)));
    }
    List<Metric> metrics =
        results.contenders().stream()
            .flatMap(contender -> results.of(contender).keySet().stream())
            .distinct()
            .sorted()
            .collect(Collectors.toList());
    List<String> titles = new ArrayList<>(List.of("Contender"));
    metrics.forEach(metric -> titles.add(metric.label));
    figures.append("\n**" + scenario + "**: " + description + "\n\n" + header(titles));
    for (String contender : results.contenders()) {
      List<String> cells = new ArrayList<>(List.of(contender));
      metrics.forEach(metric -> cells.add(cell(results.of(contender).get(metric))));
      figures.append(row(cells));
    }
  }

  /** A table with a column for each contender, and a row for each part of its work. */
  void addDetails(Metric metric, Map<String, Map<String, Double>> byContender) {
    List<String> titles = new ArrayList<>(List.of(metric.label));
    Map<String, List<String>> rows = new LinkedHashMap<>();
    byContender.forEach(
        (contender, parts) -> {
          titles.add(contender);
          parts.forEach(
              (part, value) ->
                  rows.computeIfAbsent(part, name -> new ArrayList<>(List.of(name)))
                      .add(Metric.format(value)));
        });
    figures.append('\n').append(header(titles));
    rows.values().forEach(cells -> figures.append(row(cells)));
  }

  void addFailure(String scenario) {
    targets.append(row(List.of(scenario, "", "", "", "**failed**")));
  }

  private static String cell(@Nullable Sample sample) {
    if (sample == null) {
      return "";
    }
    return sample.size() == 1
        ? Metric.format(sample.median())
        : String.format(
            "%s (%s–%s)",
            Metric.format(sample.median()),
            Metric.format(sample.min()),
            Metric.format(sample.max()));
  }

  private static String header(List<String> titles) {
    return row(titles) + "|---".repeat(titles.size()) + "|\n";
  }

  private static String row(List<String> cells) {
    return "| " + String.join(" | ", cells) + " |\n";
  }

  String markdown() {
    return "## Targets\n\n" + targets + "\n## Figures\n\nMedian (least–greatest).\n" + figures;
  }
}
