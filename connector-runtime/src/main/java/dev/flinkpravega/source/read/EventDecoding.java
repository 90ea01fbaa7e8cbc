package dev.flinkpravega.source.read;

import dev.flinkpravega.client.Causes;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.source.OnDecodeError;
import dev.flinkpravega.source.Outages;
import dev.flinkpravega.source.ScanSettings;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.util.Collector;
import org.apache.flink.util.UserCodeClassLoader;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decodes events, and applies {@code scan.on-decode-error} to those that cannot be decoded. */
@Internal
public final class EventDecoding<T> implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(EventDecoding.class);

  private final EventDecoder<T> decoder;
  private final ScanSettings settings;
  private final OnDecodeError onError;
  private final @Nullable DeadLetters deadLetters;
  private final Counter errors;
  private final Counter letters;
  // Records are buffered here, so that a downstream failure is never mistaken for a bad event.
  private final List<T> records = new ArrayList<>();
  private final Collector<T> collector =
      new Collector<>() {
        @Override
        public void close() {}

        @Override
        public void collect(@Nullable T record) {
          // A format that was told to ignore errors gives null for what it ignores.
          if (record != null) {
            records.add(record);
          }
        }
      };

  public EventDecoding(
      EventDecoder<T> decoder,
      ScanSettings settings,
      MetricGroup metrics,
      UserCodeClassLoader loader,
      Counter errors)
      throws Exception {
    this.decoder = decoder;
    this.settings = settings;
    this.errors = errors;
    letters = metrics.counter("numDeadLetters");
    onError = settings.onDecodeError();
    StreamName stream = settings.deadLetterStream();
    deadLetters = stream == null ? null : new DeadLetters(settings.connection(), stream);
    decoder.open(
        new DeserializationSchema.InitializationContext() {
          @Override
          public MetricGroup getMetricGroup() {
            return metrics.addGroup("deserializer");
          }

          @Override
          public UserCodeClassLoader getUserCodeClassLoader() {
            return loader;
          }
        });
  }

  /** Opens the decoder for code that reads outside a Flink source. */
  public static <T> EventDecoding<T> open(
      EventDecoder<T> decoder, ScanSettings settings, MetricGroup metrics) throws Exception {
    return new EventDecoding<>(
        decoder,
        settings,
        metrics,
        FlinkInternals.plainContext().getUserCodeClassLoader(),
        metrics.counter("numDecodeErrors"));
  }

  /** The event's records, in a list that the next call reuses. */
  public List<T> decode(Event event) {
    settings.checkForRewrite(event);
    records.clear();
    try {
      decoder.decode(event, collector);
    } catch (Exception e) {
      records.clear();
      reject(event, e);
    }
    return records;
  }

  private void reject(Event event, Exception thrown) {
    Outages.rethrowUnlessTheEvents(thrown, event);
    Throwable failure = Causes.abridged(thrown);
    String where = Outages.describe(event);
    errors.inc();
    if (onError == OnDecodeError.FAIL) {
      throw new UnrecoverableException(
          "Could not decode "
              + where
              + ": "
              + failure.getMessage()
              + "\nFix the table's format or columns, or set 'scan.on-decode-error' to 'skip' or"
              + " 'dead-letter'.",
          failure);
    }
    if (Long.bitCount(errors.getCount()) == 1) {
      LOG.warn(
          "Could not decode {}; {} so far in this subtask.", where, errors.getCount(), failure);
    }
    if (deadLetters != null) {
      deadLetters.write(event, failure);
      letters.inc();
    }
  }

  /** Waits until every dead letter is stored. */
  public void flush() {
    if (deadLetters != null) {
      deadLetters.flush();
    }
  }

  @Override
  public void close() {
    if (deadLetters != null) {
      deadLetters.close();
    }
  }
}
