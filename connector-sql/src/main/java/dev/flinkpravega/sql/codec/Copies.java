package dev.flinkpravega.sql.codec;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.io.Serializable;
import java.util.ArrayDeque;
import java.util.Queue;
import org.apache.flink.annotation.Internal;

/**
 * Copies a decoder, with the very classes that it has. Flink's way asks a class loader for them,
 * and that of a gateway's thread lacks the jars of ADD JAR.
 */
@Internal
public final class Copies {
  private Copies() {}

  @SuppressWarnings("unchecked")
  public static <T extends Serializable> T of(T original)
      throws IOException, ClassNotFoundException {
    Queue<Class<?>> classes = new ArrayDeque<>();
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out =
        new ObjectOutputStream(bytes) {
          @Override
          protected void annotateClass(Class<?> type) {
            classes.add(type);
          }
        }) {
      out.writeObject(original);
    }
    try (ObjectInputStream in =
        new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())) {
          @Override
          protected Class<?> resolveClass(ObjectStreamClass description) {
            return classes.remove();
          }
        }) {
      return (T) in.readObject();
    }
  }
}
