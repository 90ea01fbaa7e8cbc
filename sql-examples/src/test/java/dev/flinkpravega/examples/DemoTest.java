package dev.flinkpravega.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.ChildProcess;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DemoTest {
  @TempDir private Path directory;

  /** Maven has just built everything; the script must not start a second build inside this one. */
  @BeforeAll
  static void markAsBuilt() throws IOException {
    Files.setLastModifiedTime(Path.of("target/connector.txt"), FileTime.from(Instant.now()));
  }

  @Test
  void runsThePipelineAndLeavesNoServerBehind() {
    String output = demo(0);

    assertThat(Tableau.rows(output))
        .containsExactlyInAnyOrder(
            "id,sensor,celsius",
            "2000,sensor-5,95",
            "4000,sensor-3,95",
            "6000,sensor-1,95",
            "8000,sensor-6,95",
            "10000,sensor-4,95");
    assertThat(Pattern.compile("\\w+://[\\w.]+:\\d+").matcher(output).results())
        .map(MatchResult::group)
        .hasSize(2)
        .noneMatch(server -> ChildProcess.isListening(URI.create(server).getPort()));
  }

  @Test
  @Tag("slow")
  void runsThePipelineOnACluster() {
    String output = demo(0, "--cluster");

    assertThat(output).containsPattern("Pravega is at tcp://localhost:\\d+,localhost:\\d+");
    assertThat(Tableau.rows(output)).hasSize(6).contains("10000,sensor-4,95");
  }

  @Test
  void refusesAScriptThatIsNotThere() {
    assertThat(demo(2, "nowhere.sql")).contains("No such script: nowhere.sql", "Usage");
  }

  @Test
  @Tag("extended")
  void failsWhenAStatementFails() throws IOException {
    Path script = Files.writeString(directory.resolve("my script.sql"), "SELECT * FROM nothing;\n");

    assertThat(demo(1, script.toString())).contains("'nothing' not found");
  }

  private String demo(int expectedStatus, String... arguments) {
    ProcessBuilder command = new ProcessBuilder(Path.of("demo").toAbsolutePath().toString());
    command.command().addAll(List.of(arguments));
    try (ChildProcess demo = ChildProcess.startGuarded("demo", command, directory.resolve("log"))) {
      int status = demo.awaitExit(Duration.ofSeconds(170));
      assertThat(status).as(demo.log()).isEqualTo(expectedStatus);
      return demo.log();
    }
  }
}
