package dev.flinkpravega.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.DoubleSupplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.kafka.common.utils.AppInfoParser;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command behind {@code benchmarks/run}, and the list of scenarios with their sizes. */
@Internal
@Command(
    name = "benchmarks/run",
    showDefaultValues = true,
    description = "Prints the results as Markdown, and progress on standard error.")
public final class Benchmarks implements Callable<Integer> {
  private static final int SMALL = 130;
  private static final int KIB = 1024;
  private static final String HISTORY = "history";
  private static final String COLUMNS = "columns";
  private static final String TPCH = "tpch";
  private static final String UPKEEP = "upkeep";

  private final Map<String, Scenario> scenarios = scenarios();

  @Parameters(
      paramLabel = "SCENARIO",
      completionCandidates = Names.class,
      showDefaultValue = CommandLine.Help.Visibility.NEVER,
      description =
          "Names or their beginnings; all but those of upkeep, history, columns and tpch if none. ${COMPLETION-CANDIDATES}.")
  List<String> prefixes = new ArrayList<>();

  @Option(
      names = "--scale",
      description = "Multiplies the rows of throughput scenarios, and TPC-H's scale.")
  double scale = 1;

  @Option(
      names = "--warm-ups",
      description =
          "Rounds that do not count; three times as many in the first scenario, if it is one that runs by default.")
  int warmUps = 1;

  @Option(names = "--repeats", description = "Rounds that count.")
  int repeats = 5;

  @Option(
      names = "--only",
      paramLabel = "REGEX",
      showDefaultValue = CommandLine.Help.Visibility.NEVER,
      description = "Only contenders with a match in their name, such as Pravega.")
  Pattern only = Pattern.compile("");

  @Option(
      names = "--format",
      description = "Of our tables in the scenarios of columns and tpch: pravega-arrow or json.")
  String format = Rig.ARROW;

  @Option(
      names = "--queries",
      paramLabel = "N",
      split = ",",
      showDefaultValue = CommandLine.Help.Visibility.NEVER,
      description = "Only these of the 22 queries, in tpch-answers and tpch-all.")
  List<Integer> queries = new ArrayList<>();

  @Option(
      names = "--tpch-files",
      paramLabel = "DIR",
      description = "Keeps TPC-H's generated tables between runs.")
  Path tpchFiles = Path.of(System.getProperty("benchmarks.target", "target"), "tpch");

  @Option(
      names = "--jfr",
      paramLabel = "DIR",
      description =
          "Adds a round that is recorded with JFR, for each contender a file of Flink and one of Pravega.")
  @Nullable Path recordings;

  @Option(
      names = "--only-misses",
      description = "With --jfr: only contenders that missed a target.")
  boolean onlyMisses;

  @Option(
      names = "--output",
      paramLabel = "FILE",
      description = "Also writes the tables here, after each scenario.")
  @Nullable Path output;

  @Option(
      names = "--cluster",
      description = "Pravega is six processes, and both servers force their logs to the disk.")
  boolean cluster;

  @Option(names = "--help", usageHelp = true, description = "Shows this.")
  boolean help;

  private interface Scenario {
    void run(Rig rig, Contest contest) throws Exception;
  }

  private interface Part<T> {
    void run(T scenarios, Rig rig) throws Exception;
  }

