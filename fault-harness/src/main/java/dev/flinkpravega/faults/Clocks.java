package dev.flinkpravega.faults;

import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.local.Jcmd;
import dev.flinkpravega.local.ScratchDirectory;
import dev.flinkpravega.localflink.FlinkCluster;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives each task manager a time of day of its own, by libfaketime. The machine's clock stays as it
 * is, and so does the monotonic one that a process sees.
 */
final class Clocks implements AutoCloseable {
  private static final String LIBRARY = "faketime/libfaketimeMT.so.1";
  private static final Pattern STORED_AT = Pattern.compile("(?m)^#(\\w{3} \\w{3} .* \\d{4})$");
  private static final DateTimeFormatter DATE =
      DateTimeFormatter.ofPattern("EEE MMM dd HH:mm:ss zzz yyyy", Locale.US);

  private final Path library;
  private final ScratchDirectory directory;
  private final Map<Long, Path> offsets = new HashMap<>();

  /** Takes the library's path, or null to look where Linux distributions put it. */
  Clocks(@Nullable String named) {
    library =
        (named != null ? Stream.of(Path.of(named)) : usualPlaces())
            .filter(Files::isRegularFile)
            .findFirst()
            .orElseThrow(
                () ->
                    new Means.MissingException(
                        "A wrong clock needs libfaketime. Install that package, or set FAKETIME_LIBRARY to the path of its libfaketimeMT.so.1."));
    directory = new ScratchDirectory("clocks");
  }

  private static Stream<Path> usualPlaces() {
    File[] platforms = new File("/usr/lib").listFiles((parent, name) -> name.contains("-linux-"));
    return Stream.concat(
            Stream.of(Objects.requireNonNullElse(platforms, new File[0])).map(File::toPath),
            Stream.of("/usr/lib", "/usr/lib64", "/usr/local/lib").map(Path::of))
        .map(place -> place.resolve(LIBRARY));
  }

  /** Its clock is right until it is set. */
  synchronized void startTaskManager(FlinkCluster flink) {
    Path file = directory.path().resolve("offset-" + offsets.size());
    write(file, Duration.ZERO);
    ChildProcess process =
        flink.startTaskManager(
            Map.of(
                "LD_PRELOAD", library.toString(),
                "FAKETIME_TIMESTAMP_FILE", file.toString(),
                "FAKETIME_CACHE_DURATION", "1",
                "FAKETIME_DONT_FAKE_MONOTONIC", "1",
                // With it, each of a JVM's timed waits would return at once.
                "FAKETIME_FORCE_MONOTONIC_FIX", "0",
                "NO_FAKE_STAT", "1"));
    offsets.put(process.pid(), file);
  }

  /** The clock jumps within two seconds. */
  synchronized void set(ChildProcess taskManager, Duration offset) {
    write(Objects.requireNonNull(offsets.get(taskManager.pid())), offset);
  }

  synchronized void setAllRight() {
    offsets.values().forEach(file -> write(file, Duration.ZERO));
  }

  /** How far the time that Java code sees in this JVM is from ours, to a few seconds. */
  static Duration offsetOf(ChildProcess jvm) {
    Matcher time = STORED_AT.matcher(Jcmd.run(jvm.pid(), "VM.system_properties"));
    if (!time.find()) {
      throw new IllegalStateException("jcmd did not give the time of process " + jvm.pid());
    }
    return Duration.between(Instant.now(), ZonedDateTime.parse(time.group(1), DATE).toInstant());
  }

  private void write(Path file, Duration offset) {
    try {
      Path next = directory.path().resolve("next");
      Files.writeString(next, String.format(Locale.ROOT, "%+d%n", offset.toSeconds()));
      Files.move(next, file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Call it when the task managers are dead. The library leaves two files of each killed one. */
  @Override
  public synchronized void close() {
    try (directory) {
      for (long pid : offsets.keySet()) {
        Files.deleteIfExists(Path.of("/dev/shm/faketime_shm_" + pid));
        Files.deleteIfExists(Path.of("/dev/shm/sem.faketime_sem_" + pid));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
