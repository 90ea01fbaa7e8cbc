package dev.flinkpravega.client.history;

import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import org.apache.flink.annotation.Internal;

/** The rows that a statement writes to a table, as events. They can be read more than once. */
@Internal
public interface NewRows {
  NewRows NONE = out -> {};

  /** Passes the rows to the sink. The rows of each key keep their order. */
  void writeTo(EventSink out);

  /** Passes the rows' bytes unchanged, in the same order as {@link #writeTo}. */
  default void forEach(Consumer<byte[]> action) {
    writeTo(row -> action.accept(row.bytes()));
  }

  /**
   * Whether these are earlier change events that any program may have written, rather than one
   * event for each row.
   */
  default boolean areEarlierEvents() {
    return false;
  }

  /** Returns a transaction that already holds exactly these rows, if there is one. */
  default Optional<Filled> filled() {
    return Optional.empty();
  }

  /** A filled transaction, with the number of its rows and their bytes, including event headers. */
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