  static final class Names implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return new Benchmarks().scenarios.keySet().iterator();
    }
  }

  private Map<String, Scenario> scenarios() {
    Map<String, Scenario> all = new LinkedHashMap<>();
    all.put("read-130b", (rig, c) -> ReadScenarios.json(rig, c, SMALL, rig.scaled(1_500_000)));
    all.put("write-130b", (rig, c) -> write(rig, c, Shape.json(SMALL), 1_500_000, 1.5));
    all.put(
        "write-batch",
        (rig, c) -> new WriteScenario(rig, Shape.json(SMALL), rig.scaled(1_500_000)).runBatch(c));
    all.put(
        "write-streams",
        (rig, c) -> new StreamsScenario(rig, Shape.json(SMALL), rig.scaled(3_000_000)).run(c));
    all.put("many-streams", (rig, c) -> new ManyStreamsScenario(rig, rig.scaled(1_000_000)).run(c));
    all.put(
        "lookup",
        (rig, c) -> new LookupScenario(rig, Shape.json(SMALL), rig.scaled(4_000_000)).run(c));
    all.put(
        "lookup-shuffle",
        (rig, c) -> new LookupScenario(rig, Shape.json(SMALL), rig.scaled(1_000_000)).shuffled(c));
    all.put("first-row", (rig, c) -> live(rig).firstRow(c));
    all.put("latency", (rig, c) -> live(rig).latency(c));
    all.put("half-load", (rig, c) -> live(rig).halfLoad(c, rig.scaled(800_000)));
    all.put("idle", (rig, c) -> live(rig).idle(c));
    all.put("read-raw", (rig, c) -> ReadScenarios.raw(rig, c, SMALL, rig.scaled(4_000_000)));
    all.put("read-columns", (rig, c) -> ReadScenarios.projection(rig, c, rig.scaled(600_000)));
    all.put("read-growth", (rig, c) -> ReadScenarios.growth(rig, c, SMALL, rig.scaled(800_000)));
    all.put("read-1kib", (rig, c) -> ReadScenarios.json(rig, c, KIB, rig.scaled(400_000)));
    all.put("write-1kib", (rig, c) -> write(rig, c, Shape.json(KIB), 300_000, 1.2));
    all.put("read-100kib", (rig, c) -> ReadScenarios.json(rig, c, 100 * KIB, rig.scaled(3_000)));
    all.put("write-100kib", (rig, c) -> write(rig, c, Shape.json(100 * KIB), 3_000, 1.1));
    all.put("write-raw", (rig, c) -> write(rig, c, Shape.raw(SMALL), 2_000_000, 0));
    all.put("snapshots-count", (rig, c) -> new SnapshotScenario(rig).count(c));
    all.put(
        "snapshots-compacted",
        (rig, c) -> new SnapshotScenario(rig).compacted(c, rig.scaled(300_000)));
    all.put(HISTORY + "-indexing", (rig, c) -> history(rig).indexing(c));
    all.put(HISTORY + "-peers", (rig, c) -> history(rig).peers(c));
    all.put(HISTORY + "-growth", (rig, c) -> history(rig).growth(c));
    addUpkeep(all);
    addColumns(all);
    addTpch(all);
    return all;
  }

  private static void addUpkeep(Map<String, Scenario> all) {
    all.put(UPKEEP + "-compaction", upkeep((s, rig) -> s.compaction(rig.scaled(2_000_000))));
    all.put(UPKEEP + "-writer", upkeep((s, rig) -> s.writer(rig.scaled(4_000_000))));
    all.put(UPKEEP + "-steady", upkeep((s, rig) -> s.steady(Duration.ofSeconds(rig.scaled(1800)))));
    all.put(UPKEEP + "-idle", upkeep((s, rig) -> s.idle(rig.scaled(1000))));
  }

  private static Scenario upkeep(Part<UpkeepScenarios> part) {
    return (rig, contest) -> {
      try (UpkeepScenarios upkeep = new UpkeepScenarios(rig, contest)) {
        part.run(upkeep, rig);
      }
    };
  }

  private static void addColumns(Map<String, Scenario> all) {
    all.put(
        COLUMNS + "-write-130b",
        columns((s, rig) -> s.writeAgainstTargets(TpchRows.narrow(), rig.scaled(1_500_000))));
    all.put(
        COLUMNS + "-write-1kib",
        columns((s, rig) -> s.writeAgainstTargets(TpchRows.wide(), rig.scaled(250_000))));
    all.put(
        COLUMNS + "-write-random",
        columns((s, rig) -> s.write(PreparedRows.incompressible(), rig.scaled(250_000))));
    all.put(
        COLUMNS + "-read-130b",
        columns((s, rig) -> s.read(TpchRows.narrow(), rig.scaled(1_000_000), false)));
    all.put(
        COLUMNS + "-read-1kib",
        columns((s, rig) -> s.read(TpchRows.wide(), rig.scaled(250_000), true)));
    all.put(
        COLUMNS + "-read-growth",
        columns((s, rig) -> s.growth(TpchRows.narrow(), rig.scaled(1_000_000))));
    all.put(COLUMNS + "-read-trickle", columns((s, rig) -> s.trickle(Shape.json(SMALL))));
  }

  private void addTpch(Map<String, Scenario> all) {
    all.put(
        TPCH + "-answers",
        tpch(() -> TpchQuery.PUBLISHED_SCALE, (s, rig) -> s.answers(chosenQueries())));
    all.put(TPCH + "-load", tpch(() -> tpchScale(0.3), (s, rig) -> s.load()));
    all.put(TPCH + "-lineitem", tpch(() -> tpchScale(0.3), (s, rig) -> s.lineitem()));
    all.put(TPCH + "-orders", tpch(() -> tpchScale(0.3), (s, rig) -> s.orders()));
    all.put(TPCH + "-merge-write", merge((s, rig) -> s.write()));
    all.put(TPCH + "-merge-read", merge((s, rig) -> s.read()));
    all.put(TPCH + "-all", tpch(() -> tpchScale(1), (s, rig) -> s.all(chosenQueries())));
  }

  private static Scenario columns(Part<ColumnScenarios> part) {
    return (rig, contest) -> {
      try (ColumnScenarios columns = new ColumnScenarios(rig, contest)) {
        part.run(columns, rig);
      }
    };
  }

  private Scenario tpch(DoubleSupplier size, Part<TpchScenarios> part) {
    return (rig, contest) -> {
      try (TpchScenarios tpch = new TpchScenarios(rig, contest, tpchFiles, size.getAsDouble())) {
        part.run(tpch, rig);
      }
    };
  }

  private Scenario merge(Part<MergeScenario> part) {
    return (rig, contest) -> {
      try (MergeScenario merge =
          new MergeScenario(rig, contest, new TpchFiles(tpchFiles, tpchScale(0.3)))) {
        part.run(merge, rig);
      }
    };
  }

  /** In hundredths, and at least one. */
  private double tpchScale(double usual) {
    return Math.max(1, Math.round(100 * usual * scale)) / 100.0;
  }

  private List<TpchQuery> chosenQueries() {
    return IntStream.rangeClosed(1, TpchQuery.COUNT)
        .filter(number -> queries.isEmpty() || queries.contains(number))
        .mapToObj(TpchQuery::new)
        .collect(Collectors.toList());
  }

  private static boolean runsByDefault(String name) {
    return Stream.of(UPKEEP, HISTORY, COLUMNS, TPCH).noneMatch(name::startsWith);
  }

  private static void write(Rig rig, Contest contest, Shape shape, int rows, double lead)
      throws Exception {
    new WriteScenario(rig, shape, rig.scaled(rows)).run(contest, lead);
  }

  private static HistoryScenario history(Rig rig) {
    return new HistoryScenario(rig, rig.scaled(15_500_000));
  }

  private static LiveScenarios live(Rig rig) {
    return new LiveScenarios(rig, Shape.json(SMALL));
  }

  public static void main(String[] args) {
    System.exit(new CommandLine(new Benchmarks()).execute(args));
  }

  @Override
  public Integer call() throws Exception {
    List<String> chosen = choose();
    PrintStream out = new PrintStream(System.out, true, UTF_8);
    Report report = new Report();
    long start = System.nanoTime();
    int status = 0;
    Servers servers =
        cluster
            ? Servers.DURABLE
            : chosen.stream().anyMatch(name -> name.startsWith(HISTORY))
                ? Servers.DISK
                : Servers.MEMORY;
    try (Rig rig = new Rig(scale, format, servers)) {
      Profiler profiler =
          recordings == null
              ? null
              : new Profiler(recordings, onlyMisses, Objects.requireNonNull(rig.pravega.server()));
      for (String name : chosen) {
        System.err.printf("%s starts after %.0f s%n", name, (System.nanoTime() - start) / 1e9);
        // The first scenario also meets three JVMs that have compiled nothing yet.
        int rounds = name.equals(chosen.get(0)) && runsByDefault(name) ? 3 * warmUps : warmUps;
        try {
          Objects.requireNonNull(scenarios.get(name))
              .run(rig, new Contest(name, rounds, repeats, only.asPredicate(), profiler, report));
        } catch (Exception e) {
          e.printStackTrace(System.err);
          report.addFailure(name);
          status = 1;
        }
        rig.flink.forgetTables();
        if (output != null) {
          Files.writeString(output, report.markdown());
        }
      }
    }
    out.println(report.markdown());
    out.println(conditions(servers, Duration.ofNanos(System.nanoTime() - start)));
    return status;
  }

  private List<String> choose() {
    if (!(scale > 0) || warmUps < 0 || repeats < 1) {
      throw refusal("--scale and --repeats must be above 0, and --warm-ups must not be below.");
    }
    if (cluster && recordings != null) {
      throw refusal("--jfr records a server of one process. Leave out --cluster.");
    }
    if (!List.of(Rig.ARROW, "json").contains(format)) {
      throw refusal("--format must be pravega-arrow or json.");
    }
    if (queries.stream().anyMatch(number -> number < 1 || number > TpchQuery.COUNT)) {
      throw refusal("--queries takes numbers from 1 to " + TpchQuery.COUNT + ".");
    }
    for (String prefix : prefixes) {
      if (scenarios.keySet().stream().noneMatch(name -> name.startsWith(prefix))) {
        throw refusal("No scenario's name begins with '" + prefix + "'.");
      }
    }
    return (prefixes.isEmpty() ? List.of("") : prefixes)
        .stream()
            .flatMap(prefix -> scenarios.keySet().stream().filter(name -> name.startsWith(prefix)))
            .filter(name -> !prefixes.isEmpty() || runsByDefault(name))
            .distinct()
            .collect(Collectors.toList());
  }

  private static CommandLine.ParameterException refusal(String message) {
    return new CommandLine.ParameterException(new CommandLine(new Benchmarks()), message);
  }

  private String conditions(Servers servers, Duration took) {
    return String.join(
        "\n",
        "## Conditions\n",
        String.format(
            "- Run: scale %s, %d warm-up and %d measured rounds, %d s in all.",
            Metric.format(scale), warmUps, repeats, took.toSeconds()),
        String.format(
            "- Machine: %d cores for Flink and both servers, %s, Java %s.",
            Runtime.getRuntime().availableProcessors(),
            System.getProperty("os.name"),
            System.getProperty("java.version")),
        String.format(
            "- Flink %s: parallelism %d, %d segments or partitions, a checkpoint every %d ms to a local directory.",
            EnvironmentInformation.getVersion(),
            Cluster.PARALLELISM,
            Rig.SEGMENTS,
            Cluster.CHECKPOINT_INTERVAL.toMillis()),
        "- Pravega: " + PravegaStore.SETTINGS + ".",
        "- Kafka " + AppInfoParser.getVersion() + ": " + KafkaStore.SETTINGS + ".",
        "- Pravega's long-term storage, Kafka's log, and the files of Paimon and of the filesystem connector are in `"
            + servers.storage()
            + "`.",
        servers == Servers.DURABLE
            ? "- Under --cluster, instead: Pravega is ZooKeeper, a bookie, two segment stores with 2 GB of cache each and two controllers. The bookie's journal and Kafka's log are forced to the disk before each answer."
            : "");
  }
}
