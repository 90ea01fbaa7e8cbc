package dev.flinkpravega.sql.arrow;

import dev.flinkpravega.arrow.ArrowEvent;
import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.flink.table.ColumnRows;
import dev.flinkpravega.sql.schema.RecordsReader;
import dev.flinkpravega.sql.schema.TableShape;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.Collector;

/** Decodes an Arrow or JSON event, and unpacks only the columns that are read. */
final class ArrowDecoder extends RecordsReader {
  private static final long serialVersionUID = 1L;

  private final RowType row;
  private final JsonForm json;
  private final boolean plainJson;
  private final int limit;
  private final boolean needsEveryField;
  private final TypeInformation<RowData> type;

  ArrowDecoder(
      RowType row,
      TableShape shape,
      Map<String, String> jsonOptions,
      TypeInformation<RowData> type) {
    super(new JsonForm(row).decoder(shape, jsonOptions));
    this.row = row;
    this.type = type;
    json = new JsonForm(row);
    plainJson = json.isComplete();
    limit = shape.maxEventBytes();
    needsEveryField = Boolean.parseBoolean(jsonOptions.get("fail-on-missing-field"));
  }

  @Override
  public void deserialize(byte[] bytes, Collector<RowData> out) throws IOException {
    if (!ArrowEvent.isArrow(bytes)) {
      readJson(bytes, out);
      return;
    }
    ArrowEvent event = ArrowEvent.parse(bytes, limit);
    List<ColumnRows.Values> columns = new ArrayList<>();
    for (RowType.RowField field : row.getFields()) {
      int index = event.schema().indexOf(field.getName());
      if (index < 0 && needsEveryField) {
        throw new IOException(
            "It has no column '" + field.getName() + "', and 'json.fail-on-missing-field' is set.");
      }
      columns.add(
          index < 0
              ? ValueReader.nulls(event.rows())
              : ValueReader.read(event.column(index), field.getType(), field.getName()));
    }
    ColumnRows rows = new ColumnRows(columns);
    for (int number = 0, count = event.rows(); number < count; number++) {
      out.collect(rows.row(number));
    }
  }

  private void readJson(byte[] bytes, Collector<RowData> out) throws IOException {
    if (plainJson) {
      format.deserialize(bytes, out);
      return;
    }
    List<RowData> rows = new ArrayList<>(1);
    format.deserialize(bytes, FlinkInternals.collectingInto(rows));
    if (!rows.stream().allMatch(one -> one == null || json.fits(one))) {
      throw new IOException(
          "It is JSON, and has a value for a column whose type JSON cannot hold, such as"
              + " a map whose keys are not strings.");
    }
    rows.forEach(out::collect);
  }

  @Override
  public TypeInformation<RowData> getProducedType() {
    return type;
  }
}
