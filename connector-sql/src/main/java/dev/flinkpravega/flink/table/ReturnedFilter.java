package dev.flinkpravega.flink.table;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.time.LocalTime;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.FunctionCatalog;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.expressions.CallExpression;
import org.apache.flink.table.expressions.Expression;
import org.apache.flink.table.expressions.ExpressionVisitor;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.expressions.ValueLiteralExpression;
import org.apache.flink.table.functions.BuiltInFunctionDefinitions;
import org.apache.flink.table.functions.FunctionDefinition;
import org.apache.flink.table.functions.FunctionIdentifier;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;

/**
 * A filter that a source hands back to the planner. Flink does not keep the query's own condition:
 * it translates it for the source, and translates back what the source returns. That round trip has
 * these bugs, which this class fixes or refuses:
 *
 * <ul>
 *   <li>The two times of {@code timestampDiff} are swapped, and a TIME loses its fraction.
 *   <li>A function is looked up by its name without underscores, so {@code my_fn} arrives as {@code
 *       myfn} if both exist. Which was meant is lost.
 *   <li>The difference of two times arrives as a subtraction that Flink cannot translate back.
 * </ul>
 */
@Internal
public final class ReturnedFilter implements ResolvedExpression {
  private static final String UTILS = "org.apache.flink.table.planner.utils.ShortcutUtils";

  private final ResolvedExpression filter;
  private final Functions functions;

  private ReturnedFilter(ResolvedExpression filter, Functions functions) {
    this.filter = filter;
    this.functions = functions;
  }

  public static List<ResolvedExpression> all(String table, List<ResolvedExpression> filters) {
    Functions functions = new Functions(table);
    return filters.stream()
        .map(filter -> new ReturnedFilter(filter, functions))
        .collect(Collectors.toList());
  }

  /**
   * Flattens nested ANDs and ORs. Flink passes an IN list as a chain of ORs, which overflows its
   * stack when it is translated back.
   */
  public static ResolvedExpression flattened(ResolvedExpression filter) {
    if (!(filter instanceof CallExpression)) {
      return filter;
    }
    CallExpression call = (CallExpression) filter;
    FunctionDefinition function = call.getFunctionDefinition();
    boolean chains =
        function == BuiltInFunctionDefinitions.AND || function == BuiltInFunctionDefinitions.OR;
    Deque<ResolvedExpression> parts = new ArrayDeque<>();
    Deque<ResolvedExpression> left = new ArrayDeque<>();
    call.getResolvedChildren().forEach(left::push);
    while (!left.isEmpty()) {
      ResolvedExpression next = left.pop();
      if (chains
          && next instanceof CallExpression
          && ((CallExpression) next).getFunctionDefinition() == function) {
        next.getResolvedChildren().forEach(left::push);
      } else {
        parts.addFirst(flattened(next));
      }
    }
    return call.replaceArgs(List.copyOf(parts), call.getOutputDataType());
  }

  /** The visitor is the planner's translator. */
  @Override
  public <R> R accept(ExpressionVisitor<R> planner) {
    return mended(filter, planner).accept(planner);
  }

