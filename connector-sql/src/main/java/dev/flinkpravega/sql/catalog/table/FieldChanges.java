package dev.flinkpravega.sql.catalog.table;

import static dev.flinkpravega.flink.table.TableInternals.getLength;
import static dev.flinkpravega.flink.table.TableInternals.getPrecision;
import static dev.flinkpravega.flink.table.TableInternals.getScale;
import static org.apache.flink.table.types.logical.LogicalTypeFamily.INTEGER_NUMERIC;

import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.sql.schema.KnownFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;

/** Finds the changes of fields, at any depth, after which a format would misread older events. */
final class FieldChanges {
  private final String format;
  private final KnownFormat known;
  private final boolean strict;
  private final Set<String> dropped;
  private final List<String> faults = new ArrayList<>();

  /**
   * @param strict whether the format fails on an event that lacks a field
   * @param dropped the paths of fields that events may hold though the table has dropped them
   */
  FieldChanges(String format, boolean strict, Set<String> dropped, RowType before, RowType after) {
    this.format = format;
    known = KnownFormat.of(format);
    this.strict = strict;
    this.dropped = new TreeSet<>(dropped);
    compareRows("", before, after);
  }

  /** Returns the unsafe changes. Each completes the sentence "The statement …". */
  List<String> faults() {
    return faults;
  }

  /** Returns the dropped fields, including those that this change drops. */
  Set<String> dropped() {
    return dropped;
  }

  private void compareRows(String path, RowType before, RowType after) {
    List<String> gone = missing(before, after);
    List<String> added = missing(after, before);
    if (known.namesItsFields() || known == KnownFormat.PROTOBUF) {
      if (!gone.isEmpty() && !added.isEmpty()) {
        fault("renames %s, which events hold under that name", child(path, gone.get(0)));
      }
      gone.forEach(name -> dropped.add(child(path, name)));
      for (RowType.RowField field : after.getFields()) {
        int index = before.getFieldIndex(field.getName());
        if (index < 0) {
          add(child(path, field.getName()), field.getType());
        } else {
          compare(child(path, field.getName()), before.getTypeAt(index), field.getType());
        }
      }
    } else if (before.getFieldCount() != after.getFieldCount()) {
      fault("changes the number of fields, which format '%s' cannot follow", format);
    } else {
      for (int i = 0; i < after.getFieldCount(); i++) {
        String was = before.getFieldNames().get(i);
        String name = after.getFieldNames().get(i);
        boolean renamed = gone.contains(was) && added.contains(name);
        if (!name.equals(was) && !(renamed && known.isPositional())) {
          fault(
              "puts %s in the place of %s, which format '%s' cannot follow",
              child(path, name), child(path, was), format);
        }
        compare(child(path, name), before.getTypeAt(i), after.getTypeAt(i));
      }
    }
  }

  private void add(String path, LogicalType type) {
    if (!known.namesItsFields()) {
      fault("adds %s, which format '%s' would not read as NULL", path, format);
    } else if (dropped.contains(path)) {
      fault("adds %s, under which events still hold the values of a dropped field", path);
    } else if (!type.isNullable()) {
      fault("adds %s as NOT NULL, and events lack it", path);
    } else if (known == KnownFormat.OGG_JSON) {
      fault("adds %s, which earlier updates lack as they do a column that has not changed", path);
    } else if (strict) {
      fault("adds %s, which events lack, while 'fail-on-missing-field' is set", path);
    }
  }

  private void compare(String path, LogicalType before, LogicalType after) {
    boolean byValue = known.namesItsFields() || known == KnownFormat.CSV;
    if (before.isNullable() && !after.isNullable()) {
      fault("makes %s NOT NULL, and events may lack it", path);
    } else if (before.isNullable() != after.isNullable() && !byValue && known != KnownFormat.RAW) {
      fault("makes %s nullable, which format '%s' cannot follow", path, format);
    }
    boolean sameKind = before.getTypeRoot() == after.getTypeRoot();
    if (sameKind && before instanceof RowType) {
      compareRows(path, (RowType) before, (RowType) after);
    } else if (sameKind && before.isAnyOf(LogicalTypeRoot.ARRAY, LogicalTypeRoot.MAP)) {
      for (int i = 0; i < before.getChildren().size(); i++) {
        compare(path, before.getChildren().get(i), after.getChildren().get(i));
      }
    } else if (!isSameOrLonger(before, after) && !(byValue && isWider(before, after))) {
      fault(
          "changes %s from %s to %s, which format '%s' would not read as the same values",
          path, before.copy(true).asSummaryString(), after.copy(true).asSummaryString(), format);
    }
  }

  /** Whether each value keeps its bytes in every format, and its text in a routing key. */
  static boolean isSameOrLonger(LogicalType before, LogicalType after) {
    boolean varying =
        (after.is(LogicalTypeRoot.VARCHAR)
                && before.isAnyOf(LogicalTypeRoot.CHAR, LogicalTypeRoot.VARCHAR))
            || (after.is(LogicalTypeRoot.VARBINARY) && before.is(LogicalTypeRoot.VARBINARY));
    return varying
        ? getLength(before) <= getLength(after)
        : before.copy(true).equals(after.copy(true));
  }

  private static boolean isWider(LogicalType before, LogicalType after) {
    boolean integer = before.is(INTEGER_NUMERIC);
    if (after.is(INTEGER_NUMERIC)) {
      return integer && getPrecision(before) <= getPrecision(after);
    }
    switch (after.getTypeRoot()) {
      case DECIMAL:
        return (integer || before.is(LogicalTypeRoot.DECIMAL))
            && getScale(before) <= getScale(after)
            && getPrecision(before) - getScale(before) <= getPrecision(after) - getScale(after);
      case DOUBLE:
        return before.is(LogicalTypeRoot.FLOAT) || (integer && !before.is(LogicalTypeRoot.BIGINT));
      case TIMESTAMP_WITHOUT_TIME_ZONE:
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE:
        return before.is(after.getTypeRoot()) && getPrecision(before) <= getPrecision(after);
      default:
        return false;
    }
  }

  private static List<String> missing(RowType these, RowType from) {
    return these.getFieldNames().stream()
        .filter(name -> from.getFieldIndex(name) < 0)
        .collect(Collectors.toList());
  }

  private static String child(String path, String name) {
    return (path.isEmpty() ? "" : path + ".") + TableInternals.escapeIdentifier(name);
  }

  @SuppressWarnings("AnnotateFormatMethod") // Error Prone's annotations are no dependency of ours.
  private void fault(String text, Object... arguments) {
    faults.add(String.format(text, arguments));
  }
}
