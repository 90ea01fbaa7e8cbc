package dev.flinkpravega.flink.table;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.jspecify.annotations.Nullable;

/**
 * The input of a format that is built on Flink's Avro decoder, such as {@code avro-confluent}. Only
 * the format knows an event's schema, so only its decoder can tell where the record ended.
 */
@Internal
public final class AvroInput {
  private static final String SCHEMA = "org.apache.flink.formats.avro.AvroDeserializationSchema";

  private final Object schema;
  private final Field decoder;
  private @Nullable Method isEnd;

  private AvroInput(Object schema, Class<?> type) throws NoSuchFieldException {
    this.schema = schema;
    decoder = type.getDeclaredField("decoder");
    decoder.setAccessible(true);
  }

  /** Looks through the schemas that wrap each other. Null if none is Flink's Avro decoder. */
  public static @Nullable AvroInput of(Object format) throws ReflectiveOperationException {
    for (Class<?> type = format.getClass(); type != null; type = type.getSuperclass()) {
      if (type.getName().equals(SCHEMA)) {
        return new AvroInput(format, type);
      }
      for (Field field : type.getDeclaredFields()) {
        if (DeserializationSchema.class.isAssignableFrom(field.getType())
            && !Modifier.isStatic(field.getModifiers())) {
          field.setAccessible(true);
          Object inner = field.get(format);
          AvroInput input = inner == null ? null : of(inner);
          if (input != null) {
            return input;
          }
        }
      }
    }
    return null;
  }

  /** Whether the last event had bytes after its record. */
  public boolean hasUnreadBytes() {
    try {
      Object current = decoder.get(schema);
      // By name, since a format's jar may have relocated Avro.
      if (current == null || !current.getClass().getSimpleName().equals("BinaryDecoder")) {
        return false;
      }
      if (isEnd == null) {
        isEnd = current.getClass().getMethod("isEnd");
      }
      return !(Boolean) isEnd.invoke(current);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This Avro has no BinaryDecoder.isEnd().", e);
    }
  }
}