  private ResolvedExpression mended(ResolvedExpression expression, ExpressionVisitor<?> planner) {
    if (expression instanceof ValueLiteralExpression
        && expression.getOutputDataType().getLogicalType().is(LogicalTypeFamily.TIME)) {
      return ((ValueLiteralExpression) expression)
          .getValueAs(LocalTime.class)
          .filter(time -> !time.equals(time.withNano(0)))
          .<ResolvedExpression>map(
              time -> new ValueLiteralExpression(time, DataTypes.TIME(3).notNull()))
          .orElse(expression);
    }
    if (!(expression instanceof CallExpression)) {
      return expression;
    }
    CallExpression given = (CallExpression) expression;
    if (given.getFunctionDefinition() == BuiltInFunctionDefinitions.MINUS
        && given.getResolvedChildren().stream().allMatch(ReturnedFilter::isTime)) {
      throw functions.refusal("cannot keep the difference of two times", "Use TIMESTAMPDIFF");
    }
    given.getFunctionIdentifier().ifPresent(name -> functions.requireOne(name, planner));
    List<ResolvedExpression> operands = new ArrayList<>();
    given.getResolvedChildren().forEach(operand -> operands.add(mended(operand, planner)));
    CallExpression call = given.replaceArgs(operands, given.getOutputDataType());
    if (call.getFunctionDefinition() != BuiltInFunctionDefinitions.TIMESTAMP_DIFF) {
      return call;
    }
    // The operands are swapped back only if this Flink version swaps them.
    String inOrder =
        ", " + operands.get(1).accept(planner) + ", " + operands.get(2).accept(planner);
    return String.valueOf(call.accept(planner)).endsWith(inOrder + ")")
        ? call
        : call.replaceArgs(
            List.of(operands.get(0), operands.get(2), operands.get(1)), call.getOutputDataType());
  }

  private static boolean isTime(ResolvedExpression expression) {
    return expression.getOutputDataType().getLogicalType().is(LogicalTypeFamily.DATETIME);
  }

  @Override
  public DataType getOutputDataType() {
    return filter.getOutputDataType();
  }

  @Override
  public List<ResolvedExpression> getResolvedChildren() {
    return filter.getResolvedChildren();
  }

  @Override
  public List<Expression> getChildren() {
    return filter.getChildren();
  }

  @Override
  public String asSummaryString() {
    return filter.asSummaryString();
  }

  /** The names of the session's functions, listed once for each database that a filter names. */
  private static final class Functions {
    private final String table;
    private final Map<Optional<List<String>>, List<String>> names = new HashMap<>();

    Functions(String table) {
      this.table = table;
    }

    void requireOne(FunctionIdentifier function, ExpressionVisitor<?> planner) {
      Optional<List<String>> database =
          function.getIdentifier().map(ObjectIdentifier::toList).map(path -> path.subList(0, 2));
      List<String> alike =
          names.computeIfAbsent(database, place -> list(place, catalogOf(planner))).stream()
              .filter(
                  name ->
                      name.replaceAll("[\\s_]", "").equalsIgnoreCase(function.getFunctionName()))
              .collect(Collectors.toList());
      if (alike.size() > 1) {
        throw refusal(
            "takes the functions " + String.join(" and ", alike) + " for one another",
            "Rename one of them");
      }
    }

    ValidationException refusal(String fault, String wayOut) {
      return new ValidationException(
          String.format(
              "Flink %s when it hands a filter to the index of table '%s'. %s, or read the table"
                  + " with /*+ OPTIONS('scan.index.enabled' = 'false') */.",
              fault, table, wayOut));
    }

    private static List<String> list(Optional<List<String>> database, FunctionCatalog catalog) {
      List<String> all = new ArrayList<>(Arrays.asList(catalog.getFunctions()));
      database.ifPresent(
          path ->
              catalog
                  .getUserDefinedFunctions(path.get(0), path.get(1))
                  .forEach(function -> all.add(function.getFunctionName())));
      return all.stream().distinct().sorted().collect(Collectors.toList());
    }

    private static FunctionCatalog catalogOf(ExpressionVisitor<?> planner) {
      try {
        Field builder = planner.getClass().getDeclaredField("relBuilder");
        builder.setAccessible(true);
        Method unwrap =
            Class.forName(UTILS, true, planner.getClass().getClassLoader())
                .getMethod("unwrapContext", builder.getType());
        return (FunctionCatalog)
            unwrap
                .getReturnType()
                .getMethod("getFunctionCatalog")
                .invoke(unwrap.invoke(null, builder.get(planner)));
      } catch (ReflectiveOperationException e) {
        throw TableInternals.missing(
            UTILS + "#unwrapContext",
            "check the filter of a table with an index, unless 'scan.index.enabled' is 'false'");
      }
    }
  }
}
