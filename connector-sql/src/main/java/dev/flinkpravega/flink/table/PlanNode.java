package dev.flinkpravega.flink.table;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.flink.table.api.ValidationException;
import org.jspecify.annotations.Nullable;

/**
 * An operator of a streaming plan. The planner has a class loader of its own, so its {@code
 * ExecNode} is read by the names of its fields. A name that is gone refuses the statement.
 */
final class PlanNode {
  private static final String PREFIX = "StreamExec";

  private final Object node;

  private PlanNode(Object node) {
    this.node = node;
  }

  /** The node that made this lambda or inner class. */
  static PlanNode enclosing(Object inner) {
    for (Field field : inner.getClass().getDeclaredFields()) {
      Object value = read(field, inner);
      if (value != null && value.getClass().getSimpleName().startsWith(PREFIX)) {
        return new PlanNode(value);
      }
    }
    throw hidden("the sink's node");
  }

  /** As EXPLAIN names it, such as "Calc". */
  String kind() {
    return node.getClass().getSimpleName().replace(PREFIX, "");
  }

  List<PlanNode> inputs() {
    List<PlanNode> inputs = new ArrayList<>();
    for (Object edge : get(List.class, "inputEdges")) {
      inputs.add(new PlanNode(new PlanNode(edge).get(Object.class, "source")));
    }
    return inputs;
  }

  /** The value at the end of this path of fields. */
  <T> T get(Class<T> type, String... path) {
    return find(path)
        .filter(type::isInstance)
        .map(type::cast)
        .orElseThrow(() -> hidden(kind() + "." + String.join(".", path)));
  }

  /** Empty if the last field of the path is null. */
  Optional<Object> find(String... path) {
    Object value = node;
    for (String name : path) {
      Object owner = Objects.requireNonNull(value, name);
      value = read(field(owner, name).orElseThrow(() -> hidden(kind() + "." + name)), owner);
    }
    return Optional.ofNullable(value);
  }

  private static Optional<Field> field(Object owner, String name) {
    for (Class<?> type = owner.getClass(); type != null; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (field.getName().equals(name)) {
          return Optional.of(field);
        }
      }
    }
    return Optional.empty();
  }

  private static @Nullable Object read(Field field, Object owner) {
    try {
      field.setAccessible(true);
      return field.get(owner);
    } catch (IllegalAccessException e) {
      throw hidden(field.getName());
    }
  }

  private static ValidationException hidden(String what) {
    return TableInternals.missing(what + " in its plan", "keep a table with a PRIMARY KEY right");
  }
}
