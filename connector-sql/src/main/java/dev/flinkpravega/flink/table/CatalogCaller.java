package dev.flinkpravega.flink.table;

import java.lang.StackWalker.StackFrame;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;

/**
 * Tells from the call stack why Flink is calling a catalog. If Flink renames what a method here
 * looks for, a statement is refused and no harm gets through; each method says why.
 */
@Internal
public final class CatalogCaller {
  private static final String PLANNER = "org.apache.flink.table.planner.";

  /** Flink 1.20 looks the table up here, and not in the planner. */
  private static final String TRUNCATION =
      "org.apache.flink.table.operations.TruncateTableOperation";

  /** Why a table is being looked up. */
  public enum Purpose {
    /** To read its rows, or to insert some. */
    ROWS,
    /** For ALTER TABLE, TRUNCATE TABLE, DELETE or UPDATE. */
    CHANGE,
    /** For a statement about materialized tables, or for anything outside the planner. */
    DEFINITION
  }

  private static final Pattern CHANGING =
      Pattern.compile("AlterTable|TruncateTable|convertDelete|convertUpdate");

  private CatalogCaller() {}

  /**
   * Goes by the name of the planner's nearest method. One that is not known here wants rows. It is
   * then shown a plain table, whose hints are checked, and which the statements for materialized
   * tables refuse.
   */
  public static Purpose purposeOfLookUp() {
    Optional<String> caller =
        StackWalker.getInstance()
            .walk(
                frames ->
                    frames
                        .filter(
                            frame ->
                                frame.getClassName().startsWith(PLANNER)
                                    || frame.getClassName().equals(TRUNCATION))
                        .map(frame -> frame.getClassName() + "." + frame.getMethodName())
                        .findFirst());
    if (caller.isEmpty()) {
      return FlinkStatement.PLANNING.isRunning() ? Purpose.ROWS : Purpose.DEFINITION;
    }
    if (caller.get().contains("Materialized")) {
      return Purpose.DEFINITION;
    }
    return CHANGING.matcher(caller.get()).find() ? Purpose.CHANGE : Purpose.ROWS;
  }

  /**
   * Whether the gateway is about to stop a materialized table's job in order to change the table.
   * This only makes a refusal earlier: the catalog refuses the change itself in any case.
   */
  public static boolean isAlteringMaterializedTable() {
    return isWithin("callAlterMaterializedTableChangeOperation");
  }

  /**
   * Whether the planner will read the table that it is asking for with a time. If the table has an
   * alias, it validates the query with that table and then reads the present one. The alias shows
   * as a second call of {@code validateFrom}. A planner whose calls are not known here gets a no.
   */
  public static boolean willReadThePast() {
    List<String> calls =
        StackWalker.getInstance()
            .walk(
                frames ->
                    frames
                        .filter(frame -> frame.getClassName().startsWith("org.apache.calcite."))
                        .map(StackFrame::getMethodName)
                        .collect(Collectors.toList()));
    List<String> nearest =
        calls.stream()
            .dropWhile(call -> !call.equals("validateFrom") && !call.equals("convertTemporalTable"))
            .limit(2)
            .collect(Collectors.toList());
    return calls.isEmpty() || (nearest.size() == 2 && !nearest.get(1).equals("validateFrom"));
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
