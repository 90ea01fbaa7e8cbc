package dev.flinkpravega.flink.table;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.flink.table.api.ValidationException;
import org.jspecify.annotations.Nullable;

/**
 * An operator of a streaming plan. The planner has its own class loader, so the fields of its
 * {@code ExecNode} are read by reflection. If a field is missing, the statement is refused.
 */
final class PlanNode {
  private static final String PREFIX = "StreamExec";

  private final Object node;

  private PlanNode(Object node) {
    this.node = node;
  }

  /** Returns the node that created this lambda or inner class. */
  static PlanNode enclosing(Object inner) {
    for (Field field : inner.getClass().getDeclaredFields()) {
      Object value = read(field, inner);
      if (value != null && value.getClass().getSimpleName().startsWith(PREFIX)) {
        return new PlanNode(value);
      }
    }
    throw hidden("the sink's node");
  }

  /** Returns the operator's name as EXPLAIN shows it, such as "Calc". */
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
    return TableInternals.missing(
        what + " in its plan", "write correct rows to a table with a PRIMARY KEY");
  }
}
