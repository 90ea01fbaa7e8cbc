package dev.flinkpravega.flink.table;

import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Wraps an object or a class of the planner, which has its own class loader, and calls its public
 * methods by name. A method that is missing or throws causes a {@link
 * ReflectiveOperationException}.
 */
final class PlannerObject {
  static final String PLAN = "org.apache.flink.table.planner.plan.";

  private final Class<?> type;
  private final @Nullable Object value;

  private PlannerObject(Class<?> type, @Nullable Object value) {
    this.type = type;
    this.value = value;
  }

  static PlannerObject of(@Nullable Object value) {
    return new PlannerObject(value == null ? Void.class : value.getClass(), value);
  }

  /** A class, for its static methods and its constructors. */
  static PlannerObject of(Class<?> type) {
    return new PlannerObject(type, null);
  }

  /** Another class of the planner. */
  Class<?> load(String name) throws ClassNotFoundException {
    return Class.forName(name, true, type.getClassLoader());
  }

  boolean isNull() {
    return value == null;
  }

  /** The simple name of its class. */
  String kind() {
    return type.getSimpleName();
  }

  Object get() {
    return Objects.requireNonNull(value);
  }

  <T> T as(Class<T> wanted) throws ReflectiveOperationException {
    if (!wanted.isInstance(value)) {
      throw new ReflectiveOperationException(type.getName() + " is no " + wanted.getName());
    }
    return wanted.cast(get());
  }

  /** The items of a list, which may be Scala's. */
  List<PlannerObject> items() throws ReflectiveOperationException {
    List<PlannerObject> items = new ArrayList<>();
    if (value instanceof List) {
      ((List<?>) value).forEach(item -> items.add(of(item)));
      return items;
    }
    for (PlannerObject all = call("iterator"); all.call("hasNext").as(Boolean.class); ) {
      items.add(all.call("next"));
    }
    return items;
  }

  PlannerObject call(String name, Object... arguments) throws ReflectiveOperationException {
    for (Method method : type.getMethods()) {
      if (method.getName().equals(name)
          && (value != null || Modifier.isStatic(method.getModifiers()))
          && takes(method, arguments)) {
        // The method is public, but its class may not be.
        method.setAccessible(true);
        return of(method.invoke(value, arguments));
      }
    }
    throw new NoSuchMethodException(type.getName() + "#" + name);
  }

  Object create(Object... arguments) throws ReflectiveOperationException {
    for (Constructor<?> constructor : type.getConstructors()) {
      if (takes(constructor, arguments)) {
        return constructor.newInstance(arguments);
      }
    }
    throw new NoSuchMethodException(type.getName() + "#<init>");
  }

  private static boolean takes(Executable method, Object[] arguments) {
    Class<?>[] parameters = method.getParameterTypes();
    boolean fits = parameters.length == arguments.length;
    for (int i = 0; fits && i < parameters.length; i++) {
      fits = MethodType.methodType(parameters[i]).wrap().returnType().isInstance(arguments[i]);
    }
    return fits;
  }

  static Object arrayOf(Class<?> type, List<Object> items) {
    return items.toArray((Object[]) Array.newInstance(type, 0));
  }

  @Override
  public String toString() {
    return String.valueOf(value);
  }
}
