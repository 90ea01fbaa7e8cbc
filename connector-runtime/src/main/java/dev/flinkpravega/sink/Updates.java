package dev.flinkpravega.sink;

import java.io.Serializable;
import org.apache.flink.annotation.Internal;

/** Recognises an update that comes as two rows, of which only the second needs to be written. */
@Internal
public interface Updates<T> extends Serializable {
  /** Whether the row deletes its key, and a new row of that key is likely to follow at once. */
  boolean mayBeginUpdate(T row);

  /** Whether both rows have the same key in the same stream. */
  boolean replaces(T row, T earlier);

  /** Copies a row, because Flink may reuse the object once the writer has returned. */
  T copy(T row);
}
