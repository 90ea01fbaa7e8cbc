package dev.flinkpravega.sql.keyed;

import com.google.common.primitives.Ints;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.flink.table.RowBytes;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.source.Outages;
import dev.flinkpravega.sql.codec.TableDecoding;
import dev.flinkpravega.sql.schema.MergeRule;
import dev.flinkpravega.sql.schema.RowKey;
import dev.flinkpravega.sql.schema.TableShape;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * The layout of the changes of a table with a merge rule, for one reader. A change begins with the
 * columns and the metadata that the reader asks for. Then come the other columns that {@link Fold}
 * needs, and last the event's two marks: whether it is a whole row, and which columns it writes.
 */
@Internal
public final class MergedChanges implements Serializable {
  private static final long serialVersionUID = 1L;

  public final RowType type;
  public final EventDecoder<RowData> decoder;
  public final RowKey key;
  public final Fold fold;

  /** The physical column in each field before the marks; -1 for metadata. */
  private final int[] fields;

  private transient @Nullable RowBytes bytes;

  public MergedChanges(TableDecoding table, List<Integer> columns, List<String> metadataKeys) {
    this(table, columns, metadataKeys, neededBy(table.shape()));
  }

  private MergedChanges(
      TableDecoding table, List<Integer> columns, List<String> metadataKeys, List<Integer> needed) {
    TableShape shape = table.shape();
    List<Integer> further = new ArrayList<>(needed);
    further.removeAll(columns);
    List<Integer> layout = new ArrayList<>(columns);
    metadataKeys.forEach(metadata -> layout.add(-1));
    layout.addAll(further);
    fields = Ints.toArray(layout);
    further.addAll(shape.markFields());
    type = (RowType) table.rowType(columns, metadataKeys, further).getLogicalType();
    decoder = table.changeDecoder(columns, metadataKeys, further);
    key = keyOf(shape.primaryKey());
    fold = new Fold(shape, layout, type, key);
  }

  /** As the constructor, but the changes also have all other columns. */
  public static MergedChanges withAllColumns(
      TableDecoding table, List<Integer> columns, List<String> metadataKeys) {
    return new MergedChanges(table, columns, metadataKeys, allColumns(table.shape()));
  }

  /**
   * Returns a layout that begins with all the table's columns in order, so that its changes can be
   * written back.
   */
  public static MergedChanges ofTable(TableDecoding table, List<String> metadataKeys) {
    return withAllColumns(table, allColumns(table.shape()), metadataKeys);
  }

  /** Returns a layout with only the fields that {@link Fold#replaces} needs. */
  public static MergedChanges ofKeys(TableDecoding table) {
    return new MergedChanges(table, List.of(), List.of(), keyAndSequence(table.shape()));
  }

  /**
   * Returns the columns that the fold needs. Partial-update needs all, because a value in any
   * column can keep a row from being deleted.
   */
  private static List<Integer> neededBy(TableShape shape) {
    return shape.mergeRule().engine() == MergeRule.Engine.PARTIAL_UPDATE
        ? allColumns(shape)
        : keyAndSequence(shape);
  }

  private static List<Integer> keyAndSequence(TableShape shape) {
    return Stream.concat(shape.primaryKey().stream(), Stream.of(shape.sequenceColumn()))
        .filter(column -> column >= 0)
        .collect(Collectors.toList());
  }

  private static List<Integer> allColumns(TableShape shape) {
    return IntStream.range(0, shape.rowType().getFieldCount()).boxed().collect(Collectors.toList());
  }

  /**
   * Returns the error for a row in a segment that its key does not route to. A reader of only some
   * segments cannot merge such a key.
   */
  public static UnrecoverableException misrouted(Event event) {
    return new UnrecoverableException(
        "A row in "
            + Outages.describe(event)
            + " was routed by another key than the table's, so its key's parts may lie in several"
            + " segments. Have its writer use the table's routing key. Then fix the table with"
            + " INSERT OVERWRITE from itself, read with the hint 'scan.parallelism' = '1'.");
  }

  /** Returns a key of these physical columns, which must be in the layout. */
  public RowKey keyOf(List<Integer> columns) {
    return new RowKey(type, columns.stream().map(this::fieldOf).collect(Collectors.toList()));
  }

  private int fieldOf(int column) {
    return Ints.indexOf(fields, column);
  }

  /** Returns each field's index in another layout of the same columns and metadata. */
  public int[] placesIn(MergedChanges other) {
    int[] places = new int[type.getFieldCount()];
    for (int i = 0; i < fields.length; i++) {
      places[i] = other.fieldOf(fields[i]) + (fields[i] < 0 ? i - fieldOf(-1) : 0);
    }
    places[fields.length] = other.fields.length;
    places[fields.length + 1] = other.fields.length + 1;
    return places;
  }

  /**
   * Combines a whole change and the next change into one whole change. The result shares no values
   * with the arguments.
   */
  public RowData after(RowData whole, RowData change) {
    RowData both = fold.changeTo(fold.apply(fold.apply(null, whole), change), change);
    return Objects.requireNonNull(rowOf(bytesOf(both)));
  }

  /**
   * Serializes a change or a state with its row kind; null gives no bytes. The bytes are for
   * temporary storage only.
   */
  public byte[] bytesOf(@Nullable RowData change) {
    return change == null ? new byte[0] : rowBytes().withKind(change);
  }

  public @Nullable RowData rowOf(byte[] stored) {
    return stored.length == 0 ? null : rowBytes().rowOf(stored);
  }

  private RowBytes rowBytes() {
    if (bytes == null) {
      bytes = new RowBytes(type);
    }
    return bytes;
  }
}
