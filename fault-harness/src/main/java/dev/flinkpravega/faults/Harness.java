package dev.flinkpravega.faults;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import picocli.CommandLine;

/** Runs rounds until the time is up. Exits with 0 if all passed, 1 if not, 2 if it refuses. */
final class Harness {
  private final Arguments arguments;
  private final Path target = path("harness.target");
  private final Totals totals = new Totals();

  private Harness(Arguments arguments) {
    this.arguments = arguments;
  }

  public static void main(String[] words) {
    Arguments arguments;
    try {
      arguments = Arguments.parse(words);
    } catch (CommandLine.ParameterException e) {
      System.err.println(e.getMessage());
      e.getCommandLine().usage(System.err);
      System.exit(2);
      return;
    }
    if (arguments.help) {
      CommandLine.usage(new Arguments(), System.out);
      return;
    }
    int status = 1;
    try {
      status = new Harness(arguments).run(String.join(" ", words)) ? 0 : 1;
    } catch (Means.MissingException e) {
      System.err.println(e.getMessage());
      status = 2;
    } catch (RuntimeException e) {
      e.printStackTrace(System.err);
    } finally {
      // A client's threads may be left, and would keep the child processes alive.
      System.exit(status);
    }
  }

  private boolean run(String words) {
    Path file = arguments.totalsFile;
    // Now, so that a file that cannot be used costs no run.
    Totals sum = file == null ? totals : Totals.open(file);
    Rig rig = startRig();
    totals.ran(
        String.format(
            "Commit %s, Flink %s, first seed %d: %s",
            System.getProperty("harness.commit", "unknown"),
            rig.flinkVersion(),
            arguments.seed,
            words));
    long begun = System.nanoTime();
    BooleanSupplier timeIsUp =
        () -> Duration.ofNanos(System.nanoTime() - begun).compareTo(arguments.time()) >= 0;
    boolean sound = true;
    try {
      for (int i = 0; i < arguments.rounds && !timeIsUp.getAsBoolean(); i++) {
        if (!sound) {
          rig.close();
          rig = startRig();
        }
        sound = play(rig, arguments.schedule(i), timeIsUp);
      }
    } finally {
      System.out.println("\n" + totals.report());
      if (file != null) {
        totals.appendTo(file);
        System.out.println("\nAll runs in " + file + ":\n" + sum.plus(totals).report());
      }
      rig.close();
    }
    return totals.allPassed();
  }

  private boolean play(Rig rig, Schedule schedule, BooleanSupplier timeIsUp) {
    Journal.line("Round with " + schedule);
    try (Round round = new Round(rig, schedule, arguments)) {
      round.run(arguments.rowsPerSecond, timeIsUp, totals);
      return true;
    } catch (RuntimeException e) {
      totals.failed(schedule);
      Journal.line("FAILED with seed " + schedule.seed);
      e.printStackTrace(System.out);
      Path logs =
          target.resolve("failures").resolve(schedule.seed + "-" + System.currentTimeMillis());
      rig.saveEvidence(logs);
      Journal.line("Logs and thread dumps are in " + logs);
      return false;
    }
  }

  private Rig startRig() {
    Journal.line("Starting Pravega and Flink");
    Rig rig =
        new Rig(arguments, List.of(path("connector.jar"), target.resolve("fault-harness.jar")));
    Journal.line("Flink " + rig.flinkVersion() + " logs to " + rig.flink.home().resolve("log"));
    return rig;
  }

  private static Path path(String property) {
    return Path.of(Objects.requireNonNull(System.getProperty(property), property));
  }
}
