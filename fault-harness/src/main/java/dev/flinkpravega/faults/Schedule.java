package dev.flinkpravega.faults;

import dev.flinkpravega.local.Split;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * One round: a job and its faults, all decided by the seed. Any six seeds in a row pair each
 * assignment with each plan.
 */
final class Schedule {
  static final int MOST_SUBTASKS = 3;
  static final int MOST_SEGMENTS = 5;

  /** Over in a moment, and what they hit depends on which moment. */
  private static final List<Kind> QUICK =
      List.of(
          Kind.CONNECTIONS_CUT,
          Kind.REPLIES_LOST,
          Kind.CHECKPOINT_DECLINED,
          Kind.SOURCE_STREAM_SCALED,
          Kind.SINK_STREAM_SCALED);

  /** They take minutes, so only every fourth round on a cluster has them, at its end. */
  private static final List<Kind> BY_POLICY =
      List.of(Kind.AUTO_SCALED, Kind.TRUNCATED_BY_RETENTION);

  enum Plan {
    /** Source, writer and committer in one task. */
    CHAINED,
    /** The sink has another parallelism, so the connector partitions the rows by key. */
    SHUFFLED,
    /** A keyed operator with a brake follows the source, and checkpoints are unaligned. */
    UNALIGNED
  }

  final long seed;
  final int repeats;
  final String assignment;
  final Plan plan;

  /** In an unaligned plan, whether the source has one subtask or as many as the sink. */
  final boolean oneReader;

  final boolean cluster;

  /** Whether 'connection.timeout' has its default, so that most outages restart nothing. */
  final boolean patient;

  final boolean spills;

  /** Whether the spills go to a directory that a fault fills. */
  final boolean fillsSpillDirectory;

  final int parallelism;
  final List<Fault> faults;
  final List<BatchFault> batchFaults;

  Schedule(long seed, int repeats, int batches) {
    this(seed, repeats, batches, false, Arguments.usualKinds(false, false));
  }

  Schedule(long seed, int repeats, int batches, boolean cluster, Set<Kind> kinds) {
    this.cluster = cluster;
    patient = cluster && Math.floorMod(seed, 4) != 1;
    this.seed = seed;
    this.repeats = repeats;
    // Random's first draws are alike for neighbouring seeds.
    Random random = new Random(new SplittableRandom(seed).nextLong());
    assignment = Math.floorMod(seed, 2) == 0 ? "reader-group" : "segments";
    plan = List.of(Plan.values()).get(Math.floorMod(seed, Plan.values().length));
    oneReader = plan == Plan.UNALIGNED && Math.floorMod(seed / 6, 3) != 2;
    fillsSpillDirectory = kinds.contains(Kind.SPILL_DIRECTORY_FULL);
    spills = random.nextBoolean() || fillsSpillDirectory;
    parallelism = 2 + random.nextInt(MOST_SUBTASKS - 1);
    List<Fault> drawn = new ArrayList<>();
    List<Fault.Moment> moments = List.of(Fault.Moment.values());
    Set<Kind> splitOnce = EnumSet.noneOf(Kind.class);
    for (Kind kind : deck(random, kinds)) {
      Fault.Moment moment = moments.get(random.nextInt(moments.size()));
      int delay = random.nextInt(moment == Fault.Moment.ANY ? CopyJob.CHECKPOINT_MILLIS : 25);
      Split.Direction direction =
          kind.isSplit() && !splitOnce.add(kind) ? oneWay(kind) : Split.Direction.BOTH;
      drawn.add(new Fault(kind, moment, delay, random.nextInt(Integer.MAX_VALUE), direction));
    }
    drawn.removeIf(fault -> !kinds.contains(fault.kind));
    faults = List.copyOf(drawn);
    // They need the whole input.
    boolean truncates = faults.stream().anyMatch(fault -> fault.kind == Kind.AUTO_SCALED);
    batchFaults =
        IntStream.range(0, truncates ? 0 : batches)
            .mapToObj(i -> new BatchFault(seed * batches + i, random))
            .collect(Collectors.toUnmodifiableList());
  }

  /** Two seeds in a row have both directions of each split. */
  private Split.Direction oneWay(Kind kind) {
    return Math.floorMod(seed + kind.name().length(), 2) == 0
        ? Split.Direction.OUTGOING
        : Split.Direction.INCOMING;
  }

  /** The quick kinds come more often, each split twice, and of the two long outages only one. */
  private List<Kind> deck(Random random, Set<Kind> kinds) {
    List<Kind> deck = new ArrayList<>(List.of(Kind.values()));
    deck.removeIf(kind -> (kind.needsCluster() && !cluster) || BY_POLICY.contains(kind));
    // Before the shuffle, so that a round without them does not depend on how many there are.
    deck.removeIf(
        kind ->
            (kind.need == Kind.Need.LINUX || kind.need == Kind.Need.LARGE_CLUSTER)
                && !kinds.contains(kind));
    deck.addAll(deck.stream().filter(Kind::isSplit).collect(Collectors.toList()));
    // A cluster that is frozen as a whole loses its ZooKeeper sessions, and has to be stopped.
    deck.remove(
        random.nextBoolean() || cluster
            ? Kind.PRAVEGA_PAUSED_PAST_LEASE
            : Kind.PRAVEGA_CUT_OFF_PAST_LEASE);
    QUICK.forEach(kind -> deck.addAll(Collections.nCopies(repeats - 1, kind)));
    if (plan != Plan.UNALIGNED) {
      deck.set(deck.indexOf(Kind.CRASH_UNDER_BACKPRESSURE), Kind.TASK_MANAGER_KILLED);
    }
    Collections.shuffle(deck, random);
    if (cluster && Math.floorMod(seed, 4) == 0) {
      deck.addAll(BY_POLICY);
    }
    return deck;
  }

  @Override
  public String toString() {
    return String.format(
        "seed %d: %s, %s%s, parallelism %d, log %s, %s timeout",
        seed,
        assignment,
        plan.name().toLowerCase(Locale.ROOT),
        plan != Plan.UNALIGNED ? "" : oneReader ? " with one reader" : " with several readers",
        parallelism,
        spills ? "spilled" : "in memory",
        patient ? "default" : "short");
  }
}
