package dev.flinkpravega.sql;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.functions.util.ListCollector;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/** Makes a query's rows of an event. {@link TableDecoding} works out how. */
final class RowDecoder implements EventDecoder<RowData> {
  private static final long serialVersionUID = 1L;

  /** Gives one column of the query's row. */
  interface Column extends Serializable {
    @Nullable Object of(RowData decoded, Event event);
  }

  /** Tells what a decoded row does to the table. */
  interface Change extends Serializable {
    RowKind of(RowData decoded);
  }

  private final DeserializationSchema<RowData> format;
  private final Column @Nullable [] columns;
  private final Change change;
  private final @Nullable RowDecoder fallback;
  private final TypeInformation<RowData> type;

  private RowDecoder(
      DeserializationSchema<RowData> format,
      Column @Nullable [] columns,
      Change change,
      @Nullable RowDecoder fallback,
      TypeInformation<RowData> type) {
    this.format = format;
    this.columns = columns;
    this.change = change;
    this.fallback = fallback;
    this.type = type;
  }

  /** For a format that gives exactly the query's rows; they are passed on without a copy. */
  static RowDecoder direct(DeserializationSchema<RowData> format, TypeInformation<RowData> type) {
    return new RowDecoder(format, null, RowData::getRowKind, null, type);
  }

  static RowDecoder rearranging(
      DeserializationSchema<RowData> format,
      List<Column> columns,
      Change change,
      TypeInformation<RowData> type) {
    return new RowDecoder(format, columns.toArray(new Column[0]), change, null, type);
  }

  /** A decoder that gives the other one the events that this one's format refuses. */
  RowDecoder orElse(RowDecoder other) {
    return new RowDecoder(format, columns, change, other, type);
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
    if (columns == null) {
      format.deserialize(event.payload(), out);
      return;
    }
    List<RowData> decoded = new ArrayList<>(2);
    try {
      format.deserialize(event.payload(), new ListCollector<>(decoded));
    } catch (IOException | RuntimeException refusal) {
      // A format that asks a server has said nothing about the event when that fails.
      if (fallback == null || refusal instanceof PravegaException) {
        throw refusal;
      }
      fallback.decode(event, out);
      return;
    }
    for (RowData row : decoded) {
      GenericRowData result = new GenericRowData(change.of(row), columns.length);
      for (int i = 0; i < columns.length; i++) {
        result.setField(i, columns[i].of(row, event));
      }
      out.collect(result);
    }
  }

  @Override
  public TypeInformation<RowData> getProducedType() {
    return type;
  }
}
