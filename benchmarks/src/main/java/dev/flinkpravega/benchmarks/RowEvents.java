package dev.flinkpravega.benchmarks;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;

/** Decodes events of one row without NULLs, with Jackson and with Avro's library. */
final class RowEvents {
  private static final JsonFactory JSON = new JsonFactory();

  private final List<Column> columns;
  private final Map<String, Integer> positions = new HashMap<>();

  RowEvents(List<Column> columns) {
    this.columns = columns;
    columns.forEach(column -> positions.put(column.name, positions.size()));
  }

  RowData json(byte[] event) throws IOException {
    GenericRowData row = new GenericRowData(columns.size());
    try (JsonParser in = JSON.createParser(event)) {
      in.nextToken();
      for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
        int at = Objects.requireNonNull(positions.get(name), name);
        in.nextToken();
        row.setField(at, columns.get(at).parse(in.getText()));
      }
      if (in.nextToken() != null) {
        throw new IOException("An event goes on after its row.");
      }
    }
    return row;
  }

  RowData avro(byte[] event) throws IOException {
    GenericRowData row = new GenericRowData(columns.size());
    BinaryDecoder in = DecoderFactory.get().binaryDecoder(event, null);
    for (int i = 0; i < columns.size(); i++) {
      // Each field is a union of null and its type.
      if (in.readIndex() != 1) {
        throw new IOException("An event has no " + columns.get(i).name + ".");
      }
      row.setField(i, avroValue(in, columns.get(i).type));
    }
    if (!in.isEnd()) {
      throw new IOException("An event goes on after its row.");
    }
    return row;
  }

  private static Object avroValue(BinaryDecoder in, Column.Type type) throws IOException {
    switch (type) {
      case BIGINT:
        return in.readLong();
      case INT:
      case DATE:
        return in.readInt();
      case DOUBLE:
        return in.readDouble();
      case MONEY:
        return Column.money(new BigDecimal(new BigInteger(avroBytes(in)), Column.MONEY_SCALE));
      case STRING:
        return StringData.fromBytes(avroBytes(in));
      default:
        return avroBytes(in);
    }
  }

  private static byte[] avroBytes(BinaryDecoder in) throws IOException {
    byte[] bytes = new byte[in.readInt()];
    in.readFixed(bytes);
    return bytes;
  }
}
