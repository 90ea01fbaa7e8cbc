package dev.flinkpravega.faults;

import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.local.ScratchDirectory;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;

/**
 * A small file system in memory, which can be filled. It is mounted in the namespace of one idle
 * process, so the machine's mounts stay as they are. Others reach it through that process's root.
 */
final class SmallDisk implements AutoCloseable {
  private static final long BYTES = 128L << 20;
  private static final String MOUNT_AND_WAIT =
      "mount -t tmpfs -o size=" + BYTES + " tmpfs \"$0\" && touch \"$0/mounted\" && read -r _";

  private final ScratchDirectory mountPoint = new ScratchDirectory("small-disk");
  private final ChildProcess holder;
  private final Path root;

  SmallDisk() {
    String where = mountPoint.path().toAbsolutePath().toString();
    holder =
        ChildProcess.start(
            "unshare",
            new ProcessBuilder(
                "unshare", "--map-root-user", "--mount", "sh", "-c", MOUNT_AND_WAIT, where),
            mountPoint.path().resolve("unshare.log"));
    root = Path.of("/proc/" + holder.pid() + "/root" + where);
    try {
      holder.await("mount", Duration.ofSeconds(20), () -> Files.exists(root.resolve("mounted")));
    } catch (IllegalStateException e) {
      String printed = holder.log().strip();
      close();
      throw new Means.MissingException(
          "A full spill directory needs Linux, util-linux, and the right to run 'unshare --map-root-user --mount'. It printed: "
              + printed
              + ". Allow user namespaces, or run the harness as root.");
    }
  }

  /** A directory on it, which does not exist yet. */
  Path directory(String name) {
    return root.resolve(name);
  }

  /** Takes all space that is free now. */
  void fill() {
    if (root.toFile().getTotalSpace() != BYTES) {
      throw new IllegalStateException(root + " is not the small file system");
    }
    byte[] zeros = new byte[1 << 20];
    try (OutputStream filler =
        Files.newOutputStream(filler(), StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
      for (long written = 0; written <= BYTES; written += zeros.length) {
        filler.write(zeros);
      }
    } catch (IOException e) {
      if (!Files.exists(filler())) {
        throw new UncheckedIOException(e);
      }
    }
  }

  void free() {
    try {
      Files.deleteIfExists(filler());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Path filler() {
    return root.resolve("filler");
  }

  @Override
  public void close() {
    holder.close();
    mountPoint.close();
  }
}
