package dev.flinkpravega.client;

import com.google.common.base.Throwables;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.Predicate;
import org.apache.flink.annotation.Internal;

/** Looks through the causes of a failure. */
@Internal
public final class Causes {
  private Causes() {}

  /** The failure itself, or its nearest cause, that is of this type. */
  public static <T extends Throwable> Optional<T> find(Throwable failure, Class<T> type) {
    return find(failure, type::isInstance).map(type::cast);
  }

  public static Optional<Throwable> find(Throwable failure, Predicate<Throwable> condition) {
    return Throwables.getCausalChain(failure).stream().filter(condition).findFirst();
  }

  /** Throws the failure, in a {@link RuntimeException} if it is a checked one. */
  public static void rethrow(Throwable failure) {
    Throwables.throwIfUnchecked(failure);
    throw new RuntimeException(failure);
  }

  /** Without the wrappers that futures put around it. */
  public static Throwable unwrap(Throwable failure) {
    return find(
            failure,
            cause -> !(cause instanceof CompletionException || cause instanceof ExecutionException))
        .orElse(failure);
  }
}
