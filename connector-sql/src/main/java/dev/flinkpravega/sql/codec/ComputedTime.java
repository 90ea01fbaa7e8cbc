package dev.flinkpravega.sql.codec;

import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.flink.table.WatermarkExpression;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.sql.schema.RowRules;
import dev.flinkpravega.sql.schema.TableShape;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.DeserializationSchema.InitializationContext;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.catalog.WatermarkSpec;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/**
 * Refuses an event whose event time is NULL, where the time is a computed or a metadata column. It
 * evaluates the planner's watermark strategy, because a source gets the expression in no other
 * form.
 */
final class ComputedTime implements EventDecoder<RowData> {
  private static final long serialVersionUID = 1L;

  private final EventDecoder<RowData> decoder;
  private final WatermarkStrategy<RowData> watermarks;
  private final String column;
  private final boolean keyOnlyDeletions;
  private transient @Nullable WatermarkExpression expression;

  private ComputedTime(
      EventDecoder<RowData> decoder,
      WatermarkStrategy<RowData> watermarks,
      String column,
      boolean keyOnlyDeletions) {
    this.decoder = decoder;
    this.watermarks = watermarks;
    this.column = column;
    this.keyOnlyDeletions = keyOnlyDeletions;
  }

  /** Returns the decoder itself if the time is a physical column, which {@link RowRules} checks. */
  static EventDecoder<RowData> required(
      EventDecoder<RowData> decoder, TableShape shape, WatermarkStrategy<RowData> watermarks) {
    return shape
        .watermark()
        .filter(spec -> shape.timeColumn() < 0 && isNullOnlyWithTheTime(spec))
        .<EventDecoder<RowData>>map(
            spec ->
                new ComputedTime(
                    decoder, watermarks, spec.getRowtimeAttribute(), shape.changesGoByKey()))
        .orElse(decoder);
  }

  /**
   * Whether the watermark is NULL only if the time is. Other expressions may give NULL on purpose,
   * so that a row does not advance the watermark.
   */
  private static boolean isNullOnlyWithTheTime(WatermarkSpec spec) {
    String time = "`?" + Pattern.quote(spec.getRowtimeAttribute()) + "`?";
    return spec.getWatermarkExpression()
        .asSummaryString()
        .matches(
            "(?is)\\(?" + time + "\\)?(\\s*-\\s*INTERVAL\\s.*)?|minus\\(" + time + ", \\d+\\)");
  }

  @Override
  public void open(InitializationContext context) throws Exception {
    decoder.open(context);
    expression = new WatermarkExpression(watermarks, context.getMetricGroup());
  }

  @Override
  public void decode(Event event, Collector<RowData> out) throws Exception {
    List<RowData> rows = new ArrayList<>(2);
    decoder.decode(event, FlinkInternals.collectingInto(rows));
    for (RowData row : rows) {
      if (row != null
          && !(keyOnlyDeletions && row.getRowKind() == RowKind.DELETE)
          && Objects.requireNonNull(expression).isNull(row)) {
        throw new IOException(
            "Column '" + column + "' is the event time, and the event makes it NULL.");
      }
      out.collect(row);
    }
  }

  @Override
  public TypeInformation<RowData> getProducedType() {
    return decoder.getProducedType();
  }
}
