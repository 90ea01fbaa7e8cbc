package dev.flinkpravega.faults;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.LongPredicate;

/** One job's checkpoint directory, which tells of a checkpoint sooner than REST does. */
final class Checkpoints {
  private static final String PREFIX = "chk-";

  private final Path directory;

  Checkpoints(Path directory) {
    this.directory = directory;
  }

  /** The id of the latest to begin, or 0. */
  long newestBegun() {
    return newest(id -> true);
  }

  /** The id of the latest to complete, or 0. */
  long newestCompleted() {
    return newest(id -> path(id).resolve("_metadata").toFile().exists());
  }

  Path path(long id) {
    return directory.resolve(PREFIX + id);
  }

  /**
   * Puts a file in the place of a checkpoint's directory, so that tasks cannot store their state.
   * Does nothing once one of them has.
   */
  boolean obstruct(long id) {
    try {
      Files.delete(path(id));
      Files.createFile(path(id));
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  private long newest(LongPredicate wanted) {
    File[] entries = directory.toFile().listFiles((parent, name) -> name.startsWith(PREFIX));
    return entries == null
        ? 0
        : Arrays.stream(entries)
            .mapToLong(entry -> Long.parseLong(entry.getName().substring(PREFIX.length())))
            .filter(wanted)
            .max()
            .orElse(0);
  }
}
