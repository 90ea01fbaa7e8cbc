package dev.flinkpravega.client.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.ConnectionSettings;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The connection makes no request here, so it needs no server. */
class SideBySideTest {
  private static final int BOUND = SideBySide.EXTRA_THREADS + 1;

  private final PravegaConnection connection =
      PravegaConnection.open(ConnectionSettings.of("tcp://localhost:1"));

  @AfterEach
  void close() {
    connection.close();
  }

  private static List<Integer> numbers(int count) {
    return IntStream.range(0, count).boxed().collect(Collectors.toList());
  }

  private static void await(CountDownLatch latch) throws InterruptedException {
    assertThat(latch.await(30, TimeUnit.SECONDS)).isTrue();
  }

  @Test
  void nestedWorkReachesTheOneBoundAndStaysWithinIt() throws Exception {
    for (int outer : List.of(3, 100)) {
      CountDownLatch together = new CountDownLatch(BOUND);
      AtomicInteger running = new AtomicInteger();
      AtomicInteger most = new AtomicInteger();
      Set<Integer> done = ConcurrentHashMap.newKeySet();

      SideBySide.run(
          connection,
          numbers(outer),
          first ->
              SideBySide.run(
                  connection,
                  numbers(100),
                  second -> {
                    most.accumulateAndGet(running.incrementAndGet(), Math::max);
                    together.countDown();
                    await(together);
                    assertThat(done.add(100 * first + second)).isTrue();
                    running.decrementAndGet();
                  }));

      assertThat(most).hasValue(BOUND);
      assertThat(done).hasSize(100 * outer);
      assertThat(connection.spareThreads().availablePermits()).isEqualTo(SideBySide.EXTRA_THREADS);
    }
  }

  @Test
  void resultsKeepTheOrderOfTheItems() {
    assertThat(SideBySide.map(connection, numbers(500), n -> n)).isEqualTo(numbers(500));
    assertThat(SideBySide.filter(connection, numbers(500), n -> n < 70)).isEqualTo(numbers(70));
  }

  @Test
  void theEarliestItemsFailureIsThrownOnceAllWorkHasEnded() {
    CountDownLatch laterFailed = new CountDownLatch(1);
    AtomicInteger begun = new AtomicInteger();

    assertThatThrownBy(
            () ->
                SideBySide.run(
                    connection,
                    numbers(100),
                    2,
                    n -> {
                      begun.incrementAndGet();
                      if (n == 0) {
                        await(laterFailed);
                      }
                      laterFailed.countDown();
                      throw new IllegalStateException("item " + n);
                    }))
        .hasMessage("item 0");
    assertThat(begun).hasValue(2);
  }

  @Test
  void anInterruptedCallerDoesNotWaitForTheOthers() {
    CountDownLatch released = new CountDownLatch(1);
    CountDownLatch otherBegun = new CountDownLatch(1);

    assertThatThrownBy(
            () ->
                SideBySide.run(
                    connection,
                    numbers(100),
                    2,
                    n -> {
                      if (n == 0) {
                        await(otherBegun);
                        Thread.currentThread().interrupt();
                      } else {
                        otherBegun.countDown();
                        await(released);
                      }
                    }))
        .isInstanceOf(InterruptedException.class);
    released.countDown();
  }
}
