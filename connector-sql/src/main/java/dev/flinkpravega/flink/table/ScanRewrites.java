package dev.flinkpravega.flink.table;

import java.lang.reflect.InvocationTargetException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.abilities.SupportsFilterPushDown;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the operators of a physical plan that consume an {@link InformedScan}, and gives each a
 * scan of its own that can skip rows for it. Flink later merges scans with equal digests. A digest
 * is built from the scan's abilities, so whatever makes a scan skip rows has to be one of them.
 */
final class ScanRewrites {
  private static final Logger LOG = LoggerFactory.getLogger(ScanRewrites.class);
  private static final String ABILITIES = PlannerObject.PLAN + "abilities.source.";

  /**
   * The most terms in a pushed condition, well below the number at which Flink's stack overflows.
   */
  private static final int MOST_TERMS = 500;

  private ScanRewrites() {}

  /** Lets Flink's own rule, which comes next, push an aggregate without groups. */
  static void aggregates(PlannerObject root) throws ReflectiveOperationException {
    for (PlannerObject aggregate : nodes(root, "BatchPhysicalLocal(Hash|Sort)Aggregate")) {
      boolean readsFields = false;
      for (PlannerObject call : aggregate.call("getAggCallList").items()) {
        readsFields |= !call.call("getArgList").items().isEmpty();
        readsFields |= call.call("hasFilter").as(Boolean.class);
      }
      PlannerObject input = aggregate.call("getInput");
      // For COUNT(*), the planner may put in a projection to a constant.
      PlannerObject scan = !readsFields && isProjection(input) ? input.call("getInput") : input;
      Optional<DynamicTableSource> source =
          aggregate.call("grouping").as(int[].class).length > 0
              ? Optional.empty()
              : sourceOf(scan).flatMap(InformedScan::takingAggregates);
      if (source.isPresent()) {
        aggregate.call("replaceInput", 0, with(scan, source.get(), List.of()));
      }
    }
  }

  /** Tells a scan about an ORDER BY with LIMIT, if no operator in between drops rows. */
  static void firstRows(PlannerObject root) throws ReflectiveOperationException {
    for (PlannerObject sort : nodes(root, "BatchPhysicalSortLimit")) {
      PlannerObject key = sort.call("getCollation").call("getFieldCollations").items().get(0);
      int field = key.call("getFieldIndex").as(Integer.class);
      PlannerObject input = sort.call("getInput");
      PlannerObject scan = input;
      if (isProjection(input)) {
        PlannerObject program = input.call("getProgram");
        PlannerObject value =
            program.call("expandLocalRef", program.call("getProjectList").items().get(field).get());
        field = value.kind().equals("RexInputRef") ? value.call("getIndex").as(Integer.class) : -1;
        scan = input.call("getInput");
      }
      Optional<InformedScan> old = sourceOf(scan);
      // A compiled plan cannot hold an ability that Flink does not know.
      if (old.isEmpty() || field < 0 || FlinkStatement.COMPILE_PLAN.mayBeRunning()) {
        continue;
      }
      boolean descending = key.call("getDirection").call("isDescending").as(Boolean.class);
      long rows = limitOf(sort);
      Optional<DynamicTableSource> source = old.get().forFirstRows(field, descending, rows);
      if (source.isPresent()) {
        String text =
            String.format(
                "first=[%d by %s %s]",
                rows,
                scan.call("getRowType").call("getFieldNames").items().get(field),
                descending ? "DESC" : "ASC");
        Object informed = with(scan, source.get(), List.of(describedAs(scan, text)));
        // Another operator may share the projection.
        sort.call(
            "replaceInput",
            0,
            isProjection(input)
                ? input.call("copy", input.call("getTraitSet").get(), List.of(informed)).get()
                : informed);
      }
    }
  }

  /** Returns how many rows the sort has to find, including those that its OFFSET skips. */
  private static long limitOf(PlannerObject sort) throws ReflectiveOperationException {
    Class<?> node = sort.load("org.apache.calcite.rex.RexNode");
    Class<?> type = sort.get().getClass();
    return (Long)
        sort.load(PlannerObject.PLAN + "utils.SortUtil")
            .getMethod("getLimitEnd", node, node)
            .invoke(
                null,
                type.getField("offset").get(sort.get()),
                type.getField("fetch").get(sort.get()));
  }

  /**
   * Returns an ability that only adds text to the scan's digest. A source that Flink creates again
   * from it reads all rows.
   */
  private static Object describedAs(PlannerObject scan, String text) throws ClassNotFoundException {
    return OptimizerSteps.proxy(
        scan.load(ABILITIES + "SourceAbilitySpec"),
        (self, method, arguments) -> {
          switch (method.getName()) {
            case "apply":
              return null;
            case "getProducedType":
              return Optional.empty();
            case "needAdjustFieldReferenceAfterProjection":
              return true;
            case "getDigests":
              return text;
            case "equals":
              return arguments[0] != null && text.equals(arguments[0].toString());
            default:
              return method.invoke(text, arguments);
          }
        });
  }

