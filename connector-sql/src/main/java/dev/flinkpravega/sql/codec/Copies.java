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
 * Deep-copies a decoder, reusing the original's classes. Flink's copy would ask a class loader for
 * them, and that of a SQL gateway's thread lacks the jars from ADD JAR.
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
