package dev.flinkpravega.source.read;

import dev.flinkpravega.client.PravegaConnection;
import dev.flinkpravega.client.SegmentFeed;
import dev.flinkpravega.client.SegmentId;
import dev.flinkpravega.client.SegmentStores;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.Streams;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.source.OnTruncation;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.split.SegmentSplit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The splits of one reader: those being read, those that wait or have ended, and those on their way
 * to another subtask. It follows a finished segment to its successors without asking anyone. It
 * belongs to the task's thread; {@link #pendingBytes()} may be called from any.
 */
final class Holdings<T> implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Holdings.class);
  private static final int BUFFER_BUDGET = 16 << 20;
  private static final int SMALLEST_CHUNK = 32 << 10;
  private static final int LARGEST_CHUNK = 480 << 10;

  private final PravegaConnection connection;
  private final SegmentStores stores;
  private final ScanSettings settings;
  private final Outputs<T> outputs;
  private final ReadMetrics metrics;
  private final Consumer<Cursor<T>> onReady;
  private final Map<SegmentId, Cursor<T>> reading = new ConcurrentHashMap<>();
  private final Map<SegmentId, SegmentSplit> resting = new HashMap<>();
  private final List<SegmentSplit> released = new ArrayList<>();
  private final Set<StreamName> streamsEverHeld = new HashSet<>();

  /** {@code onReady} is called from any thread when a cursor has something to do. */
  Holdings(
      PravegaConnection connection,
      SegmentStores stores,
      ScanSettings settings,
      Outputs<T> outputs,
      ReadMetrics metrics,
      Consumer<Cursor<T>> onReady) {
    this.connection = connection;
    this.stores = stores;
    this.settings = settings;
    this.outputs = outputs;
    this.metrics = metrics;
    this.onReady = onReady;
  }

  void add(SegmentSplit added) {
    SegmentId segment = added.segment();
    streamsEverHeld.add(segment.stream());
    if (reading.containsKey(segment)) {
      throw new IllegalStateException("Segment " + segment + " is being read already.");
    }
    SegmentSplit split = resting.merge(segment, added, SegmentSplit::mergedWith);
    if (split.isReadable()) {
      resting.remove(segment);
      Cursor<T> cursor =
          new Cursor<>(
              split,
              outputs.open(split),
              self ->
                  stores.read(
                      segment,
                      split.offset(),
                      split.endOffset(),
                      this::chunkBytes,
                      () -> onReady.accept(self)));
      reading.put(segment, cursor);
    }
  }

  private int chunkBytes() {
    int share = settings.isLimited() ? 0 : BUFFER_BUDGET / (reading.size() + 1);
    return Math.max(SMALLEST_CHUNK, Math.min(LARGEST_CHUNK, share));
  }

  /** Deals with a cursor that has no bytes to give. Returns whether the set of splits changed. */
  boolean advance(Cursor<T> cursor) {
    SegmentId segment = cursor.split.segment();
    SegmentFeed.State state = cursor.feed.state();
    if (state == SegmentFeed.State.TRUNCATED) {
      skipTruncated(cursor);
      onReady.accept(cursor);
    }
    if (state != SegmentFeed.State.FINISHED) {
      return false;
    }
    if (cursor.split.isLast()) {
      add(finish(cursor).endedHere());
      return true;
    }
    if (cursor.successors == null) {
      cursor.successors = new Streams(connection).successors(segment);
      PravegaConnection.onCompletion(cursor.successors, (found, failure) -> onReady.accept(cursor));
    }
    if (!cursor.successors.isDone()) {
      return false;
    }
    Map<Long, Set<Long>> successors =
        connection.await("find the successors of segment " + segment, cursor.successors);
    SegmentSplit finished = finish(cursor);
    successors.forEach((id, predecessors) -> add(finished.successor(id, predecessors)));
    return true;
  }

  private SegmentSplit finish(Cursor<T> cursor) {
    outputs.close(cursor.split.splitId());
    return stop(cursor);
  }

  private SegmentSplit stop(Cursor<T> cursor) {
    reading.remove(cursor.split.segment());
    cursor.output.flush();
    cursor.close();
    return cursor.position();
  }

  private void skipTruncated(Cursor<T> cursor) {
    SegmentId segment = cursor.split.segment();
    String loss =
        String.format(
            "Events of stream '%s' were removed before they were read, from offset %d of segment %d on",
            segment.stream(), cursor.feed.offset(), segment.id());
    if (settings.onTruncation() == OnTruncation.FAIL) {
      throw new UnrecoverableException(
          loss
              + ". The stream was truncated, by its retention policy or by hand, or deleted."
              + " Set 'scan.on-truncation' = 'skip' to go on without them.");
    }
    OptionalLong bytes = cursor.feed.skipTruncated();
    metrics.truncations.inc();
    metrics.truncatedBytes.inc(bytes.orElse(0));
    LOG.warn(
        "{}. Skipping {}.",
        loss,
        bytes.isPresent() ? bytes.getAsLong() + " bytes" : "the rest of it");
  }

  /** Stops reading these segments. Their splits stay in the state, and hold event time back. */
  void release(Set<SegmentId> segments) {
    for (SegmentId segment : segments) {
      Cursor<T> cursor = reading.get(segment);
      SegmentSplit split = cursor != null ? stop(cursor) : resting.remove(segment);
      if (split != null) {
        released.add(split);
      }
    }
  }

  List<SegmentSplit> released() {
    return released;
  }

  void forgetReleased() {
    released.forEach(split -> outputs.close(split.splitId()));
    released.clear();
  }

  Set<StreamName> streamsEverHeld() {
    return streamsEverHeld;
  }

  Collection<Cursor<T>> cursors() {
    return reading.values();
  }

  List<SegmentSplit> splits() {
    List<SegmentSplit> splits = new ArrayList<>(released);
    splits.addAll(resting.values());
    reading.values().forEach(cursor -> splits.add(cursor.position()));
    return splits;
  }

  Set<SegmentId> segmentsWhere(Predicate<Cursor<T>> condition) {
    return reading.values().stream()
        .filter(condition)
        .map(c -> c.split.segment())
        .collect(Collectors.toSet());
  }

  boolean isDrained() {
    return reading.isEmpty()
        && released.isEmpty()
        && resting.values().stream().allMatch(SegmentSplit::isAtEnd);
  }

  long pendingBytes() {
    return reading.values().stream().mapToLong(cursor -> cursor.feed.pendingBytes()).sum();
  }

  @Override
  public void close() {
    reading.values().forEach(Cursor::close);
  }
}
