package dev.flinkpravega.sql.catalog.system;

import java.io.Serializable;
import java.time.Instant;
import java.util.function.Consumer;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.DataType;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a system table that no stream stores. One task fetches them from Pravega when the
 * query runs.
 */
interface SystemRows extends Serializable {
  DataType columns();

  /**
   * Emits all rows, and blocks until it has done so.
   *
   * @param wanted the tables to list; the query drops the rows about all others
   * @param loader the job's class loader, which can load its formats
   */
  void list(NameFilter wanted, ClassLoader loader, Consumer<RowData> out)
      throws InterruptedException;

  /** Builds a row from strings, numbers and instants. */
  static RowData row(@Nullable Object... values) {
    GenericRowData row = new GenericRowData(values.length);
    for (int field = 0; field < values.length; field++) {
      Object value = values[field];
      if (value instanceof String) {
        value = StringData.fromString((String) value);
      } else if (value instanceof Instant) {
        value = TimestampData.fromInstant((Instant) value);
      }
      row.setField(field, value);
    }
    return row;
  }
}
