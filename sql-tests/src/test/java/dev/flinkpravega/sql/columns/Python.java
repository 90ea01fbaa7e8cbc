package dev.flinkpravega.sql.columns;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.ChildProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Runs Python programs, such as those of docs/other-tools.md. */
final class Python {
  private Python() {}

  /** The page's blocks in that language, up to its section on JDBC. */
  static List<String> blocksOfTheManual(String language) throws IOException {
    String page = Files.readString(Path.of("../docs/other-tools.md"));
    return Pattern.compile("(?s)```" + language + "\n(.*?)```")
        .matcher(page.substring(0, page.indexOf("\n## JDBC")))
        .results()
        .map(block -> block.group(1))
        .collect(Collectors.toList());
  }

  /** Returns what the program printed, with its errors, and fails unless it succeeds. */
  static String run(String homeProperty, Path directory, String... arguments) throws IOException {
    ProcessBuilder command =
        new ProcessBuilder(
            Path.of(System.getProperty(homeProperty), "bin", "python").toAbsolutePath().toString());
    command.directory(directory.toFile()).command().addAll(List.of(arguments));
    // These are for the JVM that PyFlink starts.
    command.environment().keySet().removeIf(name -> name.startsWith("FLINK_"));
    command.environment().put("FLINK_LOG_DIR", directory.toString());
    command.environment().put("JAVA_HOME", System.getProperty("java.home"));
    command.environment().put("JVM_ARGS", "-XX:TieredStopAtLevel=1");
    // Or PyFlink would listen on every address, to run Python functions that no example has.
    command.environment().put("_python_worker_execution_mode", "process");
    Path log = Files.createTempFile(directory, "python", ".log");
    try (ChildProcess python = ChildProcess.startGuarded("Python", command, log)) {
      assertThat(python.awaitExit(Duration.ofSeconds(150))).as(python.log()).isZero();
      return python.log().strip();
    }
  }
}
