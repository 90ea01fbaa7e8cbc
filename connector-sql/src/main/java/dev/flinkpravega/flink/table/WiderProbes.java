package dev.flinkpravega.flink.table;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.jspecify.annotations.Nullable;

/**
 * Lets a lookup join look up a number whose type is wider than the column's. For such an equality
 * Flink casts the column, and then finds no lookup key. So to {@code x = c} this step adds {@code
 * CAST(x AS T) = c}, where T is the column's type. The new equality holds whenever the original
 * does, and the original stays and decides the match.
 */
final class WiderProbes {
  /**
   * Maps a column's type to the wider types in which its distinct values still compare as distinct.
   */
  private static final Map<String, Set<String>> WIDER =
      Map.of(
          "TINYINT", Set.of("SMALLINT", "INTEGER", "BIGINT", "DECIMAL", "FLOAT", "DOUBLE"),
          "SMALLINT", Set.of("INTEGER", "BIGINT", "DECIMAL", "FLOAT", "DOUBLE"),
          "INTEGER", Set.of("BIGINT", "DECIMAL", "DOUBLE"),
          "BIGINT", Set.of("DECIMAL"),
          "FLOAT", Set.of("DECIMAL", "DOUBLE"));

  private final PlannerObject join;
  private final PlannerObject expressions;
  private final PlannerObject planUtil;
  private final PlannerObject rexUtil;
  private final int leftFields;

  private WiderProbes(PlannerObject join) throws ReflectiveOperationException {
    this.join = join;
    expressions = join.call("getCluster").call("getRexBuilder");
    planUtil = PlannerObject.of(join.load("org.apache.calcite.plan.RelOptUtil"));
    rexUtil = PlannerObject.of(join.load("org.apache.calcite.rex.RexUtil"));
    leftFields = join.call("getLeft").call("getRowType").call("getFieldCount").as(Integer.class);
  }

  /** Returns the root of the logical plan, in which it has replaced such joins. */
  static Object narrow(PlannerObject root) throws ReflectiveOperationException {
    return narrow(root, new IdentityHashMap<>());
  }

  private static Object narrow(PlannerObject node, IdentityHashMap<Object, Object> done)
      throws ReflectiveOperationException {
    Object result = done.get(node.get());
    if (result == null) {
      List<PlannerObject> inputs = node.call("getInputs").items();
      for (int input = 0; input < inputs.size(); input++) {
        Object narrowed = narrow(inputs.get(input), done);
        if (!narrowed.equals(inputs.get(input).get())) {
          node.call("replaceInput", input, narrowed);
        }
      }
      boolean isTemporal =
          node.kind().equals("LogicalJoin") && inputs.get(1).kind().equals("LogicalSnapshot");
      result =
          isTemporal && isByProcessingTime(inputs.get(1))
              ? new WiderProbes(node).rewritten()
              : node.get();
      done.put(node.get(), result);
    }
    return result;
  }

  private static boolean isByProcessingTime(PlannerObject snapshot)
      throws ReflectiveOperationException {
    PlannerObject time = snapshot.call("getPeriod").call("getType");
    return !time.kind().equals("TimeIndicatorRelDataType")
        || !time.call("isEventTime").as(Boolean.class);
  }

  private Object rewritten() throws ReflectiveOperationException {
    List<Object> parts = new ArrayList<>(List.of(join.call("getCondition").get()));
    Set<String> given = new HashSet<>();
    List<String> key = List.of();
    for (PlannerObject part : planUtil.call("conjunctions", parts.get(0)).items()) {
      for (int side = 0; side < 2 && is(part, "EQUALS"); side++) {
        PlannerObject compared = part.call("getOperands").items().get(side);
        PlannerObject probe = part.call("getOperands").items().get(1 - side);
        PlannerObject column =
            is(compared, "CAST") ? compared.call("getOperands").items().get(0) : compared;
        StoredColumn stored = storedColumn(column);
        if (stored == null || !isOfLeft(probe)) {
          continue;
        }
        key = stored.primaryKey;
        Set<String> wider = WIDER.getOrDefault(typeOf(column), Set.of());
        boolean asStored = typeOf(compared).equals(typeOf(column));
        if (wider.contains(typeOf(probe)) && (asStored || wider.contains(typeOf(compared)))) {
          parts.addAll(implied(probe, column));
        } else if (asStored) {
          given.add(stored.name);
        }
      }
    }
    // A join that already looks up the whole primary key is left unchanged, so that its savepoints
    // stay valid.
    if (parts.size() == 1 || (!key.isEmpty() && given.containsAll(key))) {
      return join.get();
    }
    return join.call(
            "copy",
            join.call("getTraitSet").get(),
            rexUtil.call("composeConjunction", expressions.get(), parts).get(),
            join.call("getLeft").get(),
            join.call("getRight").get(),
            join.call("getJoinType").get(),
            join.call("isSemiJoinDone").get())
        .get();
  }

