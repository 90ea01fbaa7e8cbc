package dev.flinkpravega.local;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One server process, which keeps its ports and its files from one start to the next. */
public final class Node {
  private static final Duration PATIENCE = Duration.ofMinutes(3);

  private final String name;
  private final List<String> command;
  private final Path directory;
  private volatile @Nullable ChildProcess process;
  private volatile boolean paused;

  Node(String name, List<String> command, Path directory) {
    this.name = name;
    this.command = List.copyOf(command);
    this.directory = directory;
  }

  /** Starts the process unless it is alive, and does not wait for it. */
  public void launch() {
    if (isAlive()) {
      return;
    }
    try {
      Files.createDirectories(directory);
      Files.deleteIfExists(directory.resolve("started"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    process =
        ChildProcess.start(
            name,
            new ProcessBuilder(command).directory(directory.toFile()),
            directory.resolve("server.log"));
  }

  /** Starts the process unless it is alive, and waits until it takes requests. */
  public void start() {
    launch();
    process().await("start", PATIENCE, () -> Files.exists(directory.resolve("started")));
  }

  /** Ends it with SIGKILL. */
  public void kill() {
    ChildProcess last = process;
    if (last != null) {
      last.close();
    }
    paused = false;
  }

  /**
   * Kills it and deletes its files. A bookie of a large cluster is replaced at its next start: its
   * ledgers are first copied from the other bookies.
   */
  public void loseDisk() {
    kill();
    try (Stream<Path> files = Files.walk(directory)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).collect(Collectors.toList())) {
        if (!file.equals(directory) && !file.endsWith("server.log")) {
          Files.delete(file);
        }
      }
      Files.createFile(directory.resolve("new-disk"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Ends it with SIGTERM, as an operator would, and with SIGKILL if that takes over 30 s. */
  public void stop() {
    process().terminate(Duration.ofSeconds(30));
  }

  /** Freezes it with its sockets open. */
  public void pause() {
    paused = true;
    process().pause();
  }

  public void resume() {
    process().resume();
    paused = false;
  }

  Path directory() {
    return directory;
  }

  boolean isPaused() {
    return paused;
  }

  public boolean isAlive() {
    ChildProcess last = process;
    return last != null && last.isAlive();
  }

  public long pid() {
    return process().pid();
  }

  /** The ids of those that are alive. */
  public static List<Long> pids(List<Node> nodes) {
    return nodes.stream().filter(Node::isAlive).map(Node::pid).collect(Collectors.toList());
  }

  /** Its warnings and errors, from all its starts. */
  public String log() {
    return process().log();
  }

  @Override
  public String toString() {
    return name;
  }

  private ChildProcess process() {
    return Objects.requireNonNull(process, name + " was never started");
  }
}
