package dev.flinkpravega.sql.index;

import dev.flinkpravega.sql.arrow.EventStatistics;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.WatermarkSpec;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.jspecify.annotations.Nullable;

/**
 * Creates a row that holds only an event's greatest event time, as input for the watermark
 * expression.
 */
@Internal
public final class LatestTime implements FilteringDecoder.Latest<RowData> {
  private static final long serialVersionUID = 1L;

  private final String column;
  private final LogicalType type;
  private final long millisPerUnit;
  private final int field;
  private final int width;

  private LatestTime(TableIndex table, int field, int width) {
    column = table.nameOf(table.timeColumn);
    type = table.typeOf(table.timeColumn);
    millisPerUnit = table.millisPerUnit;
    this.field = field;
    this.width = width;
  }

  /**
   * Returns empty unless the watermark is the event time, or that time minus an interval. Any other
   * expression may depend on other columns, or be greatest for another row.
   *
   * @param fields as for {@link Filters}
   * @param width the number of fields in the scan's rows, including metadata
   */
  public static Optional<LatestTime> of(TableIndex table, List<Integer> fields, int width) {
    int field = table.timeColumn < 0 ? -1 : fields.indexOf(table.timeColumn);
    return table
        .decoding
        .shape()
        .watermark()
        .filter(spec -> field >= 0 && followsTheTime(spec))
        .map(spec -> new LatestTime(table, field, width));
  }

  private static boolean followsTheTime(WatermarkSpec spec) {
    String time = "`?" + Pattern.quote(spec.getRowtimeAttribute()) + "`?";
    return spec.getWatermarkExpression()
        .asSummaryString()
        .matches(
            "(?i)\\(?"
                + time
                + "(\\s*-\\s*INTERVAL\\s+'[^']*'\\s+\\w+(\\(\\d\\))?( TO \\w+(\\(\\d\\))?)?)?\\)?|minus\\("
                + time
                + ", \\d+\\)");
  }

  @Override
  public Optional<RowData> of(EventStatistics event) {
    return event
        .column(column, type)
        .filter(times -> times.nulls == 0 && isTime(times.least) && isTime(times.greatest))
        .map(
            times -> {
              GenericRowData row = new GenericRowData(width);
              row.setField(field, times.greatest);
              return row;
            });
  }

  /**
   * Whether the value gives a valid time. A number outside a timestamp's range gives NULL, which is
   * a decode error.
   */
  private boolean isTime(@Nullable Object value) {
    if (value == null || type.is(LogicalTypeFamily.TIMESTAMP)) {
      return value != null;
    }
    double millis = Values.numberOf(value) * (double) millisPerUnit;
    return millis >= (double) Period.FIRST_USUAL && millis <= (double) Period.LAST_USUAL;
  }
}
