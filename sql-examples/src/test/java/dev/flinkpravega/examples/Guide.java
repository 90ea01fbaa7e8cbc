package dev.flinkpravega.examples;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A page of docs/guides, as the steps that a reader takes and what each should print. */
final class Guide {
  static final Path DIRECTORY = Path.of("../docs/guides");

  private static final Pattern BLOCK = Pattern.compile("(?ms)^```([^\\n]*)\\n(.*?)^```");

  private Guide() {}

  /** A statement or a shell command, with the block of output that follows it on the page. */
  static final class Step {
    final String text;

    /** The first line of that block: "text", "text varies" or "text error". Empty without one. */
    String kind = "";

    String output = "";

    Step(String text) {
      this.text = text;
    }
  }

  static List<String> pages() throws IOException {
    try (Stream<Path> files = Files.list(DIRECTORY)) {
      return files.map(file -> file.getFileName().toString()).sorted().collect(Collectors.toList());
    }
  }

  static List<Step> steps(String page) throws IOException {
    String markdown = Files.readString(DIRECTORY.resolve(page));
    List<Step> steps = new ArrayList<>();
    for (Matcher block = BLOCK.matcher(markdown); block.find(); ) {
      String kind = block.group(1);
      if (kind.equals("sql")) {
        statements(block.group(2)).forEach(statement -> steps.add(new Step(statement)));
      } else if (kind.equals("sh")) {
        steps.add(new Step(block.group(2).strip()));
      } else if (kind.startsWith("text")) {
        Step last = steps.get(steps.size() - 1);
        last.kind = kind;
        last.output = block.group(2);
      }
    }
    return steps;
  }

  static List<String> statements(String sql) {
    return Stream.of(sql.replaceAll("(?m)^ *-- .*$", "").split(";\\s*(\\n|$)"))
        .map(String::strip)
        .filter(statement -> !statement.isEmpty())
        .collect(Collectors.toList());
  }
}
