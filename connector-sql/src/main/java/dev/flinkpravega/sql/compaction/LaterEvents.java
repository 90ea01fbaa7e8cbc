package dev.flinkpravega.sql.compaction;

import com.google.common.primitives.Longs;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.sql.keyed.RowEvent;
import dev.flinkpravega.sql.keyed.SpillingMap;
import dev.flinkpravega.sql.schema.RowKey;
import java.nio.file.Path;
import java.util.Objects;
import org.apache.flink.table.data.RowData;

/** Tracks the keys that other writers have changed since the stream cut, and so need no copy. */
final class LaterEvents implements Copier.Originals, AutoCloseable {
  private static final long MEMORY = 32 << 20;

  private final KeyedEvents.Reader reader;
  private final RowKey key;
  private final CopyRoutes routes;

  /** For each key, the greatest id of a segment with such a change. */
  private final SpillingMap segments =
      new SpillingMap(MEMORY, Path.of(System.getProperty("java.io.tmpdir")));

  LaterEvents(KeyedEvents.Reader reader, RowKey key, CopyRoutes routes) {
    this.reader = reader;
    this.key = key;
    this.routes = routes;
  }

  @Override
  public boolean note(Event event) {
    for (RowEvent part : reader.partsOf(event)) {
      for (RowData change : Objects.requireNonNull(part.changes)) {
        String changed = key.keyOf(change);
        if (segmentOf(changed) < event.segment()) {
          segments.put(changed, Longs.toByteArray(event.segment()));
        }
        routes.note(part.segment, change);
      }
    }
    return true;
  }

  private long segmentOf(String changed) {
    byte[] known = segments.get(changed);
    return known == null ? -1 : Longs.fromByteArray(known);
  }

  /**
   * Compares segment ids, because a batch query takes a key's event from the segment with the
   * greatest id.
   */
  @Override
  public boolean isDue(Copy copy) {
    int current = 0;
    for (String changed : copy.keys) {
      current += segmentOf(changed) < copy.segment.id() ? 1 : 0;
    }
    copy.requireAllOrNone(current);
    return current > 0;
  }

  @Override
  public SegmentId target(Copy copy, Cut tail) {
    return routes.target(copy, tail);
  }

  @Override
  public void close() {
    segments.close();
  }
}
