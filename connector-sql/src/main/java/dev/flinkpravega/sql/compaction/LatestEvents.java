package dev.flinkpravega.sql.compaction;

import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.read.EventDecoding;
import dev.flinkpravega.sql.codec.TableDecoding;
import dev.flinkpravega.sql.keyed.Fold;
import dev.flinkpravega.sql.keyed.RowEvent;
import dev.flinkpravega.sql.keyed.SpillingMap;
import dev.flinkpravega.sql.schema.RowKey;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

/**
 * Where each key's latest event is, among those that it has been shown, in any order and however
 * often.
 */
final class LatestEvents implements Copier.Originals, AutoCloseable {
  private final EventDecoding<RowData> decoding;
  private final RowEvent.Splitter splitter;
  private final RowKey key;
  private final SpillingMap places;
  private final CopyRoutes routes;
  private boolean obsolete;
  private boolean unusual;

  LatestEvents(ScanSettings settings, TableDecoding table, SpillingMap places, CopyRoutes routes)
      throws Exception {
    this.places = places;
    this.routes = routes;
    splitter = new RowEvent.Splitter(table.shape());
    RowType row = table.shape().rowType();
    key = new RowKey(row, table.shape().primaryKey());
    // All columns, so that it refuses or skips the same events as a query of the whole table.
    List<Integer> columns =
        IntStream.range(0, row.getFieldCount()).boxed().collect(Collectors.toList());
    decoding =
        EventDecoding.open(
            table.decoder(columns, List.of()),
            settings,
            FlinkInternals.plainContext().getMetricGroup());
  }

  @Override
  public boolean note(Event event) {
    unusual |= event.payload().length > EventBatch.MAX_EVENT_BYTES;
    splitter.split(event, decoding.decode(event)).forEach(this::note);
    return true;
  }

  private void note(RowEvent event) {
    List<RowData> changes = Objects.requireNonNull(event.changes);
    obsolete |= changes.isEmpty();
    unusual |= changes.size() > 1;
    byte[] place = placeOf(event.segment, event.offset, event.index);
    for (RowData change : changes) {
      String changed = key.keyOf(change);
      byte[] known = places.get(changed);
      obsolete |= known != null || !Fold.leavesRow(change);
      // Segment ids grow as a stream scales.
      if (known == null || Arrays.compareUnsigned(known, place) < 0) {
        places.put(changed, place);
        routes.note(event.segment, change);
      }
    }
  }

  /** Whether some event could go. */
  boolean hasObsolete() {
    return obsolete;
  }

  /** Whether {@link #copiesOf} might refuse one. */
  boolean hasUnusual() {
    return unusual;
  }

  /** Gives the parts of the event that give some key its present row. */
  void copiesOf(Event event, Consumer<Copy> action) {
    List<Copy> copies = new ArrayList<>(1);
    for (RowEvent part : splitter.split(event, decoding.decode(event))) {
      Map<String, RowData> last = part.byKey(key);
      byte[] place = placeOf(part.segment, part.offset, part.index);
      if (last.entrySet().stream()
          .anyMatch(
              change -> Fold.leavesRow(change.getValue()) && isLatest(place, change.getKey()))) {
        double[] hashes =
            Objects.requireNonNull(part.changes).stream().mapToDouble(routes::hashOf).toArray();
        copies.add(new Copy(part, List.copyOf(last.keySet()), hashes));
      }
    }
    if (!copies.isEmpty() && event.payload().length > EventBatch.MAX_EVENT_BYTES) {
      throw refusal(copies.get(0), "has more than 8 MiB, and cannot be appended on a condition");
    }
    // Only now, because the action may have other events decoded.
    copies.stream().filter(this::isDue).forEach(action);
  }

  @Override
  public SegmentId target(Copy copy, Cut tail) {
    return routes.target(copy, tail);
  }

  @Override
  public boolean isDue(Copy copy) {
    byte[] place = placeOf(copy.segment, copy.offset, copy.index);
    long current = copy.keys.stream().filter(changed -> isLatest(place, changed)).count();
    if (current > 0 && current < copy.keys.size()) {
      throw refusal(copy, "holds several keys, and a copy would undo the later changes of some");
    }
    return current > 0;
  }

  private boolean isLatest(byte[] place, String changed) {
    return Arrays.equals(places.get(changed), place);
  }

  private static byte[] placeOf(SegmentId segment, long offset, int index) {
    return ByteBuffer.allocate(2 * Long.BYTES + Integer.BYTES)
        .putLong(segment.id())
        .putLong(offset)
        .putInt(index)
        .array();
  }

  static UnrecoverableException refusal(Copy copy, String reason) {
    return new UnrecoverableException(
        String.format(
            "Stream '%s' was not compacted, and has all its events: the one at offset %d of segment %d %s. While nothing else uses the table, REPLACE TABLE AS SELECT from itself leaves one event for each key.",
            copy.segment.stream(), copy.offset, copy.segment.id(), reason));
  }

  @Override
  public void close() {
    try (decoding) {
      decoding.flush();
    }
  }
}
