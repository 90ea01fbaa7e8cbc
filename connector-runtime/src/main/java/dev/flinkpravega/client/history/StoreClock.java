package dev.flinkpravega.client.history;

import dev.flinkpravega.client.DeniedException;
import dev.flinkpravega.client.connection.PravegaConnection;
import java.time.Duration;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The clock for a stream's log: this machine's, unless that is far from the segment store's. Times
 * in a log never go back, so one writer's wrong clock would otherwise misdate other writers'
 * snapshots too. Each connection has one. Thread-safe.
 */
final class StoreClock {
  private static final Logger LOG = LoggerFactory.getLogger(StoreClock.class);
  private static final long TOLERANCE_MILLIS = 2000;
  private static final Duration GOOD_FOR = Duration.ofMinutes(10);

  /**
   * The latest comparison for each server. It is shared, because most connections serve only one
   * statement.
   */
  private static final Map<String, Comparison> LATEST = new ConcurrentHashMap<>();

  private final String server;
  private final LongSupplier local;
  private volatile boolean denied;

  StoreClock(PravegaConnection connection, LongSupplier local) {
    server = connection.config().getControllerURI().toString();
    this.local = local;
  }

  /** Returns this machine's time without a correction. */
  long local() {
    return local.getAsLong();
  }

  /**
   * Returns the milliseconds to add to this machine's time. The result is 0 for a user who may only
   * read, because such a user cannot ask for the store's time.
   */
  long correction(Supplier<OptionalLong> storeTime) {
    Comparison known = LATEST.get(server);
    if (known != null && known.holdsAt(local())) {
      return known.correction;
    }
    long asked = System.nanoTime();
    OptionalLong answer = OptionalLong.empty();
    try {
      answer = denied ? answer : storeTime.get();
    } catch (DeniedException e) {
      denied = true;
    }
    if (answer.isEmpty()) {
      return 0;
    }
    long now = local();
    // The store read its clock at some moment during the request, so assume the middle.
    long halfTrip = millisSince(asked) / 2;
    long difference = answer.getAsLong() + halfTrip - now;
    long correction = Math.abs(difference) <= TOLERANCE_MILLIS + halfTrip ? 0 : difference;
    if (correction != 0) {
      LOG.warn(
          "This machine's clock is {} s {} that of Pravega at {}. Snapshots get "
              + "Pravega's time. Correct the clock that is wrong.",
          Math.abs(correction) / 1000,
          correction < 0 ? "ahead of" : "behind",
          server);
    }
    LATEST.values().removeIf(Comparison::isOld);
    LATEST.put(server, new Comparison(now, correction));
    return correction;
  }

  /** Like {@link #correction}, but makes no request. Returns 0 if there is no recent comparison. */
  long knownCorrection() {
    return correction(OptionalLong::empty);
  }

  private static long millisSince(long nanos) {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - nanos);
  }

  private static final class Comparison {
    final long nanos = System.nanoTime();
    final long localTime;
    final long correction;

    Comparison(long localTime, long correction) {
      this.localTime = localTime;
      this.correction = correction;
    }

    boolean isOld() {
      return millisSince(nanos) > GOOD_FOR.toMillis();
    }

    /**
     * Whether the comparison is still valid. It is not once it is old, this machine's clock has
     * been set, or the machine has slept.
     */
    boolean holdsAt(long now) {
      return !isOld() && Math.abs(now - localTime - millisSince(nanos)) < TOLERANCE_MILLIS;
    }
  }
}
