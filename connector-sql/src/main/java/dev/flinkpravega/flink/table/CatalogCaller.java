package dev.flinkpravega.flink.table;

import java.lang.StackWalker.StackFrame;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;

/**
 * Tells from the call stack why Flink is calling a catalog. If Flink renames what a method here
 * looks for, a statement is refused and no harm gets through; each method says why.
 */
@Internal
public final class CatalogCaller {
  private static final String PLANNER = "org.apache.flink.table.planner.";

  /** In the names of the planner's code for the statements that treat materialized tables apart. */
  private static final Pattern CHECKS_KIND =
      Pattern.compile("Materialized|Alter|Truncate|convertDelete|convertUpdate");

  private CatalogCaller() {}

  /**
   * Whether the planner wants a table in order to read its rows or to insert some. Any code of the
   * planner that is not known here counts as that. It is then shown a plain table, on which Flink
   * refuses the statements for materialized ones.
   */
  public static boolean wantsRows() {
    return StackWalker.getInstance()
        .walk(
            frames -> frames.filter(frame -> frame.getClassName().startsWith(PLANNER)).findFirst())
        .filter(
            frame ->
                !CHECKS_KIND.matcher(frame.getClassName() + "." + frame.getMethodName()).find())
        .isPresent();
  }

  /** DELETE or UPDATE. Flink refuses them on a materialized table too, but names no cause. */
  public static boolean isChangingRows() {
    return isWithin("convertDelete") || isWithin("convertUpdate");
  }

  /**
   * Whether the gateway is about to stop a materialized table's job in order to change the table.
   * This only makes a refusal earlier: the catalog refuses the change itself in any case.
   */
  public static boolean isAlteringMaterializedTable() {
    return isWithin("callAlterMaterializedTableChangeOperation");
  }

  /** EXPLAIN of CREATE or REPLACE TABLE AS. Without this, Flink misses the table's options. */
  public static boolean isExplainingTableAsSelect() {
    return isWithin("convertCreateTableAsToRel") && isWithin("getExplainGraphs");
  }

  private static boolean isWithin(String method) {
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames
                    .filter(frame -> frame.getClassName().startsWith("org.apache.flink.table."))
                    .map(StackFrame::getMethodName)
                    .anyMatch(method::equals));
  }
}
