package dev.flinkpravega.client.table;

import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** A change of one stored value. {@link #run} makes it by compare-and-set. */
@Internal
public final class ConditionalUpdate<T> {
  /** The limit on tries. Each failed try means that another writer succeeded. */
  public static final int MOST_TRIES = 100;

  /**
   * All writers of a batch job change the same entry as they start, so those that lose back off.
   */
  private static final long PAUSE_NANOS_PER_TRY = TimeUnit.MILLISECONDS.toNanos(10);

  private final boolean writes;
  private final @Nullable T next;

  private ConditionalUpdate(boolean writes, @Nullable T next) {
    this.writes = writes;
    this.next = next;
  }

  public static <T> ConditionalUpdate<T> set(T next) {
    return new ConditionalUpdate<>(true, next);
  }

  public static <T> ConditionalUpdate<T> remove() {
    return new ConditionalUpdate<>(true, null);
  }

  public static <T> ConditionalUpdate<T> none() {
    return new ConditionalUpdate<>(false, null);
  }

  /**
   * Reads, decides and writes until no other writer gets in between. Returns what is then stored.
   *
   * @param decide is called again after each write that reports failure, including the last. After
   *     a lost reply it sees its own result. It may throw to change nothing.
   * @param busy supplies the exception to throw after {@link #MOST_TRIES}
   */
  public static <T> Versioned<T> run(
      Supplier<Versioned<T>> read,
      Function<Optional<T>, ConditionalUpdate<T>> decide,
      Supplier<RuntimeException> busy) {
    for (int tries = 1; ; tries++) {
      Versioned<T> seen = read.get();
      ConditionalUpdate<T> update = decide.apply(seen.value());
      if (!update.writes) {
        return seen;
      } else if (tries > MOST_TRIES) {
        throw busy.get();
      }
      Optional<Versioned<T>> written = seen.set(update.next);
      if (written.isPresent()) {
        return written.get();
      }
      LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(PAUSE_NANOS_PER_TRY * tries));
    }
  }
}
