package dev.flinkpravega.flink.table;

import java.lang.StackWalker.StackFrame;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;

/**
 * Determines from the call stack why Flink is calling a catalog. If Flink renames something that a
 * method here searches for, the result is at worst a refused statement; each method explains why.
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
   * Decides by the name of the nearest planner method on the stack. An unknown method is assumed to
   * want rows. It then gets a plain table, whose hints are checked, and which the statements for
   * materialized tables refuse.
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
   * Whether the planner will really read the past version of the table that it is asking for. If
   * the table has an alias, the planner validates the query against the past version but reads the
   * current one. An alias shows as a second call of {@code validateFrom}. Returns false if the
   * planner's calls are not recognized.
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

  /**
   * Whether Flink is explaining CREATE TABLE AS or REPLACE TABLE AS, where it would otherwise miss
   * the table's options.
   */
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
