package dev.flinkpravega.sql.codec;

import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.sql.schema.KnownFormat;
import dev.flinkpravega.sql.schema.RowValues;
import dev.flinkpravega.sql.schema.TableShape;
import java.io.Serializable;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.types.RowKind;

/**
 * Leaves of a deleted row only its key, its sequence value and what its event time is made of.
 * Another column is NULL, or a placeholder where the table or the format takes no NULL.
 */
final class Deletions implements Serializable {
  private static final long serialVersionUID = 1L;

  /** A string literal, a quoted name or a bare one. */
  private static final Pattern WORD =
      Pattern.compile("'[^']*+'|`((?:[^`]++|``)++)`|([\\p{L}\\p{N}_$]+)");

  /** What a deletion holds in a column, from the least to the most. */
  private enum Content {
    NULL,
    PLACEHOLDER,
    VALUE
  }

  private final LogicalType[] types;
  private final RowData.FieldGetter[] getters;
  private final Content[] least;
  private final Content[] contents;

  /** Flink's Avro encoder keeps the bytes of a row that failed, and puts them before the next. */
  private final boolean formatSurvivesFailure;

  Deletions(TableShape shape) {
    List<String> names = shape.rowType().getFieldNames();
    Set<String> timeColumns = timeColumns(shape);
    types = shape.rowType().getChildren().toArray(new LogicalType[0]);
    getters = new RowData.FieldGetter[types.length];
    least = new Content[types.length];
    for (int i = 0; i < types.length; i++) {
      getters[i] = RowData.createFieldGetter(types[i].copy(true), i);
      boolean needed =
          shape.primaryKey().contains(i)
              || i == shape.sequenceColumn()
              || timeColumns.contains(names.get(i));
      least[i] =
          needed ? Content.VALUE : types[i].isNullable() ? Content.NULL : Content.PLACEHOLDER;
    }
    contents = least.clone();
    formatSurvivesFailure =
        !Set.of(KnownFormat.AVRO, KnownFormat.OTHER_AVRO, KnownFormat.UNKNOWN)
            .contains(shape.knownFormat());
  }

  /** The encoder throws an {@link UnrecoverableException} for a row that the format refuses. */
  byte[] encode(RowData row, Function<RowData, byte[]> encoder) {
    try {
      return encoder.apply(reduced(row));
    } catch (UnrecoverableException e) {
      if (!formatSurvivesFailure) {
        throw e;
      }
      learn(row, encoder);
      return encoder.apply(reduced(row));
    }
  }

  /** Only trying shows what a format needs: a registered schema may, for one, hold an enum. */
  private void learn(RowData row, Function<RowData, byte[]> encoder) {
    Arrays.fill(contents, Content.VALUE);
    for (int i = 0; i < contents.length; i++) {
      contents[i] = least[i];
      while (contents[i] != Content.VALUE && !takes(row, encoder)) {
        contents[i] = contents[i] == Content.NULL ? Content.PLACEHOLDER : Content.VALUE;
      }
    }
  }

  private boolean takes(RowData row, Function<RowData, byte[]> encoder) {
    try {
      return encoder.apply(reduced(row)) != null;
    } catch (UnrecoverableException e) {
      return false;
    }
  }

  private RowData reduced(RowData row) {
    GenericRowData deletion = new GenericRowData(RowKind.DELETE, types.length);
    for (int i = 0; i < types.length; i++) {
      if (contents[i] != Content.NULL) {
        Object placeholder = contents[i] == Content.PLACEHOLDER ? RowValues.any(types[i]) : null;
        deletion.setField(i, placeholder != null ? placeholder : getters[i].getFieldOrNull(row));
      }
    }
    return deletion;
  }

  private static Set<String> timeColumns(TableShape shape) {
    Set<String> names = new HashSet<>();
    shape
        .watermark()
        .ifPresent(
            watermark -> {
              names.add(watermark.getRowtimeAttribute());
              addNames(watermark.getWatermarkExpression(), names);
            });
    // A computed column cannot name another.
    for (Column column : shape.allColumns()) {
      if (column instanceof Column.ComputedColumn && names.contains(column.getName())) {
        addNames(((Column.ComputedColumn) column).getExpression(), names);
      }
    }
    return names;
  }

  /** An expression from SQL shows a connector only its text. */
  private static void addNames(ResolvedExpression expression, Set<String> names) {
    Matcher word = WORD.matcher(expression.asSummaryString());
    while (word.find()) {
      if (word.group(1) != null) {
        names.add(word.group(1).replace("``", "`"));
      } else if (word.group(2) != null) {
        names.add(word.group(2));
      }
    }
  }
}
