package dev.flinkpravega.sql.manual;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.sql.PravegaTableFactory;
import dev.flinkpravega.sql.catalog.CatalogSession;
import dev.flinkpravega.sql.catalog.PravegaCatalogFactory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.factories.Factory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A new option or procedure needs a test in this module, where it runs through the shaded jar. */
class CoverageTest {
  private static String tests;

  @RegisterExtension final CatalogSession session = new CatalogSession();

  @BeforeAll
  static void readTests() throws IOException {
    StringBuilder text = new StringBuilder();
    try (Stream<Path> files = Files.walk(Path.of("src/test/java"))) {
      for (Path file : (Iterable<Path>) files::iterator) {
        // OptionsTest runs no job.
        if (file.toString().endsWith("Test.java") && !file.endsWith("OptionsTest.java")) {
          text.append(Files.readString(file));
        }
      }
    }
    tests = text.toString();
  }

  @Test
  void everyOptionIsSetByATest() {
    assertThat(
            Stream.<Factory>of(new PravegaTableFactory(), new PravegaCatalogFactory())
                .flatMap(factory -> Stream.of(factory.requiredOptions(), factory.optionalOptions()))
                .flatMap(options -> options.stream().map(ConfigOption::key))
                .filter(key -> !isSet(key)))
        .as("options that no test sets")
        .isEmpty();
  }

  private static boolean isSet(String option) {
    // A column's option is set for some column.
    String key = option.replace("<name>", "n");
    return Stream.of("\"%s=", "'%s' = '", "option(\"%s\"")
        .anyMatch(form -> tests.contains(String.format(form, key)));
  }

  @Test
  void everyProcedureIsCalledByATest() throws Exception {
    List<String> names = session.sql().tables().getCatalog("p").orElseThrow().listProcedures("sys");

    assertThat(names)
        .isNotEmpty()
        .filteredOn(name -> !tests.contains("CALL sys." + name + "("))
        .isEmpty();
  }
}
