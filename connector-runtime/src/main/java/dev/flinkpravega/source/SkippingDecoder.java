package dev.flinkpravega.source;

import java.util.List;
import java.util.function.Consumer;
import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.Counter;
import org.jspecify.annotations.Nullable;

/**
 * A decoder that knows its query, and can therefore skip some events. What it keeps until the end
 * of input is not checkpointed, so it may keep something only in a batch job.
 */
@Internal
public interface SkippingDecoder<T> extends EventDecoder<T> {
  /**
   * Whether to skip decoding the event for now. Returns false if the event might be undecodable.
   *
   * @param skipped counts the rows that will never be decoded
   */
  boolean skips(Event event, Counter skipped);

  /**
   * Whether the decoder keeps these decoded rows for {@link #forEachKept}, so that they are not
   * emitted. If the read starts or ends inside an event, they are only part of that event's rows.
   */
  default boolean keeps(List<T> rows) {
    return false;
  }

  /**
   * Returns a record with the greatest time in the event that was just skipped, to advance the
   * watermark.
   */
  default @Nullable T latestSkipped() {
    return null;
  }

  /** Takes the {@code BlockChoice.Spared#counts} of a range that was not read. */
  default void addUnread(long[] counts) {}

  /** Returns, at the end of input, the skipped events that have to be decoded after all. */
  default List<Event> heldBack() {
    return List.of();
  }

  /** Emits, at the end of input, the records that stand for all kept rows. */
  default void forEachKept(Consumer<T> out) {}

  /** Is called after {@link #open}, however the read ends. */
  default void close() {}
}