  /**
   * Pushes filters into scans. Unlike Flink's own rule, this leaves the query's condition unchanged
   * in the plan.
   */
  static void filters(PlannerObject root) throws ReflectiveOperationException {
    for (PlannerObject calc : nodes(root, "(Batch|Stream)PhysicalCalc")) {
      PlannerObject scan = calc.call("getInput");
      Optional<DynamicTableSource> source = sourceOf(scan).flatMap(InformedScan::takingFilters);
      if (source.isEmpty() || isProjection(calc)) {
        continue;
      }
      PlannerObject program = calc.call("getProgram");
      Object condition = program.call("expandLocalRef", program.call("getCondition").get()).get();
      PlannerObject spec = PlannerObject.of(scan.load(ABILITIES + "FilterPushDownSpec"));
      Object context =
          PlannerObject.of(scan.load(ABILITIES + "SourceAbilityContext"))
              .call("from", scan.get())
              .get();
      List<Object> taken = new ArrayList<>();
      for (PlannerObject part :
          PlannerObject.of(scan.load("org.apache.calcite.plan.RelOptUtil"))
              .call("conjunctions", condition)
              .items()) {
        if (isTaken(part, spec, source.get().copy(), context)) {
          taken.add(part.get());
        }
      }
      if (!taken.isEmpty()) {
        spec.call("apply", taken, source.get(), context);
        calc.call("replaceInput", 0, with(scan, source.get(), List.of(spec.create(taken))));
      }
    }
  }

  private static boolean isTaken(
      PlannerObject condition, PlannerObject spec, DynamicTableSource trial, Object context)
      throws ReflectiveOperationException {
    if (condition.toString().chars().filter(c -> c == ',').count() > MOST_TERMS
        || callsUsersFunction(condition)) {
      return false;
    }
    try {
      return !spec.call("apply", List.of(condition.get()), trial, context)
          .as(SupportsFilterPushDown.Result.class)
          .getAcceptedFilters()
          .isEmpty();
    } catch (InvocationTargetException e) {
      LOG.debug(
          "Flink cannot push a condition into the source, so the scan skips no data for it.", e);
      return false;
    }
  }

  /**
   * Whether the expression calls a user-defined function. Flink would pass that to the source as
   * the built-in function with the same name without underscores.
   */
  private static boolean callsUsersFunction(PlannerObject expression)
      throws ReflectiveOperationException {
    if (!expression.load("org.apache.calcite.rex.RexCall").isInstance(expression.get())) {
      return false;
    }
    PlannerObject operator = expression.call("getOperator");
    boolean calls =
        operator.kind().equals("ScalarSqlFunction")
            || (operator.kind().equals("BridgingSqlFunction")
                && !operator.call("getDefinition").kind().equals("BuiltInFunctionDefinition"));
    for (PlannerObject operand : expression.call("getOperands").items()) {
      calls |= callsUsersFunction(operand);
    }
    return calls;
  }

  private static boolean isProjection(PlannerObject node) throws ReflectiveOperationException {
    return node.kind().matches("(Batch|Stream)PhysicalCalc")
        && node.call("getProgram").call("getCondition").isNull();
  }

  private static Optional<InformedScan> sourceOf(PlannerObject node)
      throws ReflectiveOperationException {
    return node.kind().matches("(Batch|Stream)PhysicalTableSourceScan")
        ? Optional.of(node.call("getTable").call("tableSource").get())
            .filter(InformedScan.class::isInstance)
            .map(InformedScan.class::cast)
        : Optional.empty();
  }

  /** A scan like this one, with another source and further abilities. */
  private static Object with(PlannerObject scan, DynamicTableSource source, List<Object> abilities)
      throws ReflectiveOperationException {
    PlannerObject table = scan.call("getTable");
    Object specs = PlannerObject.arrayOf(scan.load(ABILITIES + "SourceAbilitySpec"), abilities);
    return scan.call(
            "copy", table.call("copy", source, table.call("getStatistic").get(), specs).get())
        .get();
  }

  private static List<PlannerObject> nodes(PlannerObject root, String kinds)
      throws ReflectiveOperationException {
    List<PlannerObject> found = new ArrayList<>();
    Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    Deque<PlannerObject> left = new ArrayDeque<>(List.of(root));
    while (!left.isEmpty()) {
      PlannerObject node = left.pop();
      if (seen.add(node.get())) {
        left.addAll(node.call("getInputs").items());
        if (node.kind().matches(kinds)) {
          found.add(node);
        }
      }
    }
    return found;
  }
}
