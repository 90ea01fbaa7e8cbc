package dev.flinkpravega.source;

import dev.flinkpravega.client.UnrecoverableException;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.serialization.SerializerConfig;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.util.Collector;

/**
 * Copies each record as it is collected. Flink lets a deserializer reuse its object, but an event's
 * records are emitted only when all of them are decoded.
 */
final class CopyingDecoder<T> implements EventDecoder<T> {
  private static final long serialVersionUID = 1L;

  private final EventDecoder<T> decoder;
  private final TypeSerializer<T> serializer;

  CopyingDecoder(EventDecoder<T> decoder, SerializerConfig config) {
    this.decoder = decoder;
    serializer = decoder.getProducedType().createSerializer(config);
  }

  @Override
  public void open(DeserializationSchema.InitializationContext context) throws Exception {
    decoder.open(context);
  }

  @Override
  public void decode(Event event, Collector<T> out) throws Exception {
    decoder.decode(
        event,
        new Collector<T>() {
          @Override
          public void collect(T record) {
            out.collect(record == null ? record : copy(record));
          }

          @Override
          public void close() {}
        });
  }

  private T copy(T record) {
    try {
      return serializer.copy(record);
    } catch (RuntimeException e) { // It is not the event's fault, so it must not be skipped.
      throw new UnrecoverableException(
          "Could not copy a record as "
              + getProducedType()
              + ". Make getProducedType() describe the records.",
          e);
    }
  }

  @Override
  public TypeInformation<T> getProducedType() {
    return decoder.getProducedType();
  }
}
