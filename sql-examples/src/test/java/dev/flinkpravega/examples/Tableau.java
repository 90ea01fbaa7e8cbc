package dev.flinkpravega.examples;

import java.util.List;
import java.util.stream.Collectors;

/** Reads the tables that the SQL client prints. */
final class Tableau {
  private Tableau() {}

  /** Every row and heading, as its cells joined by commas, without the mark of an insertion. */
  static List<String> rows(String output) {
    return output
        .lines()
        .map(String::trim)
        .filter(line -> line.startsWith("|"))
        .map(line -> line.replaceAll(" *\\| *", ",").replaceAll("^,(op,|\\+I,)?|,$", ""))
        .collect(Collectors.toList());
  }
}
