package dev.flinkpravega.local;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;

/** A new temporary directory that is removed when it is closed or this JVM ends in any way. */
public final class ScratchDirectory implements AutoCloseable {
  // The second try is for files that dying processes were still writing.
  private static final String REMOVE_AT_END_OF_INPUT =
      "trap '' INT HUP TERM; read -r _; rm -rf \"$0\" || { sleep 2; rm -rf \"$0\"; }";

  private final Path path;
  private final Process remover;

  public ScratchDirectory(String prefix) {
    this(Path.of(System.getProperty("java.io.tmpdir")), prefix);
  }

  public ScratchDirectory(Path parent, String prefix) {
    try {
      path = Files.createTempDirectory(parent, prefix);
      remover =
          new ProcessBuilder("sh", "-c", REMOVE_AT_END_OF_INPUT, path.toString())
              .redirectError(ProcessBuilder.Redirect.DISCARD)
              .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public Path path() {
    return path;
  }

  @Override
  public void close() {
    try {
      remover.getOutputStream().close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    remover.onExit().orTimeout(2, TimeUnit.MINUTES).join();
  }
}