  private List<Object> implied(PlannerObject probe, PlannerObject column)
      throws ReflectiveOperationException {
    Object narrowed = cast(probe.get(), column);
    Object lookup = equality(narrowed, column.get());
    // Flink drops the first equality if the same value is also looked up in another column.
    return typeOf(column).equals("FLOAT") && typeOf(probe).equals("DECIMAL")
        ? List.of(lookup)
        : List.of(lookup, equality(cast(narrowed, probe), probe.get()));
  }

  private Object cast(Object value, PlannerObject like) throws ReflectiveOperationException {
    Object type =
        expressions
            .call("getTypeFactory")
            .call("createTypeWithNullability", like.call("getType").get(), true)
            .get();
    return expressions.call("makeCast", type, value).get();
  }

  private Object equality(Object left, Object right) throws ReflectiveOperationException {
    Object equals =
        join.load("org.apache.calcite.sql.fun.SqlStdOperatorTable").getField("EQUALS").get(null);
    return expressions.call("makeCall", equals, List.of(left, right)).get();
  }

  private boolean isOfLeft(PlannerObject value) throws ReflectiveOperationException {
    PlannerObject fields =
        PlannerObject.of(join.load("org.apache.calcite.plan.RelOptUtil$InputFinder"))
            .call("bits", value.get());
    return fields.call("length").as(Integer.class) <= leftFields
        && rexUtil.call("isDeterministic", value.get()).as(Boolean.class);
  }

  /** Null unless the value is a column of one of the connector's tables, on the join's right. */
  private @Nullable StoredColumn storedColumn(PlannerObject value)
      throws ReflectiveOperationException {
    int field = fieldOf(value) - leftFields;
    PlannerObject node = join.call("getRight");
    while (field >= 0
        && node.kind().matches("Logical(Snapshot|Project|Filter|WatermarkAssigner)")) {
      if (node.kind().equals("LogicalProject")) {
        field = fieldOf(node.call("getProjects").items().get(field));
      }
      node = node.call("getInput");
    }
    if (field < 0
        || !node.kind().equals("LogicalTableScan")
        || !node.call("getTable").kind().equals("TableSourceTable")
        || !(node.call("getTable").call("tableSource").get() instanceof InformedScan)) {
      return null;
    }
    return new StoredColumn(
        node.call("getRowType").call("getFieldNames").items().get(field).toString(),
        node.call("getTable").call("contextResolvedTable").as(ContextResolvedTable.class));
  }

  private static int fieldOf(PlannerObject value) throws ReflectiveOperationException {
    return is(value, "INPUT_REF") ? value.call("getIndex").as(Integer.class) : -1;
  }

  private static boolean is(PlannerObject value, String kind) throws ReflectiveOperationException {
    return value.call("getKind").toString().equals(kind);
  }

  private static String typeOf(PlannerObject value) throws ReflectiveOperationException {
    return value.call("getType").call("getSqlTypeName").toString();
  }

  private static final class StoredColumn {
    final String name;
    final List<String> primaryKey;

    StoredColumn(String name, ContextResolvedTable table) {
      this.name = name;
      primaryKey =
          table.getResolvedSchema().getPrimaryKey().map(key -> key.getColumns()).orElse(List.of());
    }
  }
}
