package dev.flinkpravega.benchmarks;

import dev.flinkpravega.local.Jcmd;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import jdk.jfr.Configuration;
import jdk.jfr.Recording;

/** Records single measurements with JFR, in this JVM and in Pravega's. They do not count. */
final class Profiler {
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
    Jcmd.run(pravega.pid(), "JFR.start", "name=round", "settings=profile");
    try (Recording recording = new Recording(settings)) {
      recording.start();
      measurement.call();
      recording.dump(Path.of(stem + ".jfr"));
    } finally {
      Jcmd.run(pravega.pid(), "JFR.stop", "name=round", "filename=\"" + stem + "-server.jfr\"");
    }
  }
}
