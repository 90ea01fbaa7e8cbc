package dev.flinkpravega.sql.schema;

import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Checks that a row has its required values: the primary key, the event time, and every NOT NULL
 * field at any depth. Formats do not check this, and Flink's operators rely on it.
 */
@Internal
public final class RowRules implements Serializable {
  private static final long serialVersionUID = 1L;

  /** Names the rule that a value breaks, if any. */
  private interface Check extends Serializable {
    @Nullable String violation(@Nullable Object value);
  }

  private final Rule[] rules;
  private final LogicalType[] types;
  private final RowData.FieldGetter[] getters;
  private final boolean keyOnlyDeletions;

  /** Creates the rules for rows that have all the table's columns. */
  public RowRules(TableShape shape) {
    this(shape, allColumns(shape).collect(Collectors.toList()), shape.rowType().getChildren());
  }

  /**
   * Creates the rules for rows of the given types that begin with the given event fields. Other
   * fields are not checked.
   */
  public RowRules(TableShape shape, List<Integer> fields, List<LogicalType> types) {
    this.types = types.toArray(new LogicalType[0]);
    getters = getters(types);
    keyOnlyDeletions = shape.changesGoByKey();
    rules =
        columnsWithRules(shape)
            .filter(fields::contains)
            .map(column -> new Rule(shape, column, fields.indexOf(column)))
            .toArray(Rule[]::new);
  }

  public static Stream<Integer> columnsWithRules(TableShape shape) {
    return allColumns(shape).filter(column -> new Rule(shape, column, column).demandsAnything());
  }

  /** Whether any rule applies to a value nested in a ROW, ARRAY or MAP. */
  public static boolean reachInside(TableShape shape) {
    return allColumns(shape).anyMatch(column -> new Rule(shape, column, column).inside != null);
  }

  public boolean isEmpty() {
    return rules.length == 0;
  }

  /**
   * Describes the first rule that the row breaks, as the start of a sentence; null if it breaks
   * none.
   */
  public @Nullable String violation(RowData row) {
    RowKind kind = row.getRowKind();
    boolean keyOnly = keyOnlyDeletions && (kind == RowKind.DELETE || kind == RowKind.UPDATE_BEFORE);
    for (Rule rule : rules) {
      String violation = keyOnly && !rule.inDeletions ? null : violation(rule, row);
      if (violation != null) {
        return violation;
      }
    }
    return null;
  }

  /** Returns the row in a form that Flink's operators accept, or throws if it breaks a rule. */
  public RowData admit(RowData row) throws IOException {
    String violation = violation(row);
    if (violation != null) {
      throw new IOException(violation + ", and the event has no value for it.");
    }
    return keyOnlyDeletions && row.getRowKind() == RowKind.DELETE ? filled(row) : row;
  }

  /**
   * Fills a deletion's missing required values with placeholders. Flink replaces the deletion with
   * the row that it deletes, but first copies it and evaluates expressions on it.
   */
  private RowData filled(RowData deletion) {
    GenericRowData row = new GenericRowData(RowKind.DELETE, getters.length);
    for (int i = 0; i < getters.length; i++) {
      row.setField(i, getters[i].getFieldOrNull(deletion));
    }
    for (Rule rule : rules) {
      if (violation(rule, row) != null) {
        row.setField(rule.field, RowValues.any(types[rule.field]));
      }
    }
    return row;
  }

  private @Nullable String violation(Rule rule, RowData row) {
    if (row.isNullAt(rule.field)) {
      return rule.whenNull;
    }
    return rule.inside == null
        ? null
        : rule.inside.violation(getters[rule.field].getFieldOrNull(row));
  }

  private static Stream<Integer> allColumns(TableShape shape) {
    return IntStream.range(0, shape.rowType().getFieldCount()).boxed();
  }

  private static RowData.FieldGetter[] getters(List<LogicalType> types) {
    return IntStream.range(0, types.size())
        .mapToObj(i -> RowData.createFieldGetter(types.get(i).copy(true), i))
        .toArray(RowData.FieldGetter[]::new);
  }

  /** Returns the check for a type, or null if every value is allowed. */
  private static @Nullable Check check(LogicalType type, String path) {
    Check inside = inside(type, path);
    String whenNull = type.isNullable() ? null : "Column '" + path + "' is NOT NULL";
    if (inside == null && whenNull == null) {
      return null;
    }
    return value -> value == null ? whenNull : inside == null ? null : inside.violation(value);
  }

  /**
   * Returns the check for the contents of a ROW, ARRAY or MAP, if any. That check is never given
   * null.
   */
  private static @Nullable Check inside(LogicalType type, String path) {
    List<LogicalType> children = type.getChildren();
    if (type.is(LogicalTypeRoot.ROW)) {
      return fields((RowType) type, path);
    }
    boolean map = type.is(LogicalTypeRoot.MAP);
    if (!map && !type.is(LogicalTypeRoot.ARRAY)) {
      return null;
    }
    LogicalType itemType = children.get(map ? 1 : 0);
    Check item = check(itemType, path + "[]");
    if (item == null) {
      return null;
    }
    ArrayData.ElementGetter getter = ArrayData.createElementGetter(itemType.copy(true));
    return value -> {
      ArrayData items = map ? ((MapData) present(value)).valueArray() : (ArrayData) present(value);
      String violation = null;
      for (int i = 0; i < items.size() && violation == null; i++) {
        violation = item.violation(getter.getElementOrNull(items, i));
      }
      return violation;
    };
  }

  private static @Nullable Check fields(RowType type, String path) {
    RowData.FieldGetter[] getters = getters(type.getChildren());
    List<Check> found = new ArrayList<>();
    for (int i = 0; i < getters.length; i++) {
      Check field = check(type.getTypeAt(i), path + "." + type.getFieldNames().get(i));
      RowData.FieldGetter getter = getters[i];
      if (field != null) {
        found.add(row -> field.violation(getter.getFieldOrNull((RowData) present(row))));
      }
    }
    if (found.isEmpty()) {
      return null;
    }
    Check[] checks = found.toArray(new Check[0]);
    return row -> {
      String violation = null;
      for (int i = 0; i < checks.length && violation == null; i++) {
        violation = checks[i].violation(row);
      }
      return violation;
    };
  }

  private static Object present(@Nullable Object value) {
    return Objects.requireNonNull(value);
  }

  /** The requirements of one column, and the row field to which they apply. */
  private static final class Rule implements Serializable {
    private static final long serialVersionUID = 1L;

    final int field;
    final boolean inDeletions;
    final @Nullable String whenNull;
    final @Nullable Check inside;

    Rule(TableShape shape, int column, int field) {
      this.field = field;
      String name = shape.rowType().getFieldNames().get(column);
      LogicalType type = shape.rowType().getTypeAt(column);
      inDeletions = shape.primaryKey().contains(column) || column == shape.sequenceColumn();
      inside = inside(type, name);
      if (shape.primaryKey().contains(column)) {
        whenNull = "Column '" + name + "' is in the PRIMARY KEY";
      } else if (inDeletions) {
        whenNull = "Column '" + name + "' is the 'sequence.field'";
      } else if (column == shape.timeColumn()) {
        whenNull = "Column '" + name + "' is the event time";
      } else {
        whenNull = type.isNullable() ? null : "Column '" + name + "' is NOT NULL";
      }
    }

    boolean demandsAnything() {
      return whenNull != null || inside != null;
    }
  }
}
