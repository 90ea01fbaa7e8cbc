package dev.flinkpravega.client.write;

import io.pravega.client.segment.impl.Segment;
import io.pravega.shared.protocol.netty.WireCommands;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One segment's part of a round. It is one append, so Pravega stores all of it or none. */
final class AppendBlock {
  private final Route route;
  private final Segment segment;

  // For each event, its batch and its offset there.
  private final List<EventBatch> batches = new ArrayList<>();
  private int[] offsets = new int[16];
  private int wireBytes;

  private AppendBlock(Route route, Segment segment) {
    this.route = route;
    this.segment = segment;
  }

  static List<AppendBlock> split(List<EventBatch> round, Route route) {
    // A route gives the same object for a segment each time.
    IdentityHashMap<Segment, AppendBlock> blocks = new IdentityHashMap<>();
    split(round, route, blocks);
    return new ArrayList<>(blocks.values());
  }

  private static void split(List<EventBatch> round, Route route, Map<Segment, AppendBlock> blocks) {
    for (EventBatch batch : round) {
      for (int at = 0; at < batch.size(); at = batch.next(at)) {
        Segment segment =
            batch.isPacked(at)
                ? segmentOfAll(batch, at, route)
                : route.segmentFor(batch.hashAt(at));
        if (segment == null) {
          // The stream has scaled since the event was packed, so pack its rows again. Every try
          // gives a segment the same rows.
          List<StoredRow> rows = new ArrayList<>();
          batch.forEachRow(at, rows::add);
          split(new Packer(Integer.MAX_VALUE).pack(rows, route), route, blocks);
          continue;
        }
        AppendBlock block = blocks.get(segment);
        if (block == null) {
          block = new AppendBlock(route, segment);
          blocks.put(segment, block);
        }
        block.add(batch, at);
      }
    }
  }

  /**
   * Returns the segment of all rows in a packed event, or null if they belong to several. A segment
   * covers a range of hashes, so checking the least and the greatest is enough.
   */
  private static @Nullable Segment segmentOfAll(EventBatch batch, int at, Route route) {
    double least = 1;
    double greatest = 0;
    for (int i = batch.hashesAt(at) - 1; i >= 0; i--) {
      least = Math.min(least, batch.hashAt(at, i));
      greatest = Math.max(greatest, batch.hashAt(at, i));
    }
    Segment first = route.segmentFor(least);
    return first.equals(route.segmentFor(greatest)) ? first : null;
  }

  private void add(EventBatch batch, int at) {
    if (count() == offsets.length) {
      offsets = Arrays.copyOf(offsets, 2 * offsets.length);
    }
    offsets[count()] = at;
    batches.add(batch);
    wireBytes += WireCommands.TYPE_PLUS_LENGTH_SIZE + batch.next(at) - batch.eventAt(at);
  }

  Route route() {
    return route;
  }

  Segment segment() {
    return segment;
  }

  int count() {
    return batches.size();
  }

  int wireBytes() {
    return wireBytes;
  }

  void writeEventsTo(AppendSocket socket) throws IOException {
    for (int i = 0; i < count(); i++) {
      EventBatch batch = batches.get(i);
      int start = batch.eventAt(offsets[i]);
      socket.writeEvent(batch.array(), start, batch.next(offsets[i]) - start);
    }
  }

  void copyTo(EventBatch target) {
    for (int i = 0; i < count(); i++) {
      target.add(batches.get(i), offsets[i]);
    }
  }
}
