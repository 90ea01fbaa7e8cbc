package dev.flinkpravega.sql.codec;

import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.source.Outages;
import dev.flinkpravega.sql.schema.RowRules;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/** Decodes an event into a query's rows. {@link TableDecoding} configures it. */
final class RowDecoder implements EventDecoder<RowData> {
  private static final long serialVersionUID = 1L;

  /** Gives one column of the query's row. */
  interface Column extends Serializable {
    @Nullable Object of(RowData decoded, Event event);
  }

  /** Sets the row kinds of an event's rows to match the changelog mode declared to the planner. */
  interface Changes extends Serializable {
    void setKinds(List<RowData> decoded);
  }

  private final DeserializationSchema<RowData> format;
  private final Changes changes;
  private final RowRules rules;
  private final Column @Nullable [] columns;
  private final TypeInformation<RowData> type;
  private final boolean direct;
  private final boolean asInsertions;
  private @Nullable RowDecoder fallback;

  /**
   * Creates a decoder.
   *
   * @param changes null to leave the rows' kinds as the format gives them
   * @param columns null if the format gives exactly the query's rows, which then need no copy
   */
  RowDecoder(
      DeserializationSchema<RowData> format,
      @Nullable Changes changes,
      RowRules rules,
      boolean asInsertions,
      @Nullable List<Column> columns,
      TypeInformation<RowData> type) {
    this.format = format;
    this.changes = changes == null ? decoded -> {} : changes;
    this.rules = rules;
    this.columns = columns == null ? null : columns.toArray(new Column[0]);
    this.type = type;
    this.asInsertions = asInsertions;
    direct = !asInsertions && changes == null && columns == null && rules.isEmpty();
  }

  /** Sets a fallback decoder for the events that this decoder's format refuses. */
  RowDecoder orElse(RowDecoder other) {
    fallback = other;
    return this;
  }

  @Override
  public void open(DeserializationSchema.InitializationContext context) throws Exception {
    format.open(context);
    if (fallback != null) {
      fallback.open(context);
    }
  }

  @Override
  public void decode(Event event, Collector<RowData> out) throws IOException {
    if (direct) {
      format.deserialize(event.payload(), out);
      return;
    }
    List<RowData> decoded = new ArrayList<>(2);
    try {
      format.deserialize(event.payload(), FlinkInternals.collectingInto(decoded));
    } catch (IOException | RuntimeException refusal) {
      // An outage, such as a registry that is down, does not mean that the event is bad.
      if (fallback == null || Outages.caused(refusal)) {
        throw refusal;
      }
      fallback.decode(event, out);
      return;
    }
    changes.setKinds(decoded);
    for (int i = 0; i < decoded.size(); i++) {
      RowData row = decoded.get(i);
      if (row != null) {
        RowData result = arranged(rules.admit(row), event);
        if (asInsertions) {
          result.setRowKind(RowKind.INSERT);
        }
        out.collect(result);
      }
    }
  }

  private RowData arranged(RowData row, Event event) {
    if (columns == null) {
      return row;
    }
    GenericRowData result = new GenericRowData(row.getRowKind(), columns.length);
    for (int i = 0; i < columns.length; i++) {
      result.setField(i, columns[i].of(row, event));
    }
    return result;
  }

  @Override
  public TypeInformation<RowData> getProducedType() {
    return type;
  }
}
