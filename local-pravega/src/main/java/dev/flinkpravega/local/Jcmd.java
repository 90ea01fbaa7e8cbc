package dev.flinkpravega.local;

import java.time.Duration;
import java.util.List;

/** Sends diagnostic commands to another JVM. */
public final class Jcmd {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  private Jcmd() {}

  /** Returns what {@code jcmd} printed, and throws if it failed or took too long. */
  public static String run(long pid, String... arguments) {
    ProcessBuilder command =
        new ProcessBuilder(ChildProcess.jdkProgram("jcmd"), Long.toString(pid));
    command.command().addAll(List.of(arguments));
    try (ScratchDirectory scratch = new ScratchDirectory("jcmd");
        ChildProcess jcmd = ChildProcess.start("jcmd", command, scratch.path().resolve("log"))) {
      if (jcmd.awaitExit(PATIENCE) != 0) {
        throw new IllegalStateException("jcmd failed: " + jcmd.log());
      }
      return jcmd.log();
    }
  }
}
