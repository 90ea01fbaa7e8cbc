package dev.flinkpravega.sql.codec;

import dev.flinkpravega.sql.schema.RecordsReader;
import java.io.EOFException;
import java.io.IOException;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/**
 * Passes an event to Flink's Avro format only if it is exactly one record. That format reads
 * leftover bytes as the start of the next event, and allocates as much memory as a length field
 * claims.
 */
final class OneAvroRecord extends RecordsReader {
  private static final long serialVersionUID = 1L;
  private static final LogicalType COUNT = new IntType();

  private final RowType row;
  private transient @Nullable Step record;

  /**
   * Skips one value. It is not serializable, because a lambda's serial form would name Avro's class
   * as it was before relocation.
   */
  private interface Step {
    void pass(BinaryDecoder in) throws IOException;
  }

  OneAvroRecord(DeserializationSchema<RowData> format, RowType row) {
    super(format);
    this.row = row;
  }

  @Override
  public void deserialize(byte[] event, Collector<RowData> out) throws IOException {
    if (record == null) {
      record = nullable(row);
    }
    BinaryDecoder in = DecoderFactory.get().binaryDecoder(event, null);
    try {
      record.pass(in);
    } catch (EOFException e) {
      throw new IOException("The event ends in the middle of its Avro record.", e);
    }
    if (!in.isEnd()) {
      throw new IOException(
          "The event has more bytes after the end of its Avro record. Plain Avro needs exactly"
              + " the columns and PRIMARY KEY that the event was written with.");
    }
    format.deserialize(event, out);
  }

  private static Step nullable(LogicalType type) {
    Step value = value(type);
    if (!type.isNullable() || type.is(LogicalTypeRoot.NULL)) {
      return value;
    }
    return in -> {
      if (within(in.readIndex(), 0, 1) == 1) {
        value.pass(in);
      }
    };
  }

  private static Step value(LogicalType type) {
    switch (type.getTypeRoot()) {
      case NULL:
        return in -> {};
      case BOOLEAN:
        return in -> within(in.readInt(), -1, 0); // The bytes 1 and 0, in zigzag coding.
      case TINYINT:
        return in -> within(in.readInt(), Byte.MIN_VALUE, Byte.MAX_VALUE);
      case SMALLINT:
        return in -> within(in.readInt(), Short.MIN_VALUE, Short.MAX_VALUE);
      case INTEGER:
      case DATE:
      case TIME_WITHOUT_TIME_ZONE:
        return in -> within(in.readLong(), Integer.MIN_VALUE, Integer.MAX_VALUE);
      case FLOAT:
        return BinaryDecoder::readFloat;
      case DOUBLE:
        return BinaryDecoder::readDouble;
      case CHAR:
      case VARCHAR:
      case BINARY:
      case VARBINARY:
      case DECIMAL:
        return OneAvroRecord::bytes;
      case ARRAY:
        return blocks(nullable(type.getChildren().get(0)));
      case MAP:
      case MULTISET:
        Step entry = nullable(type.is(LogicalTypeRoot.MAP) ? type.getChildren().get(1) : COUNT);
        return blocks(
            in -> {
              bytes(in);
              entry.pass(in);
            });
      case ROW:
        Step[] fields =
            type.getChildren().stream().map(OneAvroRecord::nullable).toArray(Step[]::new);
        return in -> {
          for (Step field : fields) {
            field.pass(in);
          }
        };
      default:
        return BinaryDecoder::readLong;
    }
  }

  /**
   * Skips the blocks of an Avro array or map. A negative item count is followed by the block's
   * size.
   */
  private static Step blocks(Step item) {
    return in -> {
      for (long count = in.readLong(); count != 0; count = in.readLong()) {
        if (count < 0) {
          in.readLong();
        }
        for (int left = length(Math.abs(count), in); left > 0; left--) {
          item.pass(in);
        }
      }
    };
  }

  private static void bytes(BinaryDecoder in) throws IOException {
    in.skipFixed(length(in.readLong(), in));
  }

  private static int length(long length, BinaryDecoder in) throws IOException {
    return within(length, 0, in.inputStream().available());
  }

  private static int within(long value, int least, int most) throws IOException {
    if (value < least || value > most) {
      throw new IOException(
          String.format(
              "The event is no Avro record of the table's columns: it has the number %d where"
                  + " they allow only %d to %d.",
              value, least, most));
    }
    return (int) value;
  }
}
