package dev.flinkpravega.benchmarks;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;

/** Checks what was written, with code that is not the connector's. Threads may share one. */
interface EventReader {
  /** Takes in the event's bytes as they are. */
  EventReader BYTES = (event, totals) -> totals.addEvent(event);

  void read(ByteBuffer event, Totals totals) throws IOException;

  default void add(ByteBuffer event, Totals totals) {
    try {
      read(event, totals);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Takes in the event's rows, as the format's own library decodes them. */
  static EventReader of(String format, List<Column> columns) {
    RowEvents rows = new RowEvents(columns);
    switch (format) {
      case "json":
        return (event, totals) -> totals.addRow(rows.json(copy(event)), columns);
      case "avro":
        return (event, totals) -> totals.addRow(rows.avro(copy(event)), columns);
      case Rig.ARROW:
        return (event, totals) -> {
          byte[] bytes = copy(event);
          if (bytes[0] == (byte) 0xFF) {
            ArrowEvents.read(bytes, columns, totals);
          } else {
            totals.addRow(rows.json(bytes), columns);
          }
        };
      default:
        throw new IllegalArgumentException("There is no reader for the format " + format + ".");
    }
  }

  private static byte[] copy(ByteBuffer event) {
    byte[] bytes = new byte[event.remaining()];
    event.get(bytes);
    return bytes;
  }
}
