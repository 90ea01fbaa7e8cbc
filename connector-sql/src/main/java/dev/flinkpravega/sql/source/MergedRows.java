package dev.flinkpravega.sql.source;

import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.sql.keyed.Fold;
import dev.flinkpravega.sql.keyed.MergedChanges;
import java.io.IOException;
import java.util.Arrays;
import java.util.Objects;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/**
 * Reads a table with a merge rule in streaming mode. It keeps each key's state, and emits each
 * change together with the previous row. The state has all columns, so that it stays valid if the
 * query changes. It has no TTL, because a forgotten part would make every later row wrong.
 */
final class MergedRows extends KeyedProcessFunction<String, RowData, RowData> {
  private static final long serialVersionUID = 1L;

  private final Fold fold;
  private final TypeInformation<RowData> stateType;

  /** For each field of a state, its index in the source's records. */
  private final int[] places;

  /** The getters of the query's fields in a state. */
  private final RowData.FieldGetter[] queried;

  /** The field that {@link EarlyParts} adds. */
  private final int early;

  private transient @Nullable ValueState<RowData> shown;

  /** The state of a key that has had only early parts, and has not been emitted yet. */
  private transient @Nullable ValueState<RowData> held;

  private transient @Nullable TypeSerializer<RowData> serializer;

  /**
   * The source's records have the layout {@code read}, whose first {@code width} fields are the
   * query's.
   */
  MergedRows(MergedChanges read, MergedChanges kept, int width) {
    fold = kept.fold;
    stateType = TableInternals.decodingContext().createTypeInformation(kept.type);
    places = kept.placesIn(read);
    early = read.type.getFieldCount();
    queried =
        Arrays.stream(read.placesIn(kept), 0, width)
            .mapToObj(i -> RowData.createFieldGetter(kept.type.getTypeAt(i).copy(true), i))
            .toArray(RowData.FieldGetter[]::new);
  }

  @Override
  public void open(OpenContext context) {
    shown = getRuntimeContext().getState(new ValueStateDescriptor<>("shown-1", stateType));
    held = getRuntimeContext().getState(new ValueStateDescriptor<>("held-1", stateType));
    serializer = getRuntimeContext().createSerializer(stateType);
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // Fold returns the same instance for a row that loses.
  public void processElement(RowData record, Context context, Collector<RowData> out)
      throws IOException {
    ValueState<RowData> waiting = Objects.requireNonNull(held);
    RowData old = Objects.requireNonNull(shown).value();
    RowData unseen = old == null ? waiting.value() : null;
    RowData change = ProjectedRowData.from(places).replaceRow(record);
    RowData next = fold.apply(old == null ? unseen : old, change);
    if (old == null && record.getBoolean(early)) {
      waiting.update(copyOf(next));
      // If the input ends before the key's whole row arrives, this timer emits the held state.
      context.timerService().registerEventTimeTimer(Long.MAX_VALUE);
      return;
    }
    if (unseen != null) {
      waiting.clear();
      context.timerService().deleteEventTimeTimer(Long.MAX_VALUE);
    }
    // Emit nothing for a row that loses under the rule, or for a compaction's copy.
    if (next != old && !(fold.isWhole(change) && fold.isSame(old, next))) {
      show(old, next, out);
    }
  }

  @Override
  public void onTimer(long time, OnTimerContext context, Collector<RowData> out)
      throws IOException {
    RowData unseen = Objects.requireNonNull(held).value();
    if (unseen != null) {
      held.clear();
      show(null, unseen, out);
    }
  }

  private void show(@Nullable RowData old, @Nullable RowData next, Collector<RowData> out)
      throws IOException {
    boolean had = fold.hasRow(old);
    boolean has = fold.hasRow(next);
    Objects.requireNonNull(shown).update(copyOf(next));
    if (had) {
      out.collect(rowOf(old, has ? RowKind.UPDATE_BEFORE : RowKind.DELETE));
    }
    if (has) {
      out.collect(rowOf(next, had ? RowKind.UPDATE_AFTER : RowKind.INSERT));
    }
  }

  private @Nullable RowData copyOf(@Nullable RowData state) {
    return state == null ? null : Objects.requireNonNull(serializer).copy(state);
  }

  private GenericRowData rowOf(@Nullable RowData state, RowKind kind) {
    GenericRowData row = new GenericRowData(kind, queried.length);
    for (int i = 0; i < queried.length; i++) {
      row.setField(i, queried[i].getFieldOrNull(Objects.requireNonNull(state)));
    }
    return row;
  }
}
