package dev.flinkpravega.sql.keyed;

import com.google.common.base.Splitter;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.sql.schema.MergeRule.Aggregate;
import dev.flinkpravega.sql.schema.MergeRule.Engine;
import dev.flinkpravega.sql.schema.RowKey;
import dev.flinkpravega.sql.schema.RowValues;
import dev.flinkpravega.sql.schema.Sums;
import dev.flinkpravega.sql.schema.TableShape;
import java.io.Serializable;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Defines how changes give a table's rows. Without a merge rule a key's last change wins, and a
 * DELETE or UPDATE_BEFORE leaves the key without a row. Reads, lookups, compaction and statements
 * all use this class.
 *
 * <p>An instance folds the changes of a table with a merge rule, in the layout of {@link
 * MergedChanges}. A key's <i>state</i> is the single whole change that has the same effect as all
 * its changes so far. A state is a row, a deletion that keeps its sequence value, or a row whose
 * sum has overflowed. Not thread-safe.
 */
@Internal
public final class Fold implements Serializable {
  private static final long serialVersionUID = 1L;

  /** The row kind of a state whose sum has overflowed. The state's column list names that sum. */
  private static final RowKind OVERFLOWN = RowKind.UPDATE_BEFORE;

  private static final int MOST_LISTS = 100;
  private static final int LONGEST_QUOTE = 100;

  private final Engine engine;
  private final RowKey key;
  private final LogicalType[] types;
  private final RowData.FieldGetter[] getters;

  /** The column name of each field. Null for key and metadata fields, where the last value wins. */
  private final @Nullable String[] names;

  private final Aggregate[] aggregates;

  /** The columns that every event has a value for. */
  private final boolean[] required;

  private final int sequence;

  /** The field that says whether a change is whole. The list of columns follows it. */
  private final int whole;

  private transient @Nullable Map<String, boolean[]> lists;

  /**
   * {@code fields} holds each field's physical column, or -1 for metadata. {@code type} also has
   * the two marks.
   */
  Fold(TableShape shape, List<Integer> fields, RowType type, RowKey key) {
    this.key = key;
    engine = shape.mergeRule().engine();
    whole = fields.size();
    types = type.getChildren().toArray(new LogicalType[0]);
    getters = new RowData.FieldGetter[whole];
    names = new String[whole];
    aggregates = new Aggregate[whole];
    required = new boolean[whole];
    for (int i = 0; i < whole; i++) {
      int column = fields.get(i);
      getters[i] = RowData.createFieldGetter(types[i].copy(true), i);
      aggregates[i] = Aggregate.LAST_VALUE;
      required[i] = true;
      if (column >= 0 && !shape.primaryKey().contains(column)) {
        String name = shape.rowType().getFieldNames().get(column);
        names[i] = name;
        aggregates[i] = shape.mergeRule().aggregateOf(name);
        required[i] = !types[i].isNullable() || column == shape.timeColumn();
      }
    }
    sequence = shape.sequenceColumn() < 0 ? -1 : fields.indexOf(shape.sequenceColumn());
  }

  /** Whether a key has a row after this change. That row is the change itself. */
  public static boolean leavesRow(RowData change) {
    return change.getRowKind() == RowKind.INSERT || change.getRowKind() == RowKind.UPDATE_AFTER;
  }

  /** Returns each key's last change. The changes must be in order. */
  public static Map<String, RowData> byKey(List<RowData> changes, RowKey key) {
    if (changes.size() == 1) {
      return Map.of(key.keyOf(changes.get(0)), changes.get(0));
    }
    Map<String, RowData> last = new LinkedHashMap<>();
    changes.forEach(change -> last.put(key.keyOf(change), change));
    return last;
  }

  /**
   * Returns a key's state after a change, which is the same instance if the change has no effect.
   * Null stands for a key without state. The result shares values with both arguments.
   */
  public @Nullable RowData apply(@Nullable RowData state, RowData change) {
    boolean deletes = !leavesRow(change);
    if (sequence >= 0) {
      if (isWhole(change)) {
        return deletes && change.isNullAt(whole + 1) ? null : stateOf(change);
      }
      return state != null && compare(value(change, sequence), value(state, sequence)) < 0
          ? state
          : stateOf(change);
    } else if (replaces(change)) {
      return deletes ? null : stateOf(change);
    } else if (deletes) {
      return state == null ? null : cleared(state, change);
    } else if (engine == Engine.FIRST_ROW) {
      return state == null ? stateOf(change) : state;
    }
    return state != null && state.getRowKind() == OVERFLOWN ? state : merged(state, change);
  }

  public boolean isWhole(RowData change) {
    return !change.isNullAt(whole) && change.getBoolean(whole);
  }

  /** Whether the change alone determines the key's next state, regardless of earlier changes. */
  public boolean replaces(RowData change) {
    return isWhole(change)
        || (sequence < 0
            && !leavesRow(change)
            && (engine != Engine.PARTIAL_UPDATE || change.isNullAt(whole + 1)));
  }

  private GenericRowData stateOf(RowData change) {
    boolean live = leavesRow(change);
    GenericRowData state = newState(live ? RowKind.INSERT : RowKind.DELETE);
    for (int i = 0; i < whole; i++) {
      state.setField(i, getters[i].getFieldOrNull(change));
    }
    if (!live && sequence >= 0) {
      state.setField(whole + 1, StringData.fromString(names[sequence]));
    }
    return state;
  }

