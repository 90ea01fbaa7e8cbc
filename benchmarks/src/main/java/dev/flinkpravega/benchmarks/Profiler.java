package dev.flinkpravega.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.local.ChildProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import jdk.jfr.Configuration;
import jdk.jfr.Recording;

/** Records single measurements with JFR, in this JVM and in Pravega's. They do not count. */
final class Profiler {
  private static final long JCMD_SECONDS = 60;

  private final Path folder;
  private final boolean onlyMisses;
  private final ProcessHandle pravega;

  Profiler(Path folder, boolean onlyMisses, ProcessHandle pravega) {
    this.folder = folder.toAbsolutePath();
    this.onlyMisses = onlyMisses;
    this.pravega = pravega;
  }

  boolean wants(boolean missedATarget) {
    return missedATarget || !onlyMisses;
  }

  void record(String name, Callable<?> measurement) throws Exception {
    Path stem = Files.createDirectories(folder).resolve(name.replaceAll("\\W+", "-"));
    Map<String, String> settings =
        new HashMap<>(Configuration.getConfiguration("profile").getSettings());
    // A measurement lasts a few seconds.
    settings.put("jdk.ExecutionSample#period", "2 ms");
    tellPravega("JFR.start", "name=round", "settings=profile");
    try (Recording recording = new Recording(settings)) {
      recording.start();
      measurement.call();
      recording.dump(Path.of(stem + ".jfr"));
    } finally {
      tellPravega("JFR.stop", "name=round", "filename=\"" + stem + "-server.jfr\"");
    }
  }

  private void tellPravega(String... arguments) throws IOException, InterruptedException {
    ProcessBuilder command =
        new ProcessBuilder(ChildProcess.jdkProgram("jcmd"), Long.toString(pravega.pid()));
    command.command().addAll(List.of(arguments));
    Process jcmd = command.redirectErrorStream(true).start();
    try {
      if (!jcmd.waitFor(JCMD_SECONDS, TimeUnit.SECONDS)) {
        throw new IOException("jcmd did not end within " + JCMD_SECONDS + " s.");
      }
      if (jcmd.exitValue() != 0) {
        throw new IOException(
            "jcmd failed: " + new String(jcmd.getInputStream().readAllBytes(), UTF_8));
      }
    } finally {
      jcmd.destroyForcibly();
    }
  }
}
