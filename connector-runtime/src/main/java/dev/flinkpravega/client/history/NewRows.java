package dev.flinkpravega.client.history;

import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import org.apache.flink.annotation.Internal;

/** The events of the rows that a statement gives a table. They can be read again and again. */
@Internal
public interface NewRows {
  NewRows NONE = out -> {};

  /** Each key's come in their order. */
  void writeTo(EventSink out);

  /** Their events as they are, in the same order. */
  default void forEach(Consumer<byte[]> action) {
    writeTo(row -> action.accept(row.bytes()));
  }

  /** Whether they are changes that any program may have written, and not one event for each row. */
  default boolean areEarlierEvents() {
    return false;
  }

  /** A transaction that already holds them, and nothing else. */
  default Optional<Filled> filled() {
    return Optional.empty();
  }

  /** A transaction with its number of rows, and their bytes as the stream counts them. */
  final class Filled {
    final UUID transaction;
    final long rows;
    final long bytes;

    public Filled(UUID transaction, long rows, long bytes) {
      this.transaction = transaction;
      this.rows = rows;
      this.bytes = bytes;
    }
  }
}
