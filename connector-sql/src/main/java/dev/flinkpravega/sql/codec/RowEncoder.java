package dev.flinkpravega.sql.codec;

import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.source.Outages;
import dev.flinkpravega.sql.schema.RowRules;
import dev.flinkpravega.sql.schema.TableShape;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.serialization.DeserializationSchema.InitializationContext;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Encodes a row as an event. In an upsert table it appends the marks of any merge rule, and the
 * delete field.
 */
@Internal
public final class RowEncoder implements SerializationSchema<RowData> {
  private static final long serialVersionUID = 1L;
  private static final RowData DELETED = GenericRowData.of(true);
  private static final RowData PRESENT = GenericRowData.of(false);

  private final SerializationSchema<RowData> format;
  private final String formatName;
  private final boolean upsert;
  private final RowRules rules;
  private final int[] columns;

  /** Null if a deletion holds the whole row. */
  private final @Nullable Deletions deletions;

  /** Null without a merge rule. */
  private final @Nullable Parts parts;

  public RowEncoder(
      SerializationSchema<RowData> format,
      TableShape shape,
      boolean keyOnlyDeletions,
      @Nullable Parts parts) {
    this.parts = parts;
    deletions = keyOnlyDeletions ? new Deletions(shape) : null;
    this.format = format;
    formatName = shape.formatName();
    upsert = shape.kind() == TableShape.Kind.UPSERT;
    rules = new RowRules(shape);
    columns = IntStream.range(0, shape.rowType().getFieldCount()).toArray();
  }

  @Override
  public void open(InitializationContext context) throws Exception {
    format.open(context);
  }

  @Override
  public byte[] serialize(RowData given) {
    RowData row = parts == null ? given : parts.valuesOf(given);
    String missing = rules.violation(row);
    if (missing != null) {
      throw new UnrecoverableException(
          "The table could not read this row back. "
              + missing
              + ", and the row has NULL there. Leave such rows out, or give them a value with"
              + " COALESCE.");
    }
    // Metadata may follow the columns.
    RowData fields =
        row.getArity() == columns.length ? row : ProjectedRowData.from(columns).replaceRow(row);
    boolean deletes = deletes(row);
    RowData marks = parts != null ? parts.marksOf(row, deletes) : deletes ? DELETED : PRESENT;
    return deletions != null && deletes
        ? deletions.encode(fields, reduced -> eventOf(reduced, marks))
        : eventOf(fields, marks);
  }

  private byte[] eventOf(RowData fields, RowData marks) {
    byte[] event = encode(upsert ? new JoinedRowData(fields, marks) : fields);
    if (event == null) {
      throw new UnrecoverableException(
          "Format '"
              + formatName
              + "' has no bytes for NULL, and a Pravega event cannot be NULL. Leave such rows out with WHERE ... IS NOT NULL, or give them a value with COALESCE.");
    }
    return event;
  }

  private byte @Nullable [] encode(RowData fields) {
    try {
      return format.serialize(fields);
    } catch (RuntimeException e) {
      if (Outages.caused(e)) {
        throw e;
      }
      // The failure is unrecoverable, because a restart would fail on the same row.
      throw new UnrecoverableException(
          "Format '" + formatName + "' cannot write a row. " + e.getMessage(), e);
    }
  }

  /**
   * Whether the row is written as a deletion. That includes UPDATE_BEFORE, because no further
   * change of its key may follow.
   */
  static boolean deletes(RowData row) {
    RowKind kind = row.getRowKind();
    return kind == RowKind.DELETE || kind == RowKind.UPDATE_BEFORE;
  }
}
