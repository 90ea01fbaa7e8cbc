package dev.flinkpravega.client.connection;

import dev.flinkpravega.client.ConnectionSettings;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.flink.annotation.Internal;

/**
 * The one rule for trying again: at once, then after pauses that double up to a second, until a
 * deadline. One instance serves one piece of work, and its time runs from when it is made.
 */
@Internal
public final class Retries {
  private static final Duration FIRST_CONTACT = Duration.ofSeconds(30);
  private static final Duration LONGEST_SILENCE = Duration.ofSeconds(10);
  private static final long FIRST_PAUSE_MILLIS = 25;
  private static final long LONGEST_PAUSE_MILLIS = 1000;

  private final long begun = System.nanoTime();
  private final Duration limit;
  private long pauseMillis;

  public Retries(Duration limit) {
    this.limit = limit;
  }

  /** The default timeout is made for a failover. A wrong address should not take that long. */
  public static Duration limitAtFirstContact(Duration timeout) {
    return timeout.equals(ConnectionSettings.DEFAULT_TIMEOUT) ? FIRST_CONTACT : timeout;
  }

  /** How long one socket may be silent before its server is looked up again. */
  public static Duration silence(Duration timeout) {
    return Collections.min(List.of(LONGEST_SILENCE, timeout.dividedBy(2)));
  }

  public long nanosLeft() {
    return limit.toNanos() - (System.nanoTime() - begun);
  }

  public boolean isOver() {
    return nanosLeft() <= 0;
  }

  /** Partly random, so that subtasks which failed together do not come back together. */
  public synchronized long nextPauseMillis() {
    long pause = pauseMillis - ThreadLocalRandom.current().nextLong(pauseMillis / 2 + 1);
    pauseMillis = Math.min(LONGEST_PAUSE_MILLIS, Math.max(FIRST_PAUSE_MILLIS, 2 * pauseMillis));
    return pause;
  }

  public void pause() throws InterruptedException {
    Thread.sleep(nextPauseMillis());
  }
}
