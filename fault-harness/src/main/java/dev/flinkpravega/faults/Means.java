package dev.flinkpravega.faults;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What some kinds of fault need of the machine. It is looked for before any server starts. */
final class Means implements AutoCloseable {
  /** There is no way to make a fault on this machine. The message says what to do. */
  static final class MissingException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    MissingException(String message) {
      super(message + " Or name the other kinds of fault with --only.");
    }
  }

  /** Null unless a fault sets a clock. */
  final @Nullable Clocks clocks;

  /** Null unless a fault fills the spill directory. */
  final @Nullable SmallDisk disk;

  Means(Set<Kind> kinds) {
    if (kinds.stream().anyMatch(Kind::isSplit) && !Files.isReadable(Path.of("/proc/net/tcp"))) {
      throw new MissingException(
          "A split finds each socket's process in /proc/net/tcp. Run the harness on Linux.");
    }
    boolean setsClocks = kinds.contains(Kind.CLOCK_AHEAD) || kinds.contains(Kind.CLOCK_BEHIND);
    clocks = setsClocks ? new Clocks(System.getenv("FAKETIME_LIBRARY")) : null;
    disk = kinds.contains(Kind.SPILL_DIRECTORY_FULL) ? new SmallDisk() : null;
  }

  @Override
  public void close() {
    if (clocks != null) {
      clocks.close();
    }
    if (disk != null) {
      disk.close();
    }
  }
}
