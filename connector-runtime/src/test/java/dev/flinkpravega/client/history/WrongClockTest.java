package dev.flinkpravega.client.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.flinkpravega.client.connection.PravegaConnection;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A process whose clock is an hour off shares a stream with others whose clocks are right. */
class WrongClockTest {
  private static final long HOUR = Duration.ofHours(1).toMillis();

  @RegisterExtension final HistoryRig rig = new HistoryRig();
  private final AtomicLong error = new AtomicLong();
  private final PravegaConnection wrong = rig.connection.another(Duration.ofMinutes(1));

  WrongClockTest() {
    wrong.attachment(
        StoreClock.class,
        () -> new StoreClock(wrong, () -> System.currentTimeMillis() + error.get()));
  }

  @AfterEach
  void close() {
    wrong.close();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, -1})
  void snapshotsHaveTheTrueTimeWhileTheClockJumpsAndAfterwards(int hours) {
    try (History history = new History(wrong, rig.stream)) {
      for (long jump : List.of(hours * HOUR, 0L, hours * HOUR)) {
        error.set(jump);
        history.commitInsert(null, 1, rig.holding("row"));
        assertThat(rig.state().last.time()).isCloseTo(Instant.now(), within(1, ChronoUnit.MINUTES));
      }
    }
  }

  @Test
  void clockThatIsAheadExpiresNothingEarly() throws InterruptedException {
    rig.client.write("s", "old");
    Entry last = rig.history.store.last();
    Look look = rig.history.store.look();
    Write moved =
        Write.of(Author.of(Operation.OVERWRITE, null), 0).from(look.tail, Write.Start.MOVES);
    assertThat(rig.history.store.append(List.of(last.snapshot(moved, look, 0)))).isTrue();
    error.set(HOUR);

    Expiry.run(wrong, rig.stream, Duration.ofMinutes(30));

    assertThat(rig.client.readAll("s")).containsExactly("old");
  }

  @Test
  void clockThatIsAheadTakesNoNewClaimForAbandoned() {
    rig.claim(rig.beginOverwrite(), rig.holding("new"));
    error.set(HOUR);
    try (History history = new History(wrong, rig.stream)) {
      assertThat(history.store.awaitsOwner(history.store.last())).isTrue();
    }
  }
}
