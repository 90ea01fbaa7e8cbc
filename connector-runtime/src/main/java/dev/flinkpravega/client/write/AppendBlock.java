package dev.flinkpravega.client.write;

import io.pravega.client.segment.impl.Segment;
import io.pravega.shared.protocol.netty.WireCommands;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;

/** One segment's part of a round. It is one append, so Pravega stores all of it or none. */
final class AppendBlock {
  private final Route route;
  private final Segment segment;
  private final List<EventBatch> round;
  // For each event, its batch's index and its offset in that batch.
  private int[] places = new int[32];
  private int count;
  private int wireBytes;

  private AppendBlock(Route route, Segment segment, List<EventBatch> round) {
    this.route = route;
    this.segment = segment;
    this.round = round;
  }

  static List<AppendBlock> split(List<EventBatch> round, Route route) {
    // A route gives the same object for a segment each time.
    IdentityHashMap<Segment, AppendBlock> blocks = new IdentityHashMap<>();
    for (int index = 0; index < round.size(); index++) {
      EventBatch batch = round.get(index);
      for (int at = 0; at < batch.size(); at = batch.next(at)) {
        Segment segment = route.segmentFor(batch.hashAt(at));
        AppendBlock block = blocks.get(segment);
        if (block == null) {
          block = new AppendBlock(route, segment, round);
          blocks.put(segment, block);
        }
        block.add(index, at, batch.lengthAt(at));
      }
    }
    return new ArrayList<>(blocks.values());
  }

  private void add(int batch, int at, int length) {
    if (2 * count == places.length) {
      places = Arrays.copyOf(places, 2 * places.length);
    }
    places[2 * count] = batch;
    places[2 * count + 1] = at;
    count++;
    wireBytes += WireCommands.TYPE_PLUS_LENGTH_SIZE + length;
  }

  Route route() {
    return route;
  }

  Segment segment() {
    return segment;
  }

  int count() {
    return count;
  }

  int wireBytes() {
    return wireBytes;
  }

  void writeEventsTo(AppendSocket socket) throws IOException {
    for (int i = 0; i < count; i++) {
      EventBatch batch = round.get(places[2 * i]);
      int at = places[2 * i + 1];
      socket.writeEvent(batch.array(), at + EventBatch.HEADER_BYTES, batch.lengthAt(at));
    }
  }

  void copyTo(EventBatch target) {
    for (int i = 0; i < count; i++) {
      target.add(round.get(places[2 * i]), places[2 * i + 1]);
    }
  }
}
