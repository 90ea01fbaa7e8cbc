package dev.flinkpravega.source;

import java.io.IOException;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.util.Collector;

/** Decodes an event's bytes with a Flink format. */
final class SchemaDecoder<T> implements EventDecoder<T> {
  private static final long serialVersionUID = 1L;

  private final DeserializationSchema<T> schema;

  SchemaDecoder(DeserializationSchema<T> schema) {
    this.schema = schema;
  }

  /** Unless a schema collects records itself, an event has at most one. */
  static boolean mayCollectSeveral(DeserializationSchema<?> schema) {
    try {
      return schema
              .getClass()
              .getMethod("deserialize", byte[].class, Collector.class)
              .getDeclaringClass()
          != DeserializationSchema.class;
    } catch (NoSuchMethodException e) {
      throw new LinkageError("DeserializationSchema has changed.", e);
    }
  }

  @Override
  public void open(DeserializationSchema.InitializationContext context) throws Exception {
    schema.open(context);
  }

  @Override
  public void decode(Event event, Collector<T> out) throws IOException {
    schema.deserialize(event.payload(), out);
  }

  @Override
  public TypeInformation<T> getProducedType() {
    return schema.getProducedType();
  }
}
