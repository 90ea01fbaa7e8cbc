package dev.flinkpravega.sql.capture;

import dev.flinkpravega.sql.json.JsonPart;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Reads the values of a field that a capture tool encodes differently from ordinary JSON. */
interface Spelling {
  Spelling ORDINARY = (value, column) -> null;

  /** Returns an atomic column's value, or null if it should be read as ordinary JSON. */
  @Nullable Object read(JsonPart value, ColumnReader column) throws IOException;

  /** The spelling of one of a row's fields. */
  default Spelling field(String name) throws IOException {
    return this;
  }

  /** The spelling of an array's items, or of a map's values. */
  default Spelling items() {
    return this;
  }
}
