package dev.flinkpravega.sql.codec;

import dev.flinkpravega.arrow.ArrowEvent;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.sql.schema.RowRules;
import dev.flinkpravega.sql.schema.TableShape;
import java.io.IOException;
import java.util.Arrays;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.Collector;

/**
 * Skips decoding the NOT NULL columns that a query does not read. An Arrow event stores each
 * column's number of NULLs, so only an event that may break a rule is checked row by row.
 */
final class WithoutNulls implements EventDecoder<RowData> {
  private static final long serialVersionUID = 1L;

  private final String[] columns;
  private final int limit;
  private final EventDecoder<RowData> trusting;
  private final EventDecoder<RowData> checking;

  WithoutNulls(TableShape shape, EventDecoder<RowData> trusting, EventDecoder<RowData> checking) {
    columns =
        RowRules.columnsWithRules(shape)
            .map(shape.rowType().getFieldNames()::get)
            .toArray(String[]::new);
    limit = shape.maxEventBytes();
    this.trusting = trusting;
    this.checking = checking;
  }

  /** Whether the table has required values, and the NULL counts are enough to check them all. */
  static boolean suits(TableShape shape) {
    return shape.packsRows()
        && shape.kind() == TableShape.Kind.APPEND
        && RowRules.columnsWithRules(shape).findAny().isPresent()
        && !RowRules.reachInside(shape);
  }

  @Override
  public void open(DeserializationSchema.InitializationContext context) throws Exception {
    trusting.open(context);
    checking.open(context);
  }

  @Override
  public void decode(Event event, Collector<RowData> out) throws Exception {
    (hasAllValues(event.payload()) ? trusting : checking).decode(event, out);
  }

  private boolean hasAllValues(byte[] payload) throws IOException {
    if (!ArrowEvent.isArrow(payload)) {
      return false;
    }
    ArrowEvent event = ArrowEvent.parse(payload, limit);
    return Arrays.stream(columns)
        .mapToInt(event.schema()::indexOf)
        .allMatch(column -> column >= 0 && event.nulls(column) == 0);
  }

  @Override
  public TypeInformation<RowData> getProducedType() {
    return checking.getProducedType();
  }
}
