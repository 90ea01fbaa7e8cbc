package dev.flinkpravega.sql.arrow;

import dev.flinkpravega.arrow.Column;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.write.Packer;
import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.sql.schema.RowValues;
import dev.flinkpravega.sql.schema.TableShape;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Writes a row as a JSON event, if that reads back as the same row. */
final class JsonEvents implements Packer.SingleEvents, Serializable {
  private static final long serialVersionUID = 1L;

  /**
   * Fewer rows than this are written as JSON. An Arrow event has about 170 bytes of overhead for
   * each column, while JSON has a tenth of that for each column in each row.
   */
  private static final int LEAST_ROWS_PACKED = 12;

  /**
   * With this many bytes for each field, compression outweighs Arrow's overhead even for few rows.
   */
  private static final int LEAST_BYTES_PACKED_PER_FIELD = 1024;

  private final RowType row;
  private final JsonForm form;
  private final SerializationSchema<RowData> encoder;
  private final DeserializationSchema<RowData> decoder;

  JsonEvents(RowType row, TableShape shape, Map<String, String> options) {
    this.row = row;
    form = new JsonForm(row);
    encoder = form.encoder(shape, options);
    decoder = form.decoder(shape, options);
  }

  JsonEvents open() {
    try {
      encoder.open(FlinkInternals.plainEncodingContext());
      decoder.open(FlinkInternals.plainContext());
    } catch (Exception e) {
      throw new UnrecoverableException("Could not open format 'json': " + e.getMessage(), e);
    }
    return this;
  }

  @Override
  public @Nullable List<byte[]> of(Column rows, int bytes) {
    if (rows.length >= LEAST_ROWS_PACKED
        || bytes >= LEAST_BYTES_PACKED_PER_FIELD * rows.field.count()) {
      return null;
    }
    IntFunction<@Nullable Object> values;
    try {
      values = ValueReader.getter(ValueReader.read(rows, row, ""), row);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    List<byte[]> events = new ArrayList<>();
    for (int number = 0; number < rows.length; number++) {
      RowData one = (RowData) Objects.requireNonNull(values.apply(number));
      byte[] event = eventOf(one);
      if (event == null || !readsAs(event, one)) {
        return null;
      }
      events.add(event);
    }
    return events;
  }

  /** Returns the row as a JSON event, or null if JSON cannot hold it. */
  byte @Nullable [] eventOf(RowData values) {
    try {
      return form.fits(values) ? encoder.serialize(values) : null;
    } catch (RuntimeException refusal) {
      return null;
    }
  }

  /**
   * Whether the event decodes to the written row. JSON loses NaN and a TIME's fraction, for
   * example.
   */
  boolean readsAs(byte[] event, RowData written) {
    RowData read = read(event);
    return read != null
        && IntStream.range(0, row.getFieldCount())
            .allMatch(
                i ->
                    Objects.equals(
                        RowValues.comparable(written, i, row.getTypeAt(i)),
                        RowValues.comparable(read, i, row.getTypeAt(i))));
  }

  private @Nullable RowData read(byte[] event) {
    try {
      return decoder.deserialize(event);
    } catch (IOException | RuntimeException refusal) {
      return null;
    }
  }
}
