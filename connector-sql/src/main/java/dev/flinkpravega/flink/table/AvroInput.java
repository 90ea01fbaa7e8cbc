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
  private final Method isEnd;

  private AvroInput(Object schema, Class<?> type) throws ReflectiveOperationException {
    this.schema = schema;
    decoder = type.getDeclaredField("decoder");
    decoder.setAccessible(true);
    Field encoding = type.getDeclaredField("encoding");
    encoding.setAccessible(true);
    if (!(encoding.get(schema) instanceof Enum)
        || !((Enum<?>) encoding.get(schema)).name().equals("BINARY")) {
      throw new NoSuchMethodException("only a decoder of binary Avro tells where a record ends");
    }
    // Uses the package of the field's type, since a format's jar may have relocated Avro.
    String binary = decoder.getType().getPackageName() + ".BinaryDecoder";
    isEnd = Class.forName(binary, false, type.getClassLoader()).getMethod("isEnd");
  }

  /**
   * Finds Flink's Avro decoder in the format, searching through nested deserialization schemas.
   *
   * @throws ReflectiveOperationException if none is Flink's Avro decoder as this class knows it
   */
  public static AvroInput of(Object format) throws ReflectiveOperationException {
    AvroInput input = find(format);
    if (input == null) {
      throw new ClassNotFoundException("it has no " + SCHEMA);
    }
    return input;
  }

  private static @Nullable AvroInput find(Object format) throws ReflectiveOperationException {
    for (Class<?> type = format.getClass(); type != null; type = type.getSuperclass()) {
      if (type.getName().equals(SCHEMA)) {
        return new AvroInput(format, type);
      }
      for (Field field : type.getDeclaredFields()) {
        if (DeserializationSchema.class.isAssignableFrom(field.getType())
            && !Modifier.isStatic(field.getModifiers())) {
          field.setAccessible(true);
          Object inner = field.get(format);
          AvroInput input = inner == null ? null : find(inner);
          if (input != null) {
            return input;
          }
        }
      }
    }
    return null;
  }

  /** Whether the event that the format has just decoded has bytes after its record. */
  public boolean hasUnreadBytes(byte[] event) {
    try {
      // An empty event may never reach the decoder, which Flink creates on first use.
      return event.length > 0 && !(Boolean) isEnd.invoke(decoder.get(schema));
    } catch (ReflectiveOperationException | RuntimeException e) {
      // Throws an Error, so that 'scan.on-decode-error' does not treat this as a bad event.
      throw new LinkageError("Flink's Avro decoder does not tell where a record ends.", e);
    }
  }
}
