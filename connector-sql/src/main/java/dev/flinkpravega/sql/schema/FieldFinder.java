package dev.flinkpravega.sql.schema;

import java.io.IOException;
import java.io.Serializable;
import java.util.Optional;
import org.apache.flink.annotation.Internal;

/** Finds the fields of an event for which a table has no column. */
@Internal
public interface FieldFinder extends Serializable {
  /**
   * Returns the path of the first such field, such as {@code address.city}.
   *
   * @throws IOException if the event is not in the table's format
   */
  Optional<String> undeclaredIn(byte[] event) throws IOException;
}
