package dev.flinkpravega.sql;

import java.util.Set;
import org.apache.flink.annotation.Internal;

/**
 * Tells which statement Flink is running on this thread. Catalogs and factories get the same calls
 * for several, so only the call stack shows it. Tests pin these names on each Flink version.
 */
@Internal
public final class FlinkStatement {
  private FlinkStatement() {}

  /** CREATE TABLE AS or REPLACE TABLE AS, while it prepares its target. */
  public static boolean isTableAsSelect() {
    return isWithin(Set.of("getModifyOperation"));
  }

  /** COMPILE PLAN or one of its Java forms. */
  static boolean isCompilePlan() {
    return isWithin(Set.of("compilePlan", "compilePlanSql", "convertCompilePlan"));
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