  private GenericRowData newState(RowKind kind) {
    GenericRowData state = new GenericRowData(kind, whole + 2);
    state.setField(whole, true);
    return state;
  }

  private RowData merged(@Nullable RowData state, RowData part) {
    boolean[] written = writtenBy(part);
    boolean writesNulls = engine == Engine.PARTIAL_UPDATE && written != null;
    GenericRowData next = newState(RowKind.INSERT);
    for (int i = 0; i < whole; i++) {
      boolean writes = written == null || written[i];
      Object value = writes ? getters[i].getFieldOrNull(part) : null;
      Aggregate aggregate = aggregates[i];
      boolean stands =
          value == null
              ? writes && (writesNulls || aggregate == Aggregate.LAST_VALUE)
              : aggregate == Aggregate.LAST_VALUE || aggregate == Aggregate.LAST_NON_NULL_VALUE;
      Object old = stands || state == null ? null : getters[i].getFieldOrNull(state);
      if (old == null || value == null) {
        next.setField(i, old == null ? value : old);
      } else if (aggregate != Aggregate.SUM) {
        next.setField(i, (compare(value, old) < 0) == (aggregate == Aggregate.MIN) ? value : old);
      } else {
        Object sum = Sums.add(old, value);
        next.setField(i, sum == null ? old : sum);
        if (sum == null) {
          next.setRowKind(OVERFLOWN);
          next.setField(whole + 1, StringData.fromString(names[i]));
        }
      }
    }
    return next;
  }

  /**
   * Applies a deletion of some columns. The row is deleted too, unless another column has a value.
   */
  private @Nullable RowData cleared(RowData state, RowData deletion) {
    boolean[] written = Objects.requireNonNull(writtenBy(deletion));
    GenericRowData next = newState(RowKind.INSERT);
    boolean stays = false;
    for (int i = 0; i < whole; i++) {
      // In a required column a deletion holds only a placeholder, so the old value is kept.
      boolean taken = names[i] == null || (written[i] && !required[i]);
      next.setField(i, getters[i].getFieldOrNull(taken ? deletion : state));
      stays |= !written[i] && !state.isNullAt(i);
    }
    return stays ? next : null;
  }

  /**
   * Returns for each field whether the change writes it, or null if the change lists no columns.
   */
  private boolean @Nullable [] writtenBy(RowData change) {
    if (change.isNullAt(whole + 1)) {
      return null;
    }
    if (lists == null || lists.size() > MOST_LISTS) {
      lists = new HashMap<>();
    }
    return lists.computeIfAbsent(change.getString(whole + 1).toString(), this::parse);
  }

  private boolean[] parse(String list) {
    Set<String> listed = Set.copyOf(Splitter.on(',').trimResults().splitToList(list));
    boolean[] written = new boolean[whole];
    for (int i = 0; i < whole; i++) {
      written[i] = required[i] || listed.contains(Objects.requireNonNull(names[i]));
    }
    return written;
  }

  private Object value(RowData row, int field) {
    return Objects.requireNonNull(getters[field].getFieldOrNull(row));
  }

  @SuppressWarnings("unchecked") // MergeRule admits only types whose values are comparable.
  private static int compare(Object one, Object other) {
    return ((Comparable<Object>) one).compareTo(other);
  }

  /**
   * Whether the key has a row, which is then the state itself. Only this method fails on an
   * overflow: a reader that starts at a compaction sums a key's parts before it reaches the key's
   * copy, and that interim sum may overflow harmlessly.
   */
  public boolean hasRow(@Nullable RowData state) {
    if (state != null && state.getRowKind() == OVERFLOWN) {
      String text = key.keyOf(state);
      throw new UnrecoverableException(
          String.format(
              "The sum in column '%s' of key '%s' overflows its type. Give the column a wider type with ALTER TABLE. Or go back with sys.restore_table, and then compact the table.",
              state.getString(whole + 1),
              text.substring(0, Math.min(text.length(), LONGEST_QUOTE))));
    }
    return state != null && leavesRow(state);
  }

  /**
   * Returns the whole change that puts a key into this state. {@code other} is any row of that key,
   * from which a deletion is built if the state is null.
   */
  public RowData changeTo(@Nullable RowData state, RowData other) {
    if (state != null) {
      boolean unused = hasRow(state);
      return state;
    }
    GenericRowData deletion = stateOf(other);
    deletion.setRowKind(RowKind.DELETE);
    deletion.setField(whole + 1, null);
    return deletion;
  }

  /** Whether two states of a key are equal by value, whichever classes hold the values. */
  public boolean isSame(@Nullable RowData one, @Nullable RowData other) {
    if (one == null || other == null) {
      return one == null && other == null;
    }
    return one.getRowKind() == other.getRowKind()
        && IntStream.range(0, whole)
            .filter(i -> one.getRowKind() != RowKind.DELETE || i == sequence)
            .allMatch(
                i ->
                    Objects.equals(
                        RowValues.comparable(one, i, types[i]),
                        RowValues.comparable(other, i, types[i])));
  }
}
