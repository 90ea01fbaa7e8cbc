package dev.flinkpravega.arrow;

import java.io.Serializable;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** The schema and compression with which rows are packed into Arrow events. Immutable. */
@Internal
public final class Packing implements Serializable {
  private static final long serialVersionUID = 1L;

  /** A struct of the columns. */
  public final Field schema;

  public final Compression compression;

  public Packing(Field schema, Compression compression) {
    this.schema = schema;
    this.compression = compression;
  }

  /** Whether the bytes are a row for {@link ColumnBuilder}, rather than JSON or an Arrow stream. */
  public static boolean isRow(byte[] bytes, int at) {
    return bytes[at] == 1;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Packing
        && compression == ((Packing) other).compression
        && schema.equals(((Packing) other).schema);
  }

  @Override
  public int hashCode() {
    return schema.hashCode();
  }
}
