package dev.flinkpravega.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.sql.codec.EventMetadata;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;

/** Holds the docs, and the names that have been released, to the code. */
class ReferenceTest {
  /** A table row that begins with a name in backticks, and its second cell without them. */
  private static final Pattern ROW = Pattern.compile("(?m)^\\| `([^`]+)` \\| (?:`([^`]+)` )?\\|");

  private final List<ConfigOption<?>> options = new ArrayList<>();

  ReferenceTest() {
    options.addAll(new PravegaTableFactory().requiredOptions());
    options.addAll(new PravegaTableFactory().optionalOptions());
  }

  @Test
  void theOptionsPageListsEveryOptionWithItsDefault() throws IOException {
    Map<String, String> documented = rows(page("options.md"));
    assertThat(documented.keySet())
        .containsExactlyInAnyOrderElementsOf(
            options.stream().map(ConfigOption::key).collect(Collectors.toList()));
    for (ConfigOption<?> option : options) {
      String text = documented.get(option.key());
      Object value =
          text.isEmpty() ? null : Configuration.fromMap(Map.of(option.key(), text)).get(option);
      assertThat(value).as(option.key()).isEqualTo(option.defaultValue());
    }
  }

  @Test
  void theTablesPageListsEveryMetadataKeyWithItsType() throws IOException {
    Map<String, String> documented = rows(page("tables.md"));
    for (EventMetadata metadata : EventMetadata.values()) {
      assertThat(documented).containsEntry(metadata.key(), metadata.type().toString());
    }
  }

  @Test
  void releasedNamesStayAndNewOnesAreListed() throws IOException {
    List<String> names = new ArrayList<>();
    options.forEach(option -> names.add("option " + option.key()));
    for (EventMetadata metadata : EventMetadata.values()) {
      names.add("metadata " + metadata.key());
    }
    try (InputStream released = getClass().getResourceAsStream("released-names.txt")) {
      assertThat(
              new String(released.readAllBytes(), UTF_8)
                  .lines()
                  .filter(line -> !line.startsWith("#")))
          .containsExactlyInAnyOrderElementsOf(names);
    }
  }

  private static String page(String name) throws IOException {
    return Files.readString(Path.of("..", "docs", name));
  }

  private static Map<String, String> rows(String page) {
    return ROW.matcher(page)
        .results()
        .collect(
            Collectors.toMap(row -> row.group(1), row -> row.group(2) == null ? "" : row.group(2)));
  }
}
