package dev.flinkpravega.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A process that writes to a log file, and that can be waited for, frozen and killed. */
public final class ChildProcess implements AutoCloseable {
  private static final int FIRST_PORT = 20_000;
  private static final int PORTS = 12_000;
  private static final AtomicInteger NEXT_PORT =
      new AtomicInteger(ThreadLocalRandom.current().nextInt(PORTS));
  private static final int LOG_TAIL_CHARS = 8000;

  private final String name;
  private final Process process;
  private final Path log;
  private @Nullable Process freezer;

  private ChildProcess(String name, Process process, Path log) {
    this.name = name;
    this.process = process;
    this.log = log;
  }

  /** Starts the command. Its standard input stays open for as long as this JVM lives. */
  public static ChildProcess start(String name, ProcessBuilder command, Path log) {
    try {
      // Ctrl-C reaches every process of a terminal, also when it is meant for one query alone.
      List<String> shielded =
          new ArrayList<>(List.of("sh", "-c", "trap '' INT; exec \"$@\"", "sh"));
      shielded.addAll(command.command());
      command.command(shielded);
      command.redirectErrorStream(true);
      command.redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
      return new ChildProcess(name, command.start(), log);
    } catch (IOException e) {
      throw new UncheckedIOException("Could not start " + name, e);
    }
  }

  /** Starts a command that does not watch its parent, and has it killed when this JVM ends. */
  public static ChildProcess startGuarded(String name, ProcessBuilder command, Path log) {
    ChildProcess child = start(name, command, log);
    guard(child.process);
    return child;
  }

  /** Has the process killed when this JVM ends, however it ends. */
  public static void guard(Process process) {
    String script = "trap '' INT HUP TERM; read -r _; kill -KILL $0";
    try {
      Process guard = new ProcessBuilder("sh", "-c", script, Long.toString(process.pid())).start();
      // The handle leaves our end of the pipe open, so the guard never acts on a reused id.
      var unused = process.onExit().thenRun(() -> guard.toHandle().destroyForcibly());
    } catch (IOException e) {
      process.destroyForcibly();
      throw new UncheckedIOException(e);
    }
  }

  /** The path of a program of the running JDK, such as {@code java}. */
  public static String jdkProgram(String program) {
    return Path.of(System.getProperty("java.home"), "bin", program).toString();
  }

  /**
   * A port that was free a moment ago, and that this JVM has not given out lately. It lies below
   * the range from which the system picks, so no outgoing connection takes it in the meantime.
   */
  public static int freePort() {
    IOException taken = null;
    for (int attempt = 0; attempt < PORTS; attempt++) {
      int port = FIRST_PORT + Math.floorMod(NEXT_PORT.getAndIncrement(), PORTS);
      try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
        return socket.getLocalPort();
      } catch (IOException e) {
        taken = e;
      }
    }
    throw new IllegalStateException("No port is free from " + FIRST_PORT + " on.", taken);
  }

  /** Whether something accepts connections on this loopback port. */
  public static boolean isListening(int port) {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      return socket.isConnected();
    } catch (IOException e) {
      return false;
    }
  }

  /** Waits for the condition; fails with the end of the log if the process or the time ends. */
  public void await(String what, Duration timeout, BooleanSupplier condition) {
    boolean settled =
        Waits.within(
            timeout, Duration.ofMillis(50), () -> !process.isAlive() || condition.getAsBoolean());
    if (!settled || (!process.isAlive() && !condition.getAsBoolean())) {
      String why = process.isAlive() ? "in time" : "but ended with status " + process.exitValue();
      String text = log();
      throw new IllegalStateException(
          String.format(
              "%s did not %s %s. Its log ends:%n%s",
              name, what, why, text.substring(Math.max(0, text.length() - LOG_TAIL_CHARS))));
    }
  }

  /** Waits for the process to end, and returns its exit status. */
  public int awaitExit(Duration timeout) {
    await("end", timeout, () -> !process.isAlive());
    return process.exitValue();
  }

  /** Everything that the process has printed. */
  public String log() {
    try {
      return new String(Files.readAllBytes(log), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public long pid() {
    return process.pid();
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  /** Freezes the process with SIGSTOP. */
  public synchronized void pause() {
    if (freezer != null) {
      return;
    }
    // A frozen process cannot see its parent die, so a shell thaws it when our pipe closes.
    String script = "trap '' INT HUP TERM; kill -STOP $0 && echo; read -r _; kill -CONT $0";
    try {
      freezer = new ProcessBuilder("sh", "-c", script, Long.toString(pid())).start();
      if (process.isAlive() && freezer.getInputStream().read() < 0) {
        throw new IllegalStateException("Could not pause " + name);
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Could not pause " + name, e);
    }
  }

  /** Undoes {@link #pause}. */
  public synchronized void resume() {
    if (freezer == null) {
      return;
    }
    try {
      freezer.getOutputStream().close();
    } catch (IOException e) {
      throw new UncheckedIOException("Could not resume " + name, e);
    }
    freezer.onExit().orTimeout(30, TimeUnit.SECONDS).join();
    freezer = null;
  }

  /** Sends SIGTERM, and kills the process if it has not ended in time. */
  public void terminate(Duration grace) {
    // Through the handle, which leaves the process's standard input open.
    process.toHandle().destroy();
    Waits.within(grace, Duration.ofMillis(50), () -> !process.isAlive());
    close();
  }

  /** Kills the process and its children with SIGKILL. */
  @Override
  public void close() {
    ProcessHandle[] descendants = process.descendants().toArray(ProcessHandle[]::new);
    process.destroyForcibly();
    for (ProcessHandle descendant : descendants) {
      descendant.destroyForcibly();
    }
    process.onExit().orTimeout(60, TimeUnit.SECONDS).join();
    resume();
  }
}
