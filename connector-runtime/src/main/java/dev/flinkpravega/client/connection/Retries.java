package dev.flinkpravega.client.connection;

import dev.flinkpravega.client.ConnectionSettings;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.flink.annotation.Internal;

/**
 * The backoff for retries: the first is immediate, and the pauses then double up to a second, until
 * a deadline. An instance serves one piece of work, and its time runs from its creation.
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

  /**
   * Returns how long to wait for a server's first answer. The default timeout allows for a
   * failover, but a wrong address should fail sooner.
   */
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

  /**
   * Returns the next pause. It has jitter, so that subtasks which failed together do not retry
   * together.
   */
  public synchronized long nextPauseMillis() {
    long pause = pauseMillis - ThreadLocalRandom.current().nextLong(pauseMillis / 2 + 1);
    pauseMillis = Math.min(LONGEST_PAUSE_MILLIS, Math.max(FIRST_PAUSE_MILLIS, 2 * pauseMillis));
    return pause;
  }

  public void pause() throws InterruptedException {
    Thread.sleep(nextPauseMillis());
  }
}
