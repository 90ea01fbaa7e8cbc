package dev.flinkpravega.source;

import java.util.List;
import java.util.function.Consumer;
import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.Counter;
import org.jspecify.annotations.Nullable;

/**
 * A decoder that knows its query, and so can do without the rows of some events. What it keeps for
 * the end of input is in no checkpoint, so only a batch job's may keep anything.
 */
@Internal
public interface SkippingDecoder<T> extends EventDecoder<T> {
  /**
   * Whether the event is not to be decoded now. False for one that might be a bad event.
   *
   * @param skipped counts the rows that will never be decoded
   */
  boolean skips(Event event, Counter skipped);

  /**
   * Whether it takes these decoded rows for its {@link #forEachKept}, so that they are not emitted.
   * They are only some of an event's if the read starts or ends inside that.
   */
  default boolean keeps(List<T> rows) {
    return false;
  }

  /** For the watermarks: a record with the greatest time of the event that was just skipped. */
  default @Nullable T latestSkipped() {
    return null;
  }

  /** Takes the {@code BlockChoice.Spared#counts} of a range that was not read. */
  default void addUnread(long[] counts) {}

  /** At the end of input: the skipped events that have to be decoded after all. */
  default List<Event> heldBack() {
    return List.of();
  }

  /** At the end of input: the records that stand for all rows which it has kept. */
  default void forEachKept(Consumer<T> out) {}

  /** Follows {@link #open}, however the read ends. */
  default void close() {}
}
