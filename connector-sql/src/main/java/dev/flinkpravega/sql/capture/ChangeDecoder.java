package dev.flinkpravega.sql.capture;

import dev.flinkpravega.sql.json.JsonPart;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;

/** Decodes each record of an event into changelog rows, using the capture tool's envelope. */
final class ChangeDecoder implements DeserializationSchema<RowData> {
  private static final long serialVersionUID = 1L;

  private final Envelope envelope;
  private final ColumnReader[] readers;
  private final boolean[] neededBefore;
  private final ArrayList<List<String>> metadataPaths;
  private final boolean lenient;
  private final TypeInformation<RowData> type;

  /**
   * Creates a decoder.
   *
   * @param readers the readers of the columns, followed by those of the metadata
   * @param neededBefore for each column, whether its value before a change matters
   * @param lenient whether a bad record is skipped
   */
  ChangeDecoder(
      Envelope envelope,
      List<ColumnReader> readers,
      boolean[] neededBefore,
      List<List<String>> metadataPaths,
      boolean lenient,
      TypeInformation<RowData> type) {
    this.envelope = envelope;
    this.readers = readers.toArray(new ColumnReader[0]);
    this.neededBefore = neededBefore;
    this.metadataPaths = new ArrayList<>(metadataPaths);
    this.lenient = lenient;
    this.type = type;
  }

  @Override
  public void deserialize(byte[] event, Collector<RowData> out) throws IOException {
    List<RowData> rows = new ArrayList<>(2);
    for (JsonPart record : JsonPart.records(event, lenient)) {
      int earlier = rows.size();
      try {
        envelope.read(
            record, (kind, image, spelling) -> rows.add(row(kind, image, spelling, record)));
      } catch (IOException e) {
        if (!lenient || e instanceof UnclearChangeException) {
          throw e;
        }
        rows.subList(earlier, rows.size()).clear();
      }
    }
    rows.forEach(out::collect);
  }

  private RowData row(RowKind kind, Envelope.Image image, Spelling spelling, JsonPart record)
      throws IOException {
    GenericRowData row = new GenericRowData(kind, readers.length);
    boolean before = kind == RowKind.UPDATE_BEFORE || kind == RowKind.DELETE;
    for (int i = 0; i < neededBefore.length; i++) {
      ColumnReader column = readers[i];
      try {
        row.setField(i, column.read(image.valueOf(column), spelling.field(column.name)));
      } catch (IOException e) {
        // Debezium fills the non-key columns of a "before" row with defaults. One that does not fit
        // its column must not fail the change, unless the value is needed.
        if (!before || neededBefore[i]) {
          throw e;
        }
      }
    }
    for (int i = neededBefore.length; i < readers.length; i++) {
      JsonPart value = envelope.metadata(record, metadataPaths.get(i - neededBefore.length));
      boolean time = readers[i].type.is(LogicalTypeFamily.TIMESTAMP);
      row.setField(i, readers[i].read(value, time ? envelope.metadataTimes() : Spelling.ORDINARY));
    }
    return row;
  }

  @Override
  public RowData deserialize(byte[] event) {
    throw new UnsupportedOperationException("An event may hold any number of changes.");
  }

  @Override
  public boolean isEndOfStream(RowData row) {
    return false;
  }

  @Override
  public TypeInformation<RowData> getProducedType() {
    return type;
  }
}
