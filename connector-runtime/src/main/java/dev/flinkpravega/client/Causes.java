package dev.flinkpravega.client;

import com.google.common.base.Throwables;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** Looks through the causes of a failure. */
@Internal
public final class Causes {
  private static final int LONGEST_MESSAGE = 1000;

  private Causes() {}

  /** Returns the failure itself or its nearest cause that has this type. */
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

  /**
   * Describes a failure for a user. The connector's and Flink SQL's exceptions give only their
   * message; others also give their class.
   */
  public static String text(Throwable failure) {
    return failure instanceof PravegaException
            || failure.getClass().getName().startsWith("org.apache.flink.table.")
        ? String.valueOf(failure.getMessage())
        : failure.toString();
  }

  /** Removes the wrapper exceptions that futures put around a failure. */
  public static Throwable unwrap(Throwable failure) {
    return find(
            failure,
            cause -> !(cause instanceof CompletionException || cause instanceof ExecutionException))
        .orElse(failure);
  }

  /**
   * Returns the failure, or a copy with the middle of its long messages cut out. A format's error
   * may quote a whole event, and Flink loses a failure that is too large for its RPC.
   */
  public static Throwable abridged(Throwable failure) {
    Throwable cause = failure.getCause() == null ? null : abridged(failure.getCause());
    List<Throwable> suppressed =
        Stream.of(failure.getSuppressed()).map(Causes::abridged).collect(Collectors.toList());
    if (failure.toString().length() <= LONGEST_MESSAGE
        && !(cause instanceof Abridged)
        && suppressed.stream().noneMatch(Abridged.class::isInstance)) {
      return failure;
    }
    Throwable copy = new Abridged(failure, cause);
    suppressed.forEach(copy::addSuppressed);
    return copy;
  }

  private static final class Abridged extends Exception {
    private static final long serialVersionUID = 1L;

    Abridged(Throwable original, @Nullable Throwable cause) {
      super(StringUtils.abbreviateMiddle(original.toString(), " [...] ", LONGEST_MESSAGE), cause);
      setStackTrace(original.getStackTrace());
    }
  }
}
