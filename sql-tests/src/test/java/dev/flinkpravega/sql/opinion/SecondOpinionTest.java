package dev.flinkpravega.sql.opinion;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.sql.SqlSession;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.flink.util.ExceptionUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Gives the same rows to a Pravega table and to Flink's file source, runs the same query on both,
 * and compares. The system properties {@code opinion.seed}, {@code opinion.first} and {@code
 * opinion.count} choose the combinations.
 */
@Tag("every-flink")
class SecondOpinionTest {
  private static final long SEED = Long.getLong("opinion.seed", 1);
  private static final int FIRST = Integer.getInteger("opinion.first", 0);
  private static final int COUNT = Integer.getInteger("opinion.count", 12);

  /** The cluster has the slots for this many jobs at the highest parallelism. */
  private static final int AT_ONCE = 3;

  @RegisterExtension final SqlSession sql = new SqlSession();
  private final Map<List<Object>, FutureTask<List<String>>> references = new ConcurrentHashMap<>();

  @Test
  @Timeout(value = 3, unit = TimeUnit.HOURS) // Each query has a deadline of its own.
  void everyQueryGivesWhatItGivesOnFlinksOwnSource() throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(AT_ONCE);
    List<String> faults = new ArrayList<>();
    try {
      List<Future<Optional<String>>> outcomes = new ArrayList<>();
      for (int number = FIRST; number < FIRST + COUNT; number++) {
        Combination combination = new Combination(SEED, number);
        Answers answers = new Answers(combination, sql);
        outcomes.add(threads.submit(() -> check(combination, answers)));
      }
      for (Future<Optional<String>> outcome : outcomes) {
        outcome.get().ifPresent(faults::add);
      }
    } finally {
      threads.shutdownNow();
    }
    assertThat(faults)
        .withFailMessage(
            "%d of %d combinations failed:%n%s", faults.size(), COUNT, String.join("\n", faults))
        .isEmpty();
  }

  private Optional<String> check(Combination combination, Answers answers)
      throws InterruptedException {
    long begun = System.nanoTime();
    Optional<String> fault;
    try {
      fault = difference(reference(combination, answers), answers.fromPravega());
    } catch (ExecutionException | RuntimeException | AssertionError e) {
      fault =
          Optional.of(
              ExceptionUtils.stringifyException(e)
                  .lines()
                  .filter(line -> !line.startsWith("\t"))
                  .collect(Collectors.joining("\n  ")));
    }
    System.out.printf(
        "%s: %s in %d ms%n",
        combination,
        fault.orElse("the same"),
        TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - begun));
    return fault.map(
        text ->
            String.format(
                "%s%n  %s%n  Again: mvn verify -pl sql-tests -am -Dtest=SecondOpinionTest"
                    + " -Dsurefire.failIfNoSpecifiedTests=false"
                    + " -Dopinion.seed=%d -Dopinion.first=%d -Dopinion.count=1",
                combination, text, combination.seed, combination.number));
  }

  private List<String> reference(Combination combination, Answers answers)
      throws ExecutionException, InterruptedException {
    FutureTask<List<String>> reference =
        references.computeIfAbsent(
            List.of(combination.query, combination.dataSeed),
            key -> new FutureTask<>(answers::fromFiles));
    reference.run(); // Only the first call does.
    return reference.get();
  }

  private static Optional<String> difference(List<String> expected, List<String> actual) {
    if (expected.isEmpty()) {
      return Optional.of("Flink's source gives no rows, which proves nothing.");
    }
    return expected.equals(actual)
        ? Optional.empty()
        : Optional.of(
            String.format(
                "%d rows for Flink's %d. Some that are missing: %s. Some in excess: %s.",
                actual.size(),
                expected.size(),
                onlyIn(expected, actual),
                onlyIn(actual, expected)));
  }

  private static List<String> onlyIn(List<String> one, List<String> other) {
    List<String> rest = new ArrayList<>(one);
    other.forEach(rest::remove);
    return rest.subList(0, Math.min(3, rest.size()));
  }
}
