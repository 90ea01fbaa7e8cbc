package dev.flinkpravega.sql.compaction;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.client.write.StoredRow;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.sql.keyed.MergedChanges;
import dev.flinkpravega.sql.keyed.SpillingMap;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;

/**
 * Keeps the copies of merged rows up to date until they are appended. A later whole row makes a
 * copy unnecessary, but a later partial row does not. It is merged into the copy, which would
 * otherwise undo it.
 */
@Internal
public final class MergedCopies implements Copier.Originals, AutoCloseable {
  private static final long MEMORY = 16 << 20;

  private final StreamName stream;
  private final CutGeometry geometry;
  private final Merging table;
  private final Function<Event, List<RowData>> decoder;

  /** Each key's merged row, as it was before the first event passed to {@link #note}. */
  private final SpillingMap found = newMap();

  /** The merged rows of the keys that have changed since. An empty value means no copy is due. */
  private final SpillingMap changed = newMap();

  /** The offset of each segment's last event so far, so that no event is added to a sum twice. */
  private final Map<Long, Long> noted = new HashMap<>();

  public MergedCopies(
      PravegaConnection connection,
      StreamName stream,
      Merging table,
      Function<Event, List<RowData>> decoder) {
    this.stream = stream;
    this.table = table;
    this.decoder = decoder;
    geometry = new CutGeometry(connection);
  }

  private static SpillingMap newMap() {
    return new SpillingMap(MEMORY, Path.of(System.getProperty("java.io.tmpdir")));
  }

  /** Registers a key that is to be copied. Call it for every such key before {@link #note}. */
  public void expect(String key, RowData whole) {
    found.put(key, table.changes.bytesOf(whole));
  }

  public Copy copyOf(String key, RowData whole) {
    StoredRow row = table.encoder.encodeWhole(whole);
    if (row.length > EventBatch.MAX_EVENT_BYTES) {
      throw new UnrecoverableException(
          "Stream '"
              + stream
              + "' was not compacted, and has all its events: a key's events merge into a"
              + " row of more than 8 MiB, which cannot be appended on a condition. Shorten"
              + " that row with UPDATE, or delete it.");
    }
    return new Copy(stream, key, row);
  }

  @Override
  public boolean note(Event event) {
    if (noted.getOrDefault(event.segment(), -1L) >= event.offset()) {
      return true;
    }
    noted.put(event.segment(), event.offset());
    MergedChanges changes = table.changes;
    for (RowData change : decoder.apply(event)) {
      String key = changes.key.keyOf(change);
      byte[] bytes = Optional.ofNullable(changed.get(key)).orElseGet(() -> found.get(key));
      RowData whole = bytes == null ? null : changes.rowOf(bytes);
      if (whole != null) {
        changed.put(
            key,
            changes.bytesOf(changes.fold.replaces(change) ? null : changes.after(whole, change)));
      }
    }
    return true;
  }

  @Override
  public boolean isDue(Copy copy) {
    byte[] bytes = changed.get(copy.keys.get(0));
    return bytes == null || bytes.length > 0;
  }

  @Override
  public Copy upToDate(Copy copy) {
    String key = copy.keys.get(0);
    byte[] bytes = changed.get(key);
    return bytes == null ? copy : copyOf(key, Objects.requireNonNull(table.changes.rowOf(bytes)));
  }

  @Override
  public SegmentId target(Copy copy, Cut tail) {
    return copy.segmentByHash(geometry, tail);
  }

  @Override
  public void close() {
    try (found) {
      changed.close();
    }
  }
}
