package dev.flinkpravega.source.read;

import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.SkippingDecoder;
import java.util.List;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.metrics.Counter;
import org.jspecify.annotations.Nullable;

/**
 * Calls the extra methods of a {@link SkippingDecoder} for a reader. With any other decoder it does
 * nothing.
 */
final class EventSkipping<T> implements AutoCloseable {
  private final @Nullable SkippingDecoder<T> decoder;
  private final ScanSettings settings;
  private final Counter skippedRows;
  private boolean ended;

  EventSkipping(EventDecoder<T> decoder, ScanSettings settings, Counter skippedRows) {
    this.decoder = decoder instanceof SkippingDecoder ? (SkippingDecoder<T>) decoder : null;
    this.settings = settings;
    this.skippedRows = skippedRows;
  }

  /**
   * Returns whether the decoder skips the event. If so, the watermark advances as it would for the
   * event's rows.
   */
  boolean skips(Event event, SegmentOutput<T> output) {
    if (decoder == null || !decoder.skips(event, skippedRows)) {
      return false;
    }
    settings.checkForRewrite(event);
    T latest = decoder.latestSkipped();
    if (latest != null) {
      output.beginEvent(event.offset());
      output.passOver(latest);
    }
    return true;
  }

  /** Returns whether the decoder keeps the rows in this range, so that they must not be emitted. */
  boolean keeps(List<T> rows, int from, int to) {
    return decoder != null && from < to && decoder.keeps(rows.subList(from, to));
  }

  void addUnread(long[] counts) {
    if (decoder != null) {
      decoder.addUnread(counts);
    }
  }

  /** Emits what the decoder has kept for the end of input. */
  void end(EventDecoding<T> decoding, ReaderOutput<T> output) {
    if (decoder == null || ended) {
      return;
    }
    ended = true;
    for (Event event : decoder.heldBack()) {
      decoding.decode(event).forEach(output::collect);
    }
    decoder.forEachKept(output::collect);
  }

  @Override
  public void close() {
    if (decoder != null) {
      decoder.close();
    }
  }
}
