package dev.flinkpravega.sql.columns;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.Loopback;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.sql.PravegaTableFactory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Runs the manual's two Python programs. {@code .ci/run} fails if this is skipped. */
@Tag("extended")
@EnabledIfSystemProperty(named = "pyflink.home", matches = ".+")
@EnabledIfSystemProperty(named = "pyarrow.home", matches = ".+")
class PyFlinkTest {
  @TempDir private Path directory;

  @Test
  void theManualsProgramsPrintWhatTheManualShows() throws IOException {
    String jar =
        PravegaTableFactory.class.getProtectionDomain().getCodeSource().getLocation().getPath();
    StringBuilder onLoopback = new StringBuilder(".get_config()");
    Loopback.FLINK.forEach(
        (key, value) -> onLoopback.append(String.format(".set('%s', '%s')", key, value)));
    List<String> blocks = Python.blocksOfTheManual("python");
    List<String> shown = Python.blocksOfTheManual("text");
    try (PlainClient pravega = new PlainClient(LocalPravega.shared())) {
      Path program =
          Files.writeString(
              directory.resolve("manual.py"),
              (blocks.get(0) + blocks.get(1))
                  .replace(".get_config()", onLoopback)
                  .replace("/opt/jars/" + Path.of(jar).getFileName(), jar)
                  .replace("tcp://localhost:9090", pravega.controllerUri().toString())
                  .replace("'plant'", "'" + pravega.scope() + "'"));

      assertThat(Python.run("pyflink.home", directory, program.toString()))
          .contains(shown.get(0).strip());
      assertThat(Python.run("pyarrow.home", directory, "-c", blocks.get(2)))
          .isEqualTo(shown.get(1).strip());
      assertThat(pravega.readAllBytes("readings")).anyMatch(event -> event[0] == (byte) 0xFF);
    }
  }
}
