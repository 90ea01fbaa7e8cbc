package dev.flinkpravega.flink.table;

import java.lang.StackWalker.StackFrame;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * The kinds of work that Flink may be doing on this thread. Catalogs and factories get the same
 * calls for several statements, so only the call stack tells them apart.
 *
 * <p>Each constant names the Flink classes or methods that identify it. Their absence from the
 * stack means "no" only if the running Flink still has them, so {@link #isRunning} looks them up
 * once and refuses the statement if one is missing.
 */
@Internal
public enum FlinkStatement {
  /** CREATE TABLE AS or REPLACE TABLE AS, while it prepares its target. */
  TABLE_AS_SELECT(
      "CREATE TABLE AS or REPLACE TABLE AS",
      "api.internal.TableEnvironmentImpl#getModifyOperation"),

  /** COMPILE PLAN or one of its Java forms, once the statement has been parsed. */
  COMPILE_PLAN("COMPILE PLAN", "delegation.Planner#compilePlan"),

  /** The SQL forms of {@link #COMPILE_PLAN} while they are parsed, to refuse one sooner. */
  PARSING_FOR_PLAN(
      "COMPILE PLAN",
      "api.internal.TableEnvironmentImpl#compilePlanSql",
      "planner.operations.SqlNodeToOperationConversion#convertCompilePlan"),

  /** A compiled plan is being translated, to run or to explain it. */
  EXECUTE_PLAN(
      "EXECUTE PLAN", "delegation.Planner#translatePlan", "delegation.Planner#explainPlan"),

  /** The caller is the planner, and not a statement or a program that shows or uses the result. */
  PLANNING("a query", "delegation.Planner", "delegation.Parser"),

  /**
   * A source that was planned earlier is being created again, with the same push-downs. Flink does
   * that for a compiled plan, and to share one scan between two parts of a query.
   */
  REMAKING_SOURCE("a shared scan", "planner.plan.nodes.exec.spec.DynamicTableSourceSpec");

  private static final String PACKAGE = "org.apache.flink.table.";
  private static final int NEAREST_FRAMES = 24;
  private static final String STREAMING_NODE =
      PACKAGE + "planner.plan.nodes.exec.stream.StreamExec";

  private final String description;

  @SuppressWarnings("ImmutableEnumChecker") // Nothing changes the list.
  private final List<String> names;

  @SuppressWarnings("ImmutableEnumChecker") // A cache: the running Flink does not change.
  private volatile @Nullable Lookup lookup;

  /**
   * @param names each a class or {@code class#method}, relative to Flink's table package
   */
  FlinkStatement(String description, String... names) {
    this.description = description;
    this.names = List.of(names);
  }

  /**
   * Whether Flink is doing this work. Refuses the statement if that cannot be determined on this
   * Flink version.
   */
  public boolean isRunning() {
    return isRunningAnd(() -> true);
  }

  /** Like {@link #isRunning}, but returns false without refusing if the condition is false. */
  public boolean isRunningAnd(BooleanSupplier condition) {
    if (!mayBeRunning() || !condition.getAsBoolean()) {
      return false;
    }
    if (isSeen()) {
      return true;
    }
    throw TableInternals.missing(
        String.join(", ", lookup().missing), "tell whether this statement is " + description);
  }

  /**
   * Like {@link #isRunning}, but returns true if it cannot be determined. Use it where true is the
   * safe answer.
   */
  public boolean mayBeRunning() {
    return isSeen() || !lookup().missing.isEmpty();
  }

  /**
   * Like {@link #isRunning}, but returns false if it cannot be determined. Use it where false is
   * the safe answer.
   */
  public boolean isSeen() {
    return frame().isPresent();
  }

  private Optional<StackFrame> frame() {
    List<Predicate<StackFrame>> signs = lookup().signs;
    return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
        .walk(
            frames ->
                frames
                    .filter(frame -> signs.stream().anyMatch(sign -> sign.test(frame)))
                    .findFirst());
  }

  private Lookup lookup() {
    Lookup known = lookup;
    if (known != null) {
      return known;
    }
    Optional<ClassLoader> loader =
        names.stream().anyMatch(name -> name.startsWith("planner."))
            ? plannerLoader()
            : Optional.of(FlinkStatement.class.getClassLoader());
    if (loader.isEmpty()) {
      // The planner is not calling, so none of its classes is on the stack. That holds only if
      // PLANNING itself can be detected.
      return new Lookup(List.of(), PLANNING.lookup().missing);
    }
    known = Lookup.of(names, loader.get());
    lookup = known;
    return known;
  }

  /** Returns the planner's own class loader, or empty unless the planner is calling. */
  static Optional<ClassLoader> plannerLoader() {
    return PLANNING.frame().map(frame -> frame.getDeclaringClass().getClassLoader());
  }

  /**
   * Whether the planner is checking if a column's name is a function without parentheses, like
   * {@code CURRENT_DATE}. A catalog function never is. Returns false if it cannot be determined.
   */
  public static boolean looksForBareFunction() {
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames
                    .limit(NEAREST_FRAMES)
                    .anyMatch(
                        frame ->
                            frame.getMethodName().equals("makeNullaryCall")
                                && frame.getClassName().endsWith(".SqlValidatorImpl")));
  }

  /**
   * The kinds of operator that the scan being translated feeds, nearest first, as in "Calc". Flink
   * translates a streaming plan from the sinks upwards, so the list ends with a sink.
   */
  public static List<String> consumersOfScan() {
    List<String> kinds =
        StackWalker.getInstance()
            .walk(
                frames ->
                    frames
                        .map(StackFrame::getClassName)
                        .filter(name -> name.startsWith(STREAMING_NODE))
                        .map(name -> name.substring(STREAMING_NODE.length()))
                        .collect(Collectors.toList()));
    if (kinds.isEmpty() || !kinds.get(kinds.size() - 1).endsWith("Sink")) {
      throw TableInternals.missing(
          STREAMING_NODE + "Sink", "tell what a compiled plan does with a table");
    }
    return kinds;
  }

  /**
   * The stack frame tests for the names that the running Flink has, and the names that it lacks.
   */
  private static final class Lookup {
    final List<Predicate<StackFrame>> signs;
    final List<String> missing;

    Lookup(List<Predicate<StackFrame>> signs, List<String> missing) {
      this.signs = signs;
      this.missing = missing;
    }

    static Lookup of(List<String> names, ClassLoader loader) {
      Lookup lookup = new Lookup(new ArrayList<>(), new ArrayList<>());
      for (String name : names) {
        signOf(PACKAGE + name, loader)
            .ifPresentOrElse(lookup.signs::add, () -> lookup.missing.add(PACKAGE + name));
      }
      return lookup;
    }

    private static Optional<Predicate<StackFrame>> signOf(String name, ClassLoader loader) {
      String[] parts = name.split("#", 2);
      Predicate<String> method = parts.length == 1 ? any -> true : parts[1]::equals;
      try {
        Class<?> type = Class.forName(parts[0], false, loader);
        if (Arrays.stream(type.getDeclaredMethods()).noneMatch(one -> method.test(one.getName()))) {
          return Optional.empty();
        }
        return Optional.of(
            frame ->
                type.isAssignableFrom(frame.getDeclaringClass())
                    && method.test(frame.getMethodName()));
      } catch (ClassNotFoundException | LinkageError gone) {
        return Optional.empty();
      }
    }
  }
}
