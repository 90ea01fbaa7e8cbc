package dev.flinkpravega.benchmarks;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import jdk.jfr.Configuration;
import jdk.jfr.Recording;

/** Records single measurements of this JVM with JFR. Their figures do not count. */
final class Profiler {
  private final Path folder;
  private final boolean onlyMisses;

  Profiler(Path folder, boolean onlyMisses) {
    this.folder = folder;
    this.onlyMisses = onlyMisses;
  }

  boolean wants(boolean missedATarget) {
    return missedATarget || !onlyMisses;
  }

  void record(String name, Callable<?> measurement) throws Exception {
    Map<String, String> settings =
        new HashMap<>(Configuration.getConfiguration("profile").getSettings());
    // A measurement lasts a second or two.
    settings.put("jdk.ExecutionSample#period", "2 ms");
    try (Recording recording = new Recording(settings)) {
      recording.start();
      measurement.call();
      recording.dump(
          Files.createDirectories(folder).resolve(name.replaceAll("\\W+", "-") + ".jfr"));
    }
  }
}
