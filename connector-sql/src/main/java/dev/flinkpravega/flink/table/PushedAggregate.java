package dev.flinkpravega.flink.table;

import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.expressions.AggregateExpression;

/** The aggregates that statistics can answer. The partial result of each is one field. */
@Internal
public enum PushedAggregate {
  COUNT_ROWS,
  COUNT_VALUES,
  MIN,
  MAX;

  private static final String PACKAGE = "org.apache.flink.table.planner.functions.aggfunctions.";

  /**
   * Identifies the aggregate by class name, because a source gets the planner's implementation of a
   * function instead of its definition.
   */
  public static Optional<PushedAggregate> of(AggregateExpression call) {
    String name = call.getFunctionDefinition().getClass().getName();
    if (call.isDistinct() || call.isApproximate() || call.getFilterExpression().isPresent()) {
      return Optional.empty();
    } else if (call.getArgs().size() != 1) {
      return Optional.of(COUNT_ROWS).filter(any -> name.equals(PACKAGE + "Count1AggFunction"));
    } else if (name.startsWith(PACKAGE + "MinAggFunction$")) {
      return Optional.of(MIN);
    } else if (name.startsWith(PACKAGE + "MaxAggFunction$")) {
      return Optional.of(MAX);
    }
    return Optional.of(COUNT_VALUES).filter(any -> name.equals(PACKAGE + "CountAggFunction"));
  }
}
