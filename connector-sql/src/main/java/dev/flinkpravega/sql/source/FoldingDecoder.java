package dev.flinkpravega.sql.source;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.history.TableState;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.write.KeyHasher;
import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.source.SkippingDecoder;
import dev.flinkpravega.sql.keyed.Fold;
import dev.flinkpravega.sql.keyed.FoldedRows;
import dev.flinkpravega.sql.keyed.MergedChanges;
import dev.flinkpravega.sql.schema.RowKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.metrics.Counter;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/**
 * Reads a table with a merge rule in batch mode, without a shuffle. A bounded read assigns all
 * segments that share keys to one subtask, in order. So each subtask folds its own keys, and emits
 * their rows at the end of input. An event outside its key's segment would break that, and fails
 * the read.
 *
 * <p>If the table consists only of one compaction's copies, each key has one whole row, and rows
 * are emitted as they are read.
 */
final class FoldingDecoder implements SkippingDecoder<RowData> {
  private static final long serialVersionUID = 1L;
  private static final long MEMORY = 64 << 20;

  private final ConnectionSettings settings;
  private final MergedChanges changes;
  private final EventDecoder<RowData> parts;
  private final @Nullable EventDecoder<RowData> copies;
  private final @Nullable RowKey routingKey;
  private final TypeInformation<RowData> type;
  private final int[] queried;

  private transient @Nullable Subtask subtask;

  /**
   * Creates a decoder.
   *
   * @param parts decodes the changes, and may skip events
   * @param copies decodes a compaction's copy into the query's rows; null if the read may end
   *     before the tail
   * @param routingKey null if one subtask reads all segments
   */
  FoldingDecoder(
      ConnectionSettings settings,
      MergedChanges changes,
      EventDecoder<RowData> parts,
      @Nullable EventDecoder<RowData> copies,
      @Nullable RowKey routingKey,
      DataType queried) {
    this.settings = settings;
    this.changes = changes;
    this.parts = parts;
    this.copies = copies;
    this.routingKey = routingKey;
    this.queried = IntStream.range(0, queried.getChildren().size()).toArray();
    type = TableInternals.decodingContext().createTypeInformation(queried);
  }

  @Override
  public void open(DeserializationSchema.InitializationContext context) throws Exception {
    parts.open(context);
    if (copies != null) {
      copies.open(context);
    }
    subtask = new Subtask();
  }

  @Override
  public boolean skips(Event event, Counter skipped) {
    return parts instanceof SkippingDecoder
        && ((SkippingDecoder<RowData>) parts).skips(event, skipped);
  }

  @Override
  public void decode(Event event, Collector<RowData> out) throws Exception {
    Subtask own = Objects.requireNonNull(subtask);
    own.event = event;
    own.passes = copies != null && own.rows.isEmpty() && own.isCopy(event);
    if (!own.passes) {
      parts.decode(event, out);
      return;
    }
    List<RowData> rows = new ArrayList<>();
    Objects.requireNonNull(copies).decode(event, FlinkInternals.collectingInto(rows));
    for (RowData row : rows) {
      if (Fold.leavesRow(row)) {
        row.setRowKind(RowKind.INSERT);
        out.collect(row);
      }
    }
  }

  @Override
  public boolean keeps(List<RowData> decoded) {
    Subtask own = Objects.requireNonNull(subtask);
    if (!own.passes) {
      own.fold(decoded);
    }
    return !own.passes;
  }

  @Override
  public void forEachKept(Consumer<RowData> out) {
    Objects.requireNonNull(subtask)
        .rows
        .forEach(
            (key, state) -> {
              if (changes.fold.hasRow(state)) {
                out.accept(ProjectedRowData.from(queried).replaceRow(state));
              }
            });
  }

  @Override
  public void close() {
    if (subtask != null) {
      subtask.rows.close();
      subtask.connection.close();
    }
  }

  @Override
  public TypeInformation<RowData> getProducedType() {
    return type;
  }

  private final class Subtask {
    final FoldedRows rows = new FoldedRows(changes, MEMORY);
    final PravegaConnection connection = PravegaConnection.open(settings);
    @Nullable Event event;
    boolean passes;

    private final CutGeometry geometry = new CutGeometry(connection);
    private final KeyHasher hasher = new KeyHasher();
    private boolean hasLooked;
    private @Nullable Cut compactedAt;

    /**
     * Whether the event is a copy in a table that has only copies. The history is checked after the
     * read has chosen its end, so that end is no later than the last copy.
     */
    boolean isCopy(Event read) {
      if (!hasLooked) {
        try (History history = new History(connection, read.stream())) {
          TableState now = history.state(true);
          compactedAt = history.past(now).isOnlyCopies() ? now.start : null;
        }
        hasLooked = true;
      }
      return compactedAt != null && compactedAt.offsetIn(read.segment()) <= read.offset();
    }

    void fold(List<RowData> decoded) {
      Event read = Objects.requireNonNull(event);
      SegmentId segment = new SegmentId(read.stream(), read.segment());
      RowKey routing = routingKey != null && geometry.width(segment) < 1 ? routingKey : null;
      for (RowData change : decoded) {
        if (routing != null && !geometry.takes(segment, hasher.hash(routing.keyOf(change)))) {
          throw MergedChanges.misrouted(read);
        }
        rows.add(changes.key.keyOf(change), change);
      }
    }
  }
}
