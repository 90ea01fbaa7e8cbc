package dev.flinkpravega.flink.table;

import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;

/**
 * Tells which statement Flink is running on this thread. Catalogs and factories get the same calls
 * for several, so only the call stack shows it. Tests pin these names on each Flink version.
 */
@Internal
public final class FlinkStatement {
  private static final String OPERATOR =
      "org.apache.flink.table.planner.plan.nodes.exec.stream.StreamExec";

  private FlinkStatement() {}

  /** CREATE TABLE AS or REPLACE TABLE AS, while it prepares its target. */
  public static boolean isTableAsSelect() {
    return isWithin(Set.of("getModifyOperation"));
  }

  /** COMPILE PLAN or one of its Java forms. */
  public static boolean isCompilePlan() {
    return isWithin(Set.of("compilePlan", "compilePlanSql", "convertCompilePlan"));
  }

  /** EXECUTE PLAN, while it translates the plan. */
  public static boolean isExecutePlan() {
    return isWithin(Set.of("translatePlan"));
  }

  /**
   * Whether the planner is asking, and not a statement or a program that wants to see the answer.
   */
  public static boolean isPlanning() {
    return isInClass(name -> name.startsWith("org.apache.flink.table.planner."));
  }

  /** ALTER MATERIALIZED TABLE AS, before it has suspended the table. */
  public static boolean isChangingQuery() {
    return isInClass(name -> name.endsWith(".SqlAlterMaterializedTableAsQueryConverter"));
  }

  /** Whether a table is being made for a plan that was read from its JSON. */
  public static boolean isLoadingPlan() {
    return isInClass(name -> name.endsWith(".DynamicTableSourceSpec"));
  }

  private static boolean isInClass(Predicate<String> name) {
    return StackWalker.getInstance()
        .walk(frames -> frames.map(StackWalker.StackFrame::getClassName).anyMatch(name));
  }

  /**
   * The kinds of operator that the scan being translated feeds, nearest first, as in "Calc". Flink
   * translates a plan from the sinks upwards.
   */
  public static List<String> consumersOfScan() {
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames
                    .map(StackWalker.StackFrame::getClassName)
                    .filter(name -> name.startsWith(OPERATOR))
                    .map(name -> name.substring(OPERATOR.length()))
                    .collect(Collectors.toList()));
  }

  private static boolean isWithin(Set<String> methods) {
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames.anyMatch(
                    frame ->
                        frame.getClassName().startsWith("org.apache.flink.table.")
                            && methods.contains(frame.getMethodName())));
  }
}
