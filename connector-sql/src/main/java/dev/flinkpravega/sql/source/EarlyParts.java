package dev.flinkpravega.sql.source;

import com.google.common.collect.Iterables;
import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.history.Span;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.source.Outages;
import dev.flinkpravega.source.scan.Ranges;
import dev.flinkpravega.source.scan.SegmentGraph;
import dev.flinkpravega.source.split.SegmentSplit;
import dev.flinkpravega.sql.keyed.MergedChanges;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/**
 * Marks each change of a streaming read that is an <i>early part</i>: a part written during a
 * compaction, before its key's copy. A reader that starts at that compaction lacks the key's older
 * parts until it reaches the copy, so a row merged from early parts alone was never in the table.
 *
 * <p>The decoder reads the history at the first event. When it finds a part among a compaction's
 * copies, it reads the keys of that segment's copies once, ahead of the source.
 */
final class EarlyParts implements EventDecoder<RowData> {
  private static final long serialVersionUID = 1L;
  private static final RowData EARLY = GenericRowData.of(true);
  private static final RowData IN_TIME = GenericRowData.of(false);

  private final ConnectionSettings settings;
  private final EventDecoder<RowData> decoder;
  private final MergedChanges read;
  private final MergedChanges keys;
  private final TypeInformation<RowData> type;

  /** The compactions, newest first, back to the oldest event that the reader has seen. */
  private transient @Nullable List<Span> compactions;

  private transient boolean hasAll;

  /** For each segment, what lies ahead in the compaction that the reader is currently in. */
  private transient @Nullable Map<Long, Ahead> known;

  /** {@code decoder} must give changes in the layout {@code read}. */
  EarlyParts(
      ConnectionSettings settings,
      EventDecoder<RowData> decoder,
      MergedChanges read,
      MergedChanges keys) {
    this.settings = settings;
    this.decoder = decoder;
    this.read = read;
    this.keys = keys;
    List<LogicalType> fields = new ArrayList<>();
    read.type.getChildren().forEach(field -> fields.add(field.copy(true)));
    fields.add(DataTypes.BOOLEAN().getLogicalType());
    type =
        TableInternals.decodingContext()
            .createTypeInformation(RowType.of(fields.toArray(new LogicalType[0])));
  }

  @Override
  public void open(DeserializationSchema.InitializationContext context) throws Exception {
    decoder.open(context);
    keys.decoder.open(context);
    known = new HashMap<>();
  }

  @Override
  public void decode(Event event, Collector<RowData> out) throws Exception {
    List<RowData> changes = new ArrayList<>(1);
    decoder.decode(event, FlinkInternals.collectingInto(changes));
    Span around = compactionAround(event);
    for (int i = 0; i < changes.size(); i++) {
      RowData change = changes.get(i);
      boolean early =
          around != null
              && !read.fold.replaces(change)
              && ahead(around, event).replaces(read.key.keyOf(change), placeOf(event, i));
      out.collect(new JoinedRowData(change.getRowKind(), change, early ? EARLY : IN_TIME));
    }
  }

  /** The last compaction that was under way when the event was written. */
  private @Nullable Span compactionAround(Event event) {
    Predicate<Span> isBefore = span -> span.start.offsetIn(event.segment()) <= event.offset();
    if (compactions == null || (!hasAll && !isBefore.test(Iterables.getLast(compactions)))) {
      try (PravegaConnection connection = PravegaConnection.open(settings);
          History history = new History(connection, event.stream())) {
        compactions = history.past(history.state(false)).compactionsBackTo(isBefore);
      }
      hasAll = compactions.stream().noneMatch(isBefore);
    }
    for (Span span : compactions) {
      if (isBefore.test(span) && event.offset() < span.end.offsetIn(event.segment())) {
        return span;
      }
    }
    Objects.requireNonNull(known).remove(event.segment());
    return null;
  }

  private Ahead ahead(Span compaction, Event event) {
    return Objects.requireNonNull(known)
        .compute(
            event.segment(),
            (segment, old) ->
                old != null && old.end.equals(compaction.end) ? old : new Ahead(compaction, event));
  }

  private static long[] placeOf(Event event, int index) {
    return new long[] {event.segment(), event.offset(), index};
  }

  @Override
  public TypeInformation<RowData> getProducedType() {
    return type;
  }

  /**
   * The changes after an event up to a compaction's end, in its segment and that segment's
   * successors.
   */
  private final class Ahead {
    final Cut end;

    /**
     * For each key with a part in the segment, the position of the last change that replaces its
     * row.
     */
    private final Map<String, long[]> replaced = new HashMap<>();

    Ahead(Span compaction, Event first) {
      end = compaction.end;
      SegmentId own = new SegmentId(first.stream(), first.segment());
      try (PravegaConnection connection = PravegaConnection.open(settings)) {
        CutGeometry geometry = new CutGeometry(connection);
        SegmentGraph graph = Ranges.graph(connection, compaction.start, end);
        for (SegmentSplit range :
            Ranges.bySegment(connection, compaction.start, end, graph).tailMap(own.id()).values()) {
          boolean isOwn = range.segment().equals(own);
          if (isOwn || geometry.shareKeys(own, range.segment())) {
            Ranges.read(
                connection,
                range.segment(),
                isOwn ? first.offset() : range.offset(),
                range.endOffset(),
                event -> note(event, isOwn));
          }
        }
      }
    }

    private boolean note(Event event, boolean isOwn) {
      List<RowData> changes = new ArrayList<>(1);
      try {
        keys.decoder.decode(event, FlinkInternals.collectingInto(changes));
      } catch (Exception e) {
        // The source deals with a bad event when it gets there.
        Outages.rethrowUnlessTheEvents(e, event);
        return true;
      }
      for (int i = 0; i < changes.size(); i++) {
        String key = keys.key.keyOf(changes.get(i));
        if (keys.fold.replaces(changes.get(i))) {
          replaced.replace(key, placeOf(event, i));
        } else if (isOwn) {
          replaced.putIfAbsent(key, new long[0]);
        }
      }
      return true;
    }

    boolean replaces(String key, long[] after) {
      return Arrays.compare(replaced.getOrDefault(key, after), after) > 0;
    }
  }
}
