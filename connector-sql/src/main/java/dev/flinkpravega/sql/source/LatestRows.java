package dev.flinkpravega.sql.source;

import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.sql.codec.TableDecoding;
import dev.flinkpravega.sql.keyed.Fold;
import dev.flinkpravega.sql.schema.RowKey;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple5;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;

/**
 * Reads a table of changes in batch mode, where Flink accepts only insertions. It keeps each key's
 * last change, unless that removes the row.
 *
 * <p>Flink's batch shuffle does not keep order, so each change carries its position. The tuple is
 * (key, segment, offset, index within the event, row); segment ids grow as a stream scales.
 */
final class LatestRows implements EventDecoder<Tuple5<String, Long, Long, Integer, RowData>> {
  private static final long serialVersionUID = 1L;

  /** Gives the primary key's columns, followed by the query's. */
  private final EventDecoder<RowData> decoder;

  private final RowKey key;
  private final RowData.FieldGetter[] queried;
  private final TypeInformation<RowData> type;

  LatestRows(
      TableDecoding decoding,
      DynamicTableSource.Context context,
      List<Integer> columns,
      List<String> metadataKeys) {
    List<Integer> keyed = new ArrayList<>(decoding.shape().primaryKey());
    int keySize = keyed.size();
    keyed.addAll(columns);
    RowType keyedType = (RowType) decoding.rowType(keyed, metadataKeys).getLogicalType();
    decoder = decoding.decoder(keyed, metadataKeys);
    key = new RowKey(keyedType, IntStream.range(0, keySize).boxed().collect(Collectors.toList()));
    queried =
        IntStream.range(keySize, keyedType.getFieldCount())
            .mapToObj(i -> RowData.createFieldGetter(keyedType.getTypeAt(i).copy(true), i))
            .toArray(RowData.FieldGetter[]::new);
    type = context.createTypeInformation(decoding.rowType(columns, metadataKeys));
  }

  /** Reduces this decoder's output to the table's rows. */
  DataStream<RowData> of(DataStream<Tuple5<String, Long, Long, Integer, RowData>> changes) {
    return changes
        .keyBy(change -> change.f0, Types.STRING)
        .reduce(LatestRows::later)
        .name("LatestChangePerKey")
        .flatMap((change, out) -> emitUnlessRemoved(change.f4, out), type);
  }

  @Override
  public void open(DeserializationSchema.InitializationContext context) throws Exception {
    decoder.open(context);
  }

  @Override
  public void decode(Event event, Collector<Tuple5<String, Long, Long, Integer, RowData>> out)
      throws Exception {
    List<RowData> changes = new ArrayList<>(2);
    decoder.decode(event, FlinkInternals.collectingInto(changes));
    for (int index = 0; index < changes.size(); index++) {
      RowData change = changes.get(index);
      GenericRowData row = new GenericRowData(change.getRowKind(), queried.length);
      for (int i = 0; i < queried.length; i++) {
        row.setField(i, queried[i].getFieldOrNull(change));
      }
      out.collect(Tuple5.of(key.keyOf(change), event.segment(), event.offset(), index, row));
    }
  }

  @Override
  public TypeInformation<Tuple5<String, Long, Long, Integer, RowData>> getProducedType() {
    return Types.TUPLE(Types.STRING, Types.LONG, Types.LONG, Types.INT, type);
  }

  private static Tuple5<String, Long, Long, Integer, RowData> later(
      Tuple5<String, Long, Long, Integer, RowData> a,
      Tuple5<String, Long, Long, Integer, RowData> b) {
    int order = a.f1.compareTo(b.f1);
    order = order != 0 ? order : a.f2.compareTo(b.f2);
    order = order != 0 ? order : a.f3.compareTo(b.f3);
    return order > 0 ? a : b;
  }

  private static void emitUnlessRemoved(RowData row, Collector<RowData> out) {
    if (Fold.leavesRow(row)) {
      row.setRowKind(RowKind.INSERT);
      out.collect(row);
    }
  }
}
