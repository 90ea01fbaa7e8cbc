package dev.flinkpravega.sql.codec;

import dev.flinkpravega.flink.table.AvroInput;
import dev.flinkpravega.sql.options.OptionReader;
import dev.flinkpravega.sql.schema.RecordsReader;
import java.io.IOException;
import java.util.Objects;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.serialization.DeserializationSchema.InitializationContext;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/**
 * Refuses an event that a format based on Flink's Avro decoder has not read to its end. The decoder
 * would prepend the leftover bytes to the next event.
 */
final class WholeAvroEvent extends RecordsReader {
  private static final long serialVersionUID = 1L;

  private transient @Nullable AvroInput input;

  WholeAvroEvent(DeserializationSchema<RowData> format, String name) {
    super(format);
    try {
      AvroInput unused = AvroInput.of(format);
    } catch (ReflectiveOperationException e) {
      throw OptionReader.refusal(
          "Cannot read format '%s' safely. Flink's Avro decoder prepends an event's unread bytes"
              + " to the next event, and the connector cannot check for such bytes in this format"
              + " (%s). Read the events with format 'raw', and decode them in a function.",
          name, e);
    }
  }

  @Override
  public void open(InitializationContext context) throws Exception {
    super.open(context);
    input = AvroInput.of(format);
  }

  @Override
  public void deserialize(byte[] event, Collector<RowData> out) throws IOException {
    format.deserialize(event, out);
    if (Objects.requireNonNull(input).hasUnreadBytes(event)) {
      throw new IOException("The event has more bytes after the end of its Avro record.");
    }
  }
}
