package dev.flinkpravega.sql.manual;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The SQL of the manual's pages. */
final class Snippets {
  private static final Path ROOT = Path.of("..");
  private static final Pattern BLOCK = Pattern.compile("(?ms)^ *```sql\n(.*?)^ *```");

  private Snippets() {}

  /** Those that have any SQL, as paths from the project's root. */
  static List<String> pages() throws IOException {
    try (Stream<Path> docs = Files.list(ROOT.resolve("docs"))) {
      return Stream.concat(
              Stream.of("README.md", "CHANGELOG.md"),
              docs.map(page -> "docs/" + page.getFileName()).sorted())
          .filter(page -> page.endsWith(".md") && !of(page).isEmpty())
          .collect(Collectors.toList());
    }
  }

  /** The text of each snippet. */
  static List<String> of(String page) {
    try {
      return BLOCK
          .matcher(Files.readString(ROOT.resolve(page)))
          .results()
          .map(block -> block.group(1))
          .collect(Collectors.toList());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** As in the SQL client, a statement ends only with a semicolon at the end of a line. */
  static List<String> statements(String snippet) {
    return Stream.of(snippet.replaceAll("(?m)^ *-- .*$", "").split(";\\s*(\n|$)"))
        .map(String::strip)
        .filter(statement -> !statement.isEmpty())
        .collect(Collectors.toList());
  }
}
