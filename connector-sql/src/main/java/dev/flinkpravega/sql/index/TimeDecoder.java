package dev.flinkpravega.sql.index;

import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.source.IndexUse;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;

/** Gives the event time of each row of an event. */
final class TimeDecoder implements EventDecoder<Long> {
  private static final long serialVersionUID = 1L;

  private final EventDecoder<RowData> decoder;
  private final RowData.FieldGetter time;
  private final long millisPerUnit;
  private final boolean keyOnlyDeletions;

  /** The decoder's rows must hold only the event-time column. */
  TimeDecoder(
      EventDecoder<RowData> decoder,
      LogicalType type,
      long millisPerUnit,
      boolean keyOnlyDeletions) {
    this.decoder = decoder;
    this.millisPerUnit = millisPerUnit;
    this.keyOnlyDeletions = keyOnlyDeletions;
    time = RowData.createFieldGetter(type.copy(true), 0);
  }

  @Override
  public void open(DeserializationSchema.InitializationContext context) throws Exception {
    decoder.open(context);
  }

  @Override
  public void decode(Event event, Collector<Long> out) throws Exception {
    List<RowData> rows = new ArrayList<>(1);
    decoder.decode(event, FlinkInternals.collectingInto(rows));
    for (RowData row : rows) {
      Object value =
          row == null || (keyOnlyDeletions && row.getRowKind() == RowKind.DELETE)
              ? null
              : time.getFieldOrNull(row);
      out.collect(
          value == null ? IndexUse.Time.NONE : (long) (Values.numberOf(value) * millisPerUnit));
    }
  }

  @Override
  public TypeInformation<Long> getProducedType() {
    return Types.LONG;
  }
}
