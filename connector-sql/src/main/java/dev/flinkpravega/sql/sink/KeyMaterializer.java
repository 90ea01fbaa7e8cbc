package dev.flinkpravega.sql.sink;

import dev.flinkpravega.sql.schema.RowValues;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/**
 * Keeps all rows that the query has for a key, and emits the latest, so that retracting one row
 * does not delete another row with the same key. Unlike Flink's upsert materializer, it emits
 * UPDATE_BEFORE rows, and its key can include the row's stream.
 */
final class KeyMaterializer extends KeyedProcessFunction<String, RowData, RowData> {
  private static final long serialVersionUID = 1L;

  private final TypeInformation<RowData> type;
  private final LogicalType[] fields;
  private final int[] upsertKey;
  private final Duration timeToLive;
  private transient @Nullable ValueState<List<RowData>> state;
  private transient @Nullable TypeSerializer<RowData> serializer;

  /** The upsert key may be empty. A TTL of zero keeps rows forever. */
  KeyMaterializer(
      TypeInformation<RowData> type,
      List<LogicalType> fields,
      List<Integer> upsertKey,
      Duration timeToLive) {
    this.type = type;
    this.fields = fields.toArray(new LogicalType[0]);
    this.upsertKey = upsertKey.stream().mapToInt(Integer::intValue).toArray();
    this.timeToLive = timeToLive;
  }

  @Override
  public void open(OpenContext context) {
    ValueStateDescriptor<List<RowData>> rows = new ValueStateDescriptor<>("rows", Types.LIST(type));
    if (!timeToLive.isZero()) {
      rows.enableTimeToLive(StateTtlConfig.newBuilder(timeToLive).build());
    }
    state = getRuntimeContext().getState(rows);
    serializer = getRuntimeContext().createSerializer(type);
  }

  @Override
  public void processElement(RowData change, Context context, Collector<RowData> out)
      throws Exception {
    ValueState<List<RowData>> stored = Objects.requireNonNull(state);
    List<RowData> rows = Objects.requireNonNullElseGet(stored.value(), ArrayList::new);
    RowKind kind = change.getRowKind();
    RowData shown = rows.isEmpty() ? null : rows.get(rows.size() - 1);
    if (kind == RowKind.INSERT || kind == RowKind.UPDATE_AFTER) {
      rows.add(copy(change, RowKind.INSERT));
    } else if (shown != null) {
      int index = indexOf(change, rows);
      if (index < 0) {
        return;
      }
      rows.remove(index);
      if (index < rows.size()) {
        stored.update(rows);
        return;
      }
    }
    if (shown == null) {
      // This also forwards the retraction of a row that is older than this state.
      out.collect(change);
    } else if (rows.isEmpty()) {
      out.collect(copy(shown, kind));
    } else {
      out.collect(copy(shown, RowKind.UPDATE_BEFORE));
      out.collect(copy(rows.get(rows.size() - 1), RowKind.UPDATE_AFTER));
    }
    stored.update(rows.isEmpty() ? null : rows);
  }

  /**
   * Returns the index of the oldest row that best matches the retraction and has its upsert key, or
   * -1. The match need not be exact, because a column such as NOW() is computed again for the
   * retraction.
   */
  private int indexOf(RowData retraction, List<RowData> rows) {
    int best = -1;
    int mostAlike = -1;
    for (int i = 0; i < rows.size() && mostAlike < fields.length; i++) {
      int alike = likeness(retraction, rows.get(i));
      if (alike > mostAlike) {
        best = i;
        mostAlike = alike;
      }
    }
    return best;
  }

  private int likeness(RowData one, RowData other) {
    for (int field : upsertKey) {
      if (!agree(one, other, field)) {
        return -1;
      }
    }
    int alike = 0;
    for (int field = 0; field < fields.length; field++) {
      alike += agree(one, other, field) ? 1 : 0;
    }
    return alike;
  }

  private boolean agree(RowData one, RowData other, int field) {
    return Objects.equals(
        RowValues.comparable(one, field, fields[field]),
        RowValues.comparable(other, field, fields[field]));
  }

  private RowData copy(RowData row, RowKind kind) {
    RowData copy = Objects.requireNonNull(serializer).copy(row);
    copy.setRowKind(kind);
    return copy;
  }
}
