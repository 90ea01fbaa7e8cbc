package dev.flinkpravega.sql.opinion;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.sql.SqlSession;
import dev.flinkpravega.sql.catalog.GatewaySession;
import dev.flinkpravega.sql.opinion.ChangingQuery.Step;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.util.ExceptionUtils;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Runs random streaming queries over changing inputs into each kind of table, and compares the
 * table with the same query in batch mode over files of the final inputs.
 *
 * <p>A round is 25 combinations: eight queries into three tables each, in one job, and one into a
 * materialized table. Every second query writes pravega-arrow in the place of json. The system
 * properties {@code opinion.seed}, {@code opinion.first} and {@code opinion.rounds} choose the
 * rounds.
 */
@Tag("extended")
@Tag("every-flink")
class WritingOpinionTest {
  private static final long SEED = Long.getLong("opinion.seed", 1);
  private static final int FIRST = Integer.getInteger("opinion.first", 0);
  private static final int ROUNDS = Integer.getInteger("opinion.rounds", 2);
  private static final int QUERIES = 8;
  private static final String PACKED = "with events of columns";
  private static final boolean HAS_ON_CONFLICT =
      !EnvironmentInformation.getVersion().matches("(1\\.|2\\.[0-2]\\.).*");

  @RegisterExtension final GatewaySession gateway = new GatewaySession();

  @RegisterExtension
  final SqlSession files = new SqlSession().set("parallelism.default", 1).batch();

  private final Map<ChangingQuery, List<String>> expected = new HashMap<>();
  private final Map<String, Integer> outcomes = new TreeMap<>();
  private final List<String> faults = new ArrayList<>();

  @Test
  @Timeout(value = 3, unit = TimeUnit.HOURS) // Each job has a deadline of its own.
  void everyTableEndsAsTheQueryInBatchMode() throws Exception {
    ChangingInputs.create(SEED, gateway.direct(), files);
    for (int round = FIRST; round < FIRST + ROUNDS; round++) {
      run(round, new Random(new Random(SEED).nextLong() + 7919L * round));
      System.out.printf("Seed %d, after round %d: %s%n", SEED, round, outcomes);
    }
    assertThat(faults).withFailMessage("%s%n%s", outcomes, String.join("\n", faults)).isEmpty();
    assertThat(outcomes.get("the same")).as("tables with rows").isGreaterThan(ROUNDS * QUERIES * 2);
    assertThat(outcomes).containsKey(PACKED);
  }

  private void run(int round, Random random) throws Exception {
    List<ChangingQuery> queries = new ArrayList<>();
    List<Write> writes = new ArrayList<>();
    for (int i = 0; i < QUERIES; i++) {
      Step last = Step.values()[(round * QUERIES + i) % Step.values().length];
      ChangingQuery query = new ChangingQuery(last, round == 0, random);
      queries.add(query);
      List<Target> others = new ArrayList<>(List.of(Target.values()));
      others.removeAll(List.of(Target.UPSERT, Target.MATERIALIZED));
      // The first round is the plainest: its second table is always keyed change capture.
      Collections.shuffle(others.subList(round == 0 ? 1 : 0, others.size()), random);
      for (Target target : List.of(Target.UPSERT, others.get(0), others.get(1))) {
        writes.add(new Write(round, query, target, random.nextInt(4), (round + i) % 2 == 1));
      }
    }
    Write refreshed =
        new Write(
            round, queries.get(random.nextInt(QUERIES)), Target.MATERIALIZED, 0, round % 2 == 1);
    // Most of the time goes into planning, which takes one thread.
    FutureTask<Void> beside =
        new FutureTask<>(
            () -> {
              askInBatchMode(queries);
              materialize(refreshed);
              return null;
            });
    new Thread(beside, "batch and refresh").start();
    SqlSession sql = gateway.direct().sql();
    sql.set("parallelism.default", 1 + random.nextInt(3));
    boolean miniBatches = random.nextInt(4) == 0;
    sql.set("table.exec.mini-batch.enabled", miniBatches)
        .set("table.exec.mini-batch.allow-latency", "1 s")
        .set("table.exec.mini-batch.size", 7)
        .streaming();
    if (random.nextInt(3) == 0) {
      // The tables are then written exactly once. The next round starts without it again.
      gateway.direct().sql().tables().getConfig().set("execution.checkpointing.interval", "1 s");
    }
    gateway.direct().run("USE CATALOG `memory`");
    List<Write> together = new ArrayList<>();
    for (Write write : writes) {
      write.mayBeRefused = miniBatches && write.query.mayBeRefusedInMiniBatches;
      if (write.mayBeRefused) {
        insert(List.of(write), "t" + round + "y" + writes.indexOf(write));
      } else {
        together.add(write);
      }
    }
    insert(together, "t" + round);
    beside.get();
    writes.add(refreshed);
    writes.forEach(this::compare);
  }

  private void askInBatchMode(List<ChangingQuery> queries) {
    List<String> parts = new ArrayList<>();
    for (ChangingQuery query : queries) {
      expected.put(query, new ArrayList<>());
      parts.add("SELECT " + parts.size() + ", k, e, a FROM (" + query.overFiles() + ")");
    }
    files.batch(); // A planner works only on the thread that made it.
    for (String row : files.rows(String.join(" UNION ALL ", parts))) {
      String[] fields = row.substring("+I[".length()).split(", ", 2);
      expected.get(queries.get(Integer.parseInt(fields[0]))).add("[" + fields[1]);
    }
    expected.values().forEach(rows -> rows.sort(null));
  }

