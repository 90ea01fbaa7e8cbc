package dev.flinkpravega.faults;

import dev.flinkpravega.localflink.Flink;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** The command line. */
@Command(name = "fault-harness/run", sortOptions = false)
final class Arguments {
  @Option(
      names = "--minutes",
      paramLabel = "N",
      description = "Injects faults for this long, then checks the last round.")
  int minutes = Integer.MAX_VALUE;

  @Option(names = "--rounds", paramLabel = "N", description = "Runs this many whole rounds.")
  int rounds = Integer.MAX_VALUE;

  @Option(
      names = "--seed",
      paramLabel = "S",
      description = "The first round's seed; the next have S+1, S+2... Default: random.")
  long seed = ThreadLocalRandom.current().nextInt(1_000_000);

  @Option(
      names = "--repeats",
      paramLabel = "N",
      description = "How often each quick kind of fault comes in a round. Default: 6.")
  int repeats = 6;

  @Option(
      names = "--batches",
      paramLabel = "N",
      description = "Batch statements, each with a fault, in a round. Default: 5.")
  int batches = 5;

  @Option(
      names = "--rate",
      paramLabel = "N",
      description = "Rows written each second. Default: 12000.")
  int rowsPerSecond = 12_000;

  @Option(
      names = "--streams",
      paramLabel = "N",
      description = "Each row names one of this many output streams, up to 64. Default: 1.")
  int streams = 1;

  @Option(
      names = "--format",
      paramLabel = "NAME",
      description = "The format of all tables: ${COMPLETION-CANDIDATES}. Default: json.")
  TableFormat format = TableFormat.JSON;

  @Option(names = "--compact", description = "Also fills an upsert table, and keeps compacting it.")
  boolean compact;

  @Option(
      names = "--clients",
      description = "Several clients share three tables meanwhile, and their history is checked.")
  boolean clients;

  @Option(
      names = "--histories",
      paramLabel = "N",
      description =
          "Overwrites, restores, compacts and expires a mirrored table under faults, N times in a round. Default: 0.")
  int histories;

  @Option(
      names = "--maintenance",
      paramLabel = "N",
      description =
          "Kills the job of sys.maintain in each of its steps, N times in a round. Default: 0.")
  int maintenance;

  @Option(
      names = "--flink",
      paramLabel = "VERSION",
      description = "Flink 1.20, 2.2 or 2.3 from Maven's jars. Default: 2.2.")
  @Nullable String flinkVersion;

  @Option(
      names = "--flink-home",
      paramLabel = "DIR",
      description = "A Flink distribution, in place of Maven's jars.")
  @Nullable Path flinkHome;

  @Option(
      names = "--cluster",
      description = "Six Pravega processes, and Flink under ZooKeeper's high availability.")
  boolean cluster;

  @Option(
      names = "--large-cluster",
      description =
          "A cluster with three bookies and three ZooKeeper servers, and all kinds of fault.")
  boolean large;

  @Option(
      names = "--totals",
      paramLabel = "FILE",
      description = "Adds this run to the file, and prints the sum of all runs in it.")
  @Nullable Path totalsFile;

  @Option(
      names = "--only",
      paramLabel = "KIND",
      split = ",",
      description = "Only these kinds of fault: ${COMPLETION-CANDIDATES}.")
  List<Kind> only = new ArrayList<>();

  @Option(names = "--help", usageHelp = true, description = "Shows this.")
  boolean help;

  /**
   * @throws ParameterException that says what is wrong
   */
  static Arguments parse(String... words) {
    Arguments given = new Arguments();
    CommandLine line = new CommandLine(given);
    line.setCaseInsensitiveEnumValuesAllowed(true).parseArgs(words);
    if (!given.help && given.minutes == Integer.MAX_VALUE && given.rounds == Integer.MAX_VALUE) {
      throw new ParameterException(line, "Give --minutes or --rounds");
    }
    if (IntStream.of(given.minutes, given.rounds, given.repeats, given.rowsPerSecond)
            .anyMatch(n -> n < 1)
        || given.batches < 0
        || given.histories < 0
        || given.maintenance < 0) {
      throw new ParameterException(
          line,
          "--minutes, --rounds, --repeats and --rate start at 1, and --batches, --histories and --maintenance at 0");
    }
    if (given.streams < 1 || given.streams > Feeder.KEYS) {
      throw new ParameterException(line, "--streams is from 1 to " + Feeder.KEYS);
    }
    Path home = given.flinkHome;
    if (home != null && !Files.exists(home.resolve("bin/jobmanager.sh"))) {
      throw new ParameterException(line, home + " is not a Flink distribution");
    }
    if (given.flinkVersion != null
        && (home != null || !List.of("1.20", "2.2", "2.3").contains(given.flinkVersion))) {
      throw new ParameterException(
          line, "--flink is 1.20, 2.2 or 2.3, and does not go with --flink-home");
    }
    given.cluster |= given.large;
    for (Kind kind : given.only) {
      if (kind.need == Kind.Need.LARGE_CLUSTER
          ? !given.large
          : kind.needsCluster() && !given.cluster) {
        throw new ParameterException(
            line,
            "'"
                + kind
                + "' needs "
                + (kind.need == Kind.Need.CLUSTER ? "--cluster" : "--large-cluster"));
      }
    }
    return given;
  }

  /** The kinds that a run has without {@code --only}. */
  static Set<Kind> usualKinds(boolean cluster, boolean large) {
    Set<Kind> kinds = EnumSet.allOf(Kind.class);
    kinds.removeIf(
        kind ->
            kind.need != Kind.Need.NOTHING && !(kind.need == Kind.Need.CLUSTER ? cluster : large));
    return kinds;
  }

  Set<Kind> kinds() {
    return only.isEmpty() ? usualKinds(cluster, large) : EnumSet.copyOf(only);
  }

  Schedule schedule(int round) {
    Set<Kind> kinds = kinds();
    // A round with this fault spills every log, and some rounds are to keep theirs in memory.
    if (only.isEmpty() && Math.floorMod(seed + round, 4) >= 2) {
      kinds.remove(Kind.SPILL_DIRECTORY_FULL);
    }
    return new Schedule(seed + round, repeats, batches, cluster, kinds);
  }

  Duration time() {
    return Duration.ofMinutes(minutes);
  }

  Flink flink() {
    return flinkHome == null
        ? Flink.fromMaven(Objects.requireNonNullElse(flinkVersion, "2.2"))
        : Flink.fromDistribution(flinkHome);
  }
}
