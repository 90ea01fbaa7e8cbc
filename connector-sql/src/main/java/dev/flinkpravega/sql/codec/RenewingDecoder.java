package dev.flinkpravega.sql.codec;

import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import java.util.Objects;
import org.apache.flink.api.common.serialization.DeserializationSchema.InitializationContext;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/**
 * Replaces the decoder with a fresh copy after a refused event. Formats built on Flink's Avro
 * decoder prepend the unread rest of such an event to the next one, so skipping a bad event would
 * corrupt the good ones after it.
 */
final class RenewingDecoder implements EventDecoder<RowData> {
  private static final long serialVersionUID = 1L;

  /** Never opened; only its copies are. */
  private final RowDecoder original;

  private transient @Nullable InitializationContext context;
  private transient @Nullable RowDecoder current;

  RenewingDecoder(RowDecoder original) {
    this.original = original;
  }

  @Override
  public void open(InitializationContext initialization) throws Exception {
    context = initialization;
    current = Copies.of(original);
    current.open(initialization);
  }

  @Override
  public void decode(Event event, Collector<RowData> out) throws Exception {
    try {
      Objects.requireNonNull(current).decode(event, out);
    } catch (Exception refusal) {
      open(Objects.requireNonNull(context));
      throw refusal;
    }
  }

  @Override
  public TypeInformation<RowData> getProducedType() {
    return original.getProducedType();
  }
}
