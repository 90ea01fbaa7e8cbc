package dev.flinkpravega.sql.index;

import dev.flinkpravega.flink.table.PushedAggregate;
import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.source.SkippingDecoder;
import dev.flinkpravega.sql.arrow.EventStatistics;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.metrics.Counter;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/** Computes a batch subtask's partial {@link Aggregates}, and emits them as one row at the end. */
@Internal
public final class AggregatingDecoder implements SkippingDecoder<RowData> {
  private static final long serialVersionUID = 1L;

  private final EventDecoder<RowData> decoder;
  private final EventScreen screen;
  private final Aggregates.Call[] calls;
  private final RowData.FieldGetter[] getters;
  private final TypeInformation<RowData> type;
  private transient long[] counts = new long[0];
  private transient @Nullable Object[] extremes = new Object[0];

  /** The decoder is the one that a scan without the aggregates would have. */
  public AggregatingDecoder(
      EventDecoder<RowData> decoder, EventScreen screen, Aggregates aggregates) {
    this.screen = screen;
    this.decoder = decoder;
    calls = aggregates.calls.toArray(new Aggregates.Call[0]);
    getters =
        aggregates.calls.stream()
            .map(call -> RowData.createFieldGetter(call.type.copy(true), call.field))
            .toArray(RowData.FieldGetter[]::new);
    type = TableInternals.decodingContext().createTypeInformation(aggregates.resultType);
  }

  @Override
  public void open(DeserializationSchema.InitializationContext context) throws Exception {
    decoder.open(context);
    counts = new long[calls.length];
    extremes = new Object[calls.length];
  }

  @Override
  public boolean skips(Event event, Counter skipped) {
    EventStatistics known = screen.statisticsOf(event).orElse(null);
    if (known == null) {
      return false;
    }
    long[] more = new long[calls.length];
    @Nullable Object[] values = new Object[calls.length];
    for (int i = 0; i < calls.length; i++) {
      Aggregates.Call call = calls[i];
      if (call.function == PushedAggregate.COUNT_ROWS) {
        more[i] = known.rows();
      } else if (call.function == PushedAggregate.COUNT_VALUES) {
        // The screen has checked that the NULL count is known.
        more[i] = (long) known.rows() - known.nulls(call.column, call.type).orElseThrow();
      } else {
        EventStatistics.Column column = known.column(call.column, call.type).orElse(null);
        if (column == null) {
          return false;
        }
        values[i] = call.function == PushedAggregate.MIN ? column.least : column.greatest;
        if (mayBeEitherZero(values[i], column.least)) {
          return false;
        }
      }
    }
    for (int i = 0; i < calls.length; i++) {
      counts[i] += more[i];
      offer(i, values[i]);
    }
    skipped.inc(known.rows());
    return true;
  }

  /**
   * Whether the extreme could be 0.0 or -0.0. Flink keeps whichever comes first, which statistics
   * do not show.
   */
  private static boolean mayBeEitherZero(@Nullable Object value, @Nullable Object least) {
    return (value instanceof Double || value instanceof Float)
        && ((Number) value).doubleValue() == 0
        && Double.compare(((Number) Objects.requireNonNull(least)).doubleValue(), 0) < 0;
  }

  @Override
  public void decode(Event event, Collector<RowData> out) throws Exception {
    decoder.decode(event, out);
  }

  @Override
  public boolean keeps(List<RowData> rows) {
    for (int i = 0; i < calls.length; i++) {
      if (calls[i].function == PushedAggregate.COUNT_ROWS) {
        counts[i] += rows.size();
        continue;
      }
      for (RowData row : rows) {
        if (calls[i].function != PushedAggregate.COUNT_VALUES) {
          offer(i, getters[i].getFieldOrNull(row));
        } else if (!row.isNullAt(calls[i].field)) {
          counts[i]++;
        }
      }
    }
    return true;
  }

  private void offer(int call, @Nullable Object value) {
    Object best = extremes[call];
    if (value != null
        && (best == null
            || (calls[call].function == PushedAggregate.MAX
                ? isLess(best, value)
                : isLess(value, best)))) {
      extremes[call] = value;
    }
  }

  /** Compares like Flink's MIN and MAX: NaN is neither less nor greater, and 0.0 equals -0.0. */
  @SuppressWarnings("unchecked") // Both are of one column, whose type has an order.
  private static boolean isLess(Object one, Object other) {
    return (one instanceof Double || one instanceof Float)
        ? ((Number) one).doubleValue() < ((Number) other).doubleValue()
        : ((Comparable<Object>) one).compareTo(other) < 0;
  }

  @Override
  public void addUnread(long[] unread) {
    int counted = 0;
    for (int i = 0; i < calls.length; i++) {
      counts[i] += unread[calls[i].function == PushedAggregate.COUNT_VALUES ? ++counted : 0];
    }
  }

  @Override
  public void forEachKept(Consumer<RowData> out) {
    GenericRowData row = new GenericRowData(calls.length);
    for (int i = 0; i < calls.length; i++) {
      boolean extreme =
          calls[i].function == PushedAggregate.MIN || calls[i].function == PushedAggregate.MAX;
      row.setField(i, extreme ? extremes[i] : Long.valueOf(counts[i]));
    }
    out.accept(row);
  }

  @Override
  public TypeInformation<RowData> getProducedType() {
    return type;
  }
}
