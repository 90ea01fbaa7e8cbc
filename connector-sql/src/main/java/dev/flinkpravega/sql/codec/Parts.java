package dev.flinkpravega.sql.codec;

import com.google.common.primitives.Ints;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.sql.schema.MergeRule;
import dev.flinkpravega.sql.schema.MergeRule.Aggregate;
import dev.flinkpravega.sql.schema.MergeRule.Engine;
import dev.flinkpravega.sql.schema.Sums;
import dev.flinkpravega.sql.schema.TableShape;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.jspecify.annotations.Nullable;

/** Marks each row written to a table with a merge rule as either a part to merge or a whole row. */
@Internal
public abstract class Parts implements Serializable {
  private static final long serialVersionUID = 1L;

  private Parts() {}

  /** Marks every row as whole, for UPDATE and DELETE. A deletion keeps its sequence value. */
  public static Parts whole(TableShape shape) {
    String sequence = shape.mergeRule().sequence().orElse(null);
    return new Parts() {
      private static final long serialVersionUID = 1L;

      @Override
      RowData marksOf(RowData row, boolean deletes) {
        return GenericRowData.of(true, deletes ? StringData.fromString(sequence) : null, deletes);
      }
    };
  }

  /** Marks every row as whole, for rows that already carry their marks after their columns. */
  public static Parts marked(TableShape shape) {
    int list = shape.rowType().getFieldCount() + 1;
    return new Parts() {
      private static final long serialVersionUID = 1L;

      @Override
      RowData marksOf(RowData row, boolean deletes) {
        return GenericRowData.of(true, row.isNullAt(list) ? null : row.getString(list), deletes);
      }
    };
  }

  /**
   * Marks the rows of an INSERT as parts. {@code named} holds the physical non-key columns in its
   * column list, and is empty if it has no list.
   */
  public static Parts inserted(TableShape shape, Optional<List<Integer>> named) {
    return new Inserted(shape, named);
  }

  /** Returns the row to write for a row of the query. */
  RowData valuesOf(RowData row) {
    return row;
  }

  /**
   * Returns the last three of {@link TableShape#eventFields}: the two marks and the delete field.
   */
  abstract RowData marksOf(RowData row, boolean deletes);

  private static final class Inserted extends Parts {
    private static final long serialVersionUID = 1L;
    private static final RowData PART = GenericRowData.of(null, null, false);
    private static final RowData DELETION = GenericRowData.of(null, null, true);

    private final Engine engine;
    private final String[] names;
    private final RowData.FieldGetter[] getters;
    private final int[] sums;
    private final int[] named;

    /** The written columns, separated by commas; null if no event needs the list. */
    private final @Nullable String list;

    Inserted(TableShape shape, Optional<List<Integer>> columns) {
      MergeRule rule = shape.mergeRule();
      engine = rule.engine();
      names = shape.rowType().getFieldNames().toArray(new String[0]);
      getters = new RowData.FieldGetter[names.length];
      Arrays.setAll(
          getters, i -> RowData.createFieldGetter(shape.rowType().getTypeAt(i).copy(true), i));
      sums = columnsWith(rule, Aggregate.SUM).toArray();
      named = Ints.toArray(columns.orElse(List.of()));
      boolean matters =
          engine == Engine.PARTIAL_UPDATE
              || columnsWith(rule, Aggregate.LAST_VALUE).anyMatch(i -> !Ints.contains(named, i));
      list =
          columns.isPresent() && matters
              ? Arrays.stream(named).mapToObj(i -> names[i]).collect(Collectors.joining(","))
              : null;
    }

    private IntStream columnsWith(MergeRule rule, Aggregate aggregate) {
      return IntStream.range(0, names.length).filter(i -> rule.aggregateOf(names[i]) == aggregate);
    }

    /** Negates the sums of a retraction, so that merging it subtracts the row. */
    @Override
    RowData valuesOf(RowData row) {
      if (engine != Engine.AGGREGATION || !RowEncoder.deletes(row)) {
        return row;
      }
      GenericRowData negative = new GenericRowData(names.length);
      for (int i = 0; i < names.length; i++) {
        negative.setField(i, getters[i].getFieldOrNull(row));
      }
      for (int i : sums) {
        Object value = negative.getField(i);
        negative.setField(i, value == null ? null : Sums.negate(value));
        if (value != null && negative.isNullAt(i)) {
          throw new UnrecoverableException(
              String.format(
                  "The query takes %s out of the sum in column '%s', whose type cannot hold the"
                      + " negative of that value. Leave such rows out, or give the column a wider"
                      + " type.",
                  value, names[i]));
        }
      }
      return negative;
    }

    @Override
    RowData marksOf(RowData row, boolean deletes) {
      // Under partial-update, a part without NULLs means the same without the column list.
      if (list == null || (engine == Engine.PARTIAL_UPDATE && !deletes && !hasNull(row))) {
        return deletes ? DELETION : PART;
      }
      return GenericRowData.of(null, StringData.fromString(list), deletes);
    }

    private boolean hasNull(RowData row) {
      for (int column : named) {
        if (row.isNullAt(column)) {
          return true;
        }
      }
      return false;
    }
  }
}
