package dev.flinkpravega.sql.codec;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.history.TableState;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.source.scan.Ranges;
import java.io.Serializable;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/**
 * Finds the snapshot that an event belongs to, for {@code name$changes}. It reads the stream's
 * history at the first event, when a bounded read has already chosen its end. Not thread-safe.
 */
@Internal
public final class EventSnapshots implements Serializable {
  /** The metadata key and column name of a snapshot's id. */
  public static final String ID = "snapshot_id";

  public static final String TIME = "committed_at";

  static final Map<String, DataType> METADATA =
      Map.of(ID, DataTypes.BIGINT(), TIME, DataTypes.TIMESTAMP_LTZ(3));

  private static final long serialVersionUID = 1L;

  private final ConnectionSettings settings;

  /** The snapshots by segment, and then by the offset at which each snapshot's events end. */
  private transient @Nullable Map<Long, NavigableMap<Long, Snapshot>> ends;

  public EventSnapshots(ConnectionSettings settings) {
    this.settings = settings;
  }

  /** Null for an event that no snapshot covers yet. */
  @Nullable Object metadata(String key, Event event) {
    return of(event)
        .map(
            snapshot ->
                key.equals(ID) ? (Object) snapshot.id : TimestampData.fromInstant(snapshot.time))
        .orElse(null);
  }

  /** Wraps a decoder so that it skips the events that a compaction copied. */
  EventDecoder<RowData> withoutCopies(EventDecoder<RowData> decoder) {
    return new EventDecoder<>() {
      private static final long serialVersionUID = 1L;

      @Override
      public void open(DeserializationSchema.InitializationContext context) throws Exception {
        decoder.open(context);
      }

      @Override
      public void decode(Event event, Collector<RowData> out) throws Exception {
        if (of(event).filter(snapshot -> snapshot.onlyCopies).isEmpty()) {
          decoder.decode(event, out);
        }
      }

      @Override
      public TypeInformation<RowData> getProducedType() {
        return decoder.getProducedType();
      }
    };
  }

  private Optional<Snapshot> of(Event event) {
    if (ends == null) {
      ends = read(event.stream());
    }
    return Optional.ofNullable(ends.get(event.segment()))
        .map(own -> own.higherEntry(event.offset()))
        .map(Map.Entry::getValue);
  }

  private Map<Long, NavigableMap<Long, Snapshot>> read(StreamName stream) {
    Map<Long, NavigableMap<Long, Snapshot>> found = new HashMap<>();
    try (PravegaConnection connection = PravegaConnection.open(settings);
        History history = new History(connection, stream)) {
      TableState now = history.state(false);
      Set<Long> segments =
          Ranges.bySegment(connection, now.head, null, Ranges.graph(connection, now.head, null))
              .keySet();
      history
          .past(now)
          .writes(
              (entry, onlyCopies) -> {
                Snapshot snapshot = new Snapshot(entry.id(), entry.time(), onlyCopies);
                for (long segment : segments) {
                  found
                      .computeIfAbsent(segment, first -> new TreeMap<>())
                      .putIfAbsent(entry.cut().offsetIn(segment), snapshot);
                }
              });
    }
    return found;
  }

  private static final class Snapshot {
    final long id;
    final Instant time;
    final boolean onlyCopies;

    Snapshot(long id, Instant time, boolean onlyCopies) {
      this.id = id;
      this.time = time;
      this.onlyCopies = onlyCopies;
    }
  }
}
