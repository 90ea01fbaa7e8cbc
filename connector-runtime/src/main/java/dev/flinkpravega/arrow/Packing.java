package dev.flinkpravega.arrow;

import java.io.Serializable;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** How rows become events of columns. Immutable. */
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

  /** Tells a row as {@link ColumnBuilder} takes it from JSON text and from an Arrow stream. */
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
