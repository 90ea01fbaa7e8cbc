package dev.flinkpravega.sql.index;

import dev.flinkpravega.client.index.Bounds;
import dev.flinkpravega.client.index.RowTest;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.source.SkippingDecoder;
import dev.flinkpravega.sql.arrow.EventStatistics;
import java.io.Serializable;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.metrics.Counter;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/** Skips the events whose statistics show that no row passes the query's filter. */
@Internal
public final class FilteringDecoder<T> implements SkippingDecoder<T> {
  private static final long serialVersionUID = 1L;

  /** Creates a record that advances the watermark as far as a skipped event's rows would. */
  public interface Latest<T> extends Serializable {
    /**
     * Returns the record, or empty if the statistics are not enough and the event must be decoded.
     */
    Optional<T> of(EventStatistics event);
  }

  private final EventDecoder<T> decoder;
  private final EventScreen screen;
  private final RowTest test;
  private final String[] columns;
  private final @Nullable Latest<T> times;
  private transient @Nullable T latest;

  /** {@code times} is null for a scan without watermarks. */
  public FilteringDecoder(
      EventDecoder<T> decoder, EventScreen screen, RowTest test, @Nullable Latest<T> times) {
    this.decoder = decoder;
    this.screen = screen;
    this.test = test;
    this.times = times;
    columns = test.columns().toArray(new String[0]);
  }

  @Override
  public void open(DeserializationSchema.InitializationContext context) throws Exception {
    decoder.open(context);
  }

  @Override
  public boolean skips(Event event, Counter skipped) {
    Optional<EventStatistics> ruledOut = screen.statisticsOf(event).filter(this::isRuledOut);
    latest = times == null ? null : ruledOut.flatMap(times::of).orElse(null);
    if (ruledOut.isEmpty() || (times != null && latest == null)) {
      return false;
    }
    skipped.inc(ruledOut.get().rows());
    return true;
  }

  private boolean isRuledOut(EventStatistics event) {
    Map<String, Bounds> known = new HashMap<>();
    for (String column : columns) {
      screen.bounds(event, column).ifPresent(bounds -> known.put(column, bounds));
    }
    return !test.mayHold(known);
  }

  @Override
  public @Nullable T latestSkipped() {
    return latest;
  }

  @Override
  public void decode(Event event, Collector<T> out) throws Exception {
    decoder.decode(event, out);
  }

  @Override
  public TypeInformation<T> getProducedType() {
    return decoder.getProducedType();
  }
}
