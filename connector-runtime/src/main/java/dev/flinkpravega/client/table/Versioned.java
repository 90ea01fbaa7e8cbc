package dev.flinkpravega.client.table;

import java.util.Optional;
import java.util.function.Function;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** The value that a key had when it was read. It can be changed as long as the key still has it. */
@Internal
public interface Versioned<T> {

  Optional<T> value();

  /**
   * Stores a value, or with null removes it. Empty means "read again and decide", and never
   * "nothing happened": a change whose reply was lost has been made.
   */
  Optional<Versioned<T>> set(@Nullable T next);

  /**
   * Returns a view of the same key with another value type. Each call of {@link #value} decodes
   * again.
   */
  default <U> Versioned<U> as(Function<T, U> decode, Function<U, T> encode) {
    Versioned<T> stored = this;
    return new Versioned<>() {
      @Override
      public Optional<U> value() {
        return stored.value().map(decode);
      }

      @Override
      public Optional<Versioned<U>> set(@Nullable U next) {
        return stored
            .set(next == null ? null : encode.apply(next))
            .map(written -> written.as(decode, encode));
      }
    };
  }
}
