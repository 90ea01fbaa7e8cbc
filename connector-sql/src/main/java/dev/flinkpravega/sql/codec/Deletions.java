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
 * Reduces a deleted row to its key, its sequence value and the columns that its event time depends
 * on. Every other column is NULL, or a placeholder where the table or the format does not accept
 * NULL.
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

  /**
   * False where a failed row may corrupt the next: Flink's Avro encoder keeps the failed row's
   * bytes and prepends them to the next event.
   */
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

  /**
   * Encodes a deletion. The encoder must throw an {@link UnrecoverableException} for a row that the
   * format refuses.
   */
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

  /**
   * Finds by trial the least that the format accepts in each column. There is no other way to tell:
   * a registered schema may have an enum, for example, which refuses a placeholder.
   */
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
    // One pass is enough, because a computed column cannot refer to another computed column.
    for (Column column : shape.allColumns()) {
      if (column instanceof Column.ComputedColumn && names.contains(column.getName())) {
        addNames(((Column.ComputedColumn) column).getExpression(), names);
      }
    }
    return names;
  }

  /**
   * Adds the names in an expression's text, which is all that a connector can see of a SQL
   * expression.
   */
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
