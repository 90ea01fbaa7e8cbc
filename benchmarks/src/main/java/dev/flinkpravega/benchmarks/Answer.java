package dev.flinkpravega.benchmarks;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The rows that a query gave, with each value as text. */
final class Answer {
  private static final Pattern NUMBER = Pattern.compile("-?\\d+(\\.\\d+)?");

  private final List<List<String>> rows;

  Answer(List<List<String>> rows) {
    this.rows = rows;
  }

  /** The very same rows, in any order, since a sort leaves that of ties open. */
  void requireSameAs(Answer other, String what) {
    require(other.sorted(), sorted(), String::equals, what);
  }

  boolean isSameAs(Answer other) {
    return sorted().equals(other.sorted());
  }

  /** The same rows in order. Engines differ in the digits that they keep of a quotient. */
  void requirePublished(Answer published, String what) {
    require(published.rows, rows, Answer::isAsPublished, what);
  }

  private static boolean isAsPublished(String published, String found) {
    if (!NUMBER.matcher(published).matches() || !NUMBER.matcher(found).matches()) {
      return published.strip().equals(found.strip());
    }
    BigDecimal wanted = new BigDecimal(published);
    BigDecimal given = new BigDecimal(found);
    int digits = Math.max(Column.MONEY_SCALE, Math.min(wanted.scale(), given.scale()));
    return wanted
            .setScale(digits, RoundingMode.HALF_UP)
            .compareTo(given.setScale(digits, RoundingMode.HALF_UP))
        == 0;
  }

  private List<List<String>> sorted() {
    return rows.stream()
        .sorted(Comparator.comparing(row -> String.join("|", row)))
        .collect(Collectors.toList());
  }

  private static void require(
      List<List<String>> expected,
      List<List<String>> found,
      BiPredicate<String, String> same,
      String what) {
    if (expected.size() != found.size()) {
      throw new IllegalStateException(
          what + ": expected " + expected.size() + " rows, but found " + found.size() + ".");
    }
    for (int i = 0; i < found.size(); i++) {
      List<String> wanted = expected.get(i);
      List<String> given = found.get(i);
      if (wanted.size() != given.size()
          || !IntStream.range(0, given.size())
              .allMatch(at -> same.test(wanted.get(at), given.get(at)))) {
        throw new IllegalStateException(
            what + ": expected " + wanted + ", but found " + given + ".");
      }
    }
  }
}