  /** A job that is refused or fails is halved, until the cause is one statement. */
  private void insert(List<Write> writes, String prefix) throws Exception {
    SqlSession sql = gateway.direct().sql();
    List<String> statements = new ArrayList<>();
    List<String> streams = new ArrayList<>();
    for (int i = 0; i < writes.size(); i++) {
      Write write = writes.get(i);
      write.table = prefix + "x" + i;
      statements.add(write.prepare(sql));
      streams.addAll(write.target.streams(write.table));
    }
    streams.parallelStream().forEach(stream -> gateway.pravega().createStream(stream, 2));
    try {
      sql.start("EXECUTE STATEMENT SET BEGIN " + String.join("; ", statements) + "; END")
          .awaitEnd();
    } catch (Exception e) {
      if (writes.size() == 1) {
        writes.get(0).failure = e;
      } else {
        insert(writes.subList(0, writes.size() / 2), prefix + "a");
        insert(writes.subList(writes.size() / 2, writes.size()), prefix + "b");
      }
    }
  }

  private void materialize(Write write) throws Exception {
    String table = "m" + write.round;
    write.table = table;
    if (HAS_ON_CONFLICT) {
      // A materialized table has no place for the clause.
      gateway.set("table.exec.sink.require-on-conflict", false);
    }
    try {
      gateway.run(
          String.format(
              "CREATE MATERIALIZED TABLE %s (PRIMARY KEY (%s) NOT ENFORCED) WITH ('format' = '%s') FRESHNESS = INTERVAL '1' SECOND AS %s",
              table,
              String.join(", ", write.query.key),
              write.packs ? "pravega-arrow" : "json",
              write.query.text));
    } catch (Exception e) {
      write.failure = e;
      return;
    }
    Callable<Boolean> ended = () -> gateway.refreshJobs(table).isEmpty();
    Awaitility.await("the refresh reads its sealed inputs")
        .atMost(Duration.ofMinutes(1))
        .until(ended);
  }

  private void compare(Write write) {
    if (write.failure != null) {
      failed(write, write.failure);
      return;
    }
    List<String> right = expected.get(write.query);
    try {
      List<String> rows = write.target.rows(gateway.pravega(), write.table, write.query.key);
      if (rows.equals(right)) {
        outcomes.merge(right.isEmpty() ? "both empty" : "the same", 1, Integer::sum);
        if (write.packs) {
          outcomes.merge(hasPackedEvents(write) ? PACKED : "too few rows to pack", 1, Integer::sum);
        }
      } else {
        fault(write, "has " + rows + "\n  for " + right);
      }
    } catch (AssertionError e) {
      fault(write, e.getMessage().strip());
    }
  }

  private boolean hasPackedEvents(Write write) {
    return write.target.streams(write.table).stream()
        .flatMap(stream -> gateway.pravega().readAllBytes(stream).stream())
        .anyMatch(Events::isPacked);
  }

  /** A refusal is a fault too, but for the one that is foreseen. */
  private void failed(Write write, Exception failure) {
    if (write.mayBeRefused
        && ExceptionUtils.stringifyException(failure).contains("In mini-batches")) {
      outcomes.merge("refused", 1, Integer::sum);
      return;
    }
    fault(
        write,
        ExceptionUtils.stringifyException(failure)
            .lines()
            .filter(line -> !line.startsWith("\t"))
            .collect(Collectors.joining("\n  ")));
  }

  private void fault(Write write, String what) {
    outcomes.merge("wrong", 1, Integer::sum);
    faults.add(
        String.format(
            "%s into %s%s by %s (-Dopinion.seed=%d -Dopinion.first=%d -Dopinion.rounds=1): %s%n  %s",
            write.query.last,
            write.target,
            write.packs ? " in pravega-arrow" : "",
            write.query.key,
            SEED,
            write.round,
            write.query.text,
            what));
    System.out.println("Fault: " + faults.get(faults.size() - 1));
  }

  /** One combination. */
  private static final class Write {
    final int round;
    final ChangingQuery query;
    final Target target;

    /** 1 sets the sink's parallelism, and 2 puts a computed column before the key. */
    final int variant;

    final boolean packs;
    String table;
    Exception failure;
    boolean mayBeRefused;

    Write(int round, ChangingQuery query, Target target, int variant, boolean packs) {
      this.packs = packs && target.takesAnyFormat();
      this.round = round;
      this.query = query;
      this.target = target;
      this.variant = variant;
    }

    /** Declares the table, and returns the statement that fills it. */
    String prepare(SqlSession sql) throws Exception {
      List<String> options = new ArrayList<>(target.options);
      String columns = (variant == 2 ? "twice AS 2 * a, " : "") + ChangingInputs.COLUMNS;
      String select = query.text;
      if (target.namesStreams()) {
        options.addAll(List.of("stream", "sink.stream-pattern=" + table + "-."));
        columns += ", `stream` STRING METADATA";
        select =
            String.format(
                "SELECT k, e, a, '%s-' || CAST(ABS(MOD(a, 2)) AS STRING) FROM (%s)", table, select);
      }
      if (target != Target.CAPTURE_WITHOUT_KEY) {
        columns += ", PRIMARY KEY (" + String.join(", ", query.key) + ") NOT ENFORCED";
      }
      if (packs) {
        options.add("format=pravega-arrow");
      }
      if (variant == 1) {
        options.add("sink.parallelism=2");
      }
      sql.run(
          "CREATE TEMPORARY TABLE "
              + table
              + " ("
              + columns
              + ")"
              + sql.with(table, options.toArray(new String[0])));
      boolean asks = HAS_ON_CONFLICT && target == Target.UPSERT;
      return "INSERT INTO " + table + " " + select + (asks ? " ON CONFLICT DO DEDUPLICATE" : "");
    }
  }
}
