package dev.flinkpravega.localflink;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Runs the scripts of a Flink distribution, in a copy whose jars are links to the original's. */
final class DistributedFlink extends Flink {
  private final Path original;

  DistributedFlink(Path original) {
    if (!Files.isRegularFile(original.resolve("conf/config.yaml"))) {
      throw new IllegalArgumentException(original + " has no conf/config.yaml; is it Flink 1.20+?");
    }
    this.original = original.toAbsolutePath();
  }

  @Override
  void install(Path home) throws IOException {
    for (String directory : List.of("bin", "conf", "lib", "opt")) {
      Path target = Files.createDirectories(home.resolve(directory));
      try (Stream<Path> files = Files.list(original.resolve(directory))) {
        for (Path file : files.collect(Collectors.toList())) {
          Path copy = target.resolve(file.getFileName());
          if (file.toString().endsWith(".jar")) {
            Files.createSymbolicLink(copy, file);
          } else {
            Files.copy(file, copy, StandardCopyOption.COPY_ATTRIBUTES);
          }
        }
      }
    }
    // Flink refuses a total size that contradicts the parts, which the cluster sets one by one.
    Path config = home.resolve("conf/config.yaml");
    Files.write(config, withoutSection(Files.readAllLines(config), "taskmanager"));
  }

  @Override
  ProcessBuilder command(Program program, Path home, Path log, ProcessSettings settings) {
    ProcessBuilder command =
        new ProcessBuilder(home.resolve("bin").resolve(program.script()).toString());
    command.command().addAll(program.scriptArguments());
    List<String> options = new ArrayList<>(settings.jvmOptions);
    if (!settings.optimizingCompiler) {
      options.add("-XX:TieredStopAtLevel=1");
    }
    command.environment().put("JDK_JAVA_OPTIONS", String.join(" ", options));
    command.environment().put("JAVA_HOME", System.getProperty("java.home"));
    command.environment().put("FLINK_PID_DIR", home.toString());
    return command;
  }

  private static List<String> withoutSection(List<String> yaml, String section) {
    List<String> kept = new ArrayList<>();
    boolean inside = false;
    for (String line : yaml) {
      if (!line.isEmpty() && Character.isLetter(line.charAt(0))) {
        inside = line.startsWith(section);
      }
      if (!inside) {
        kept.add(line);
      }
    }
    return kept;
  }

  @Override
  public String toString() {
    return "the distribution " + original.getFileName();
  }
}
