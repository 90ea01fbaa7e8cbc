package dev.flinkpravega.sql.index;

import dev.flinkpravega.client.index.BlockChoice;
import dev.flinkpravega.client.index.Extreme;
import dev.flinkpravega.flink.table.PushedAggregate;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.expressions.AggregateExpression;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;

/**
 * The counts, minimums and maximums pushed into a scan from which the query needs nothing else.
 * Immutable.
 */
@Internal
public final class Aggregates {
  /** One aggregate call. For COUNT(*), only the function is meaningful. */
  static final class Call implements Serializable {
    private static final long serialVersionUID = 1L;

    final PushedAggregate function;

    /** The argument's index in the scan's rows. */
    final int field;

    final String column;
    final LogicalType type;

    Call(PushedAggregate function, int field, String column, LogicalType type) {
      this.function = function;
      this.field = field;
      this.column = column;
      this.type = type;
    }
  }

  final List<Call> calls;
  final DataType resultType;

  private Aggregates(List<Call> calls, DataType resultType) {
    this.calls = calls;
    this.resultType = resultType;
  }

  /**
   * Returns the aggregates, or empty if any of them is not supported.
   *
   * @param fields as for {@link Filters}
   */
  public static Optional<Aggregates> of(
      TableIndex table,
      List<Integer> fields,
      List<AggregateExpression> asked,
      DataType resultType) {
    List<Call> calls = new ArrayList<>();
    for (AggregateExpression call : asked) {
      Optional<PushedAggregate> function = PushedAggregate.of(call);
      if (function.isEmpty() || resultType.getChildren().size() != asked.size()) {
        return Optional.empty();
      }
      if (function.get() == PushedAggregate.COUNT_ROWS) {
        calls.add(new Call(function.get(), -1, "", call.getOutputDataType().getLogicalType()));
        continue;
      }
      int field = call.getArgs().get(0).getFieldIndex();
      int column = field < fields.size() ? fields.get(field) : -1;
      if (column < 0
          || !table.nameOf(column).equals(call.getArgs().get(0).getName())
          || !Values.hasOrder(table.typeOf(column))) {
        return Optional.empty();
      }
      calls.add(new Call(function.get(), field, table.nameOf(column), table.typeOf(column)));
    }
    return Optional.of(new Aggregates(calls, resultType));
  }

  /** Whether the table's index, once created, covers all the aggregates' columns. */
  public boolean areIndexedBy(TableIndex table) {
    return calls.stream().allMatch(call -> call.field < 0 || table.indexes(call.column));
  }

  public BlockChoice choice() {
    List<String> counted = new ArrayList<>();
    List<Extreme> extremes = new ArrayList<>();
    for (Call call : calls) {
      if (call.function == PushedAggregate.COUNT_VALUES) {
        counted.add(call.column);
      } else if (call.function != PushedAggregate.COUNT_ROWS) {
        extremes.add(
            Extreme.value(
                call.column,
                call.function == PushedAggregate.MAX,
                call.type.is(LogicalTypeFamily.APPROXIMATE_NUMERIC),
                Values.exactKeys(call.type)));
      }
    }
    return new BlockChoice(counted, extremes);
  }
}
