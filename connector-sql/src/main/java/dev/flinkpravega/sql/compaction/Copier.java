package dev.flinkpravega.sql.compaction;

import com.google.common.collect.Lists;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.client.read.EventFrames;
import dev.flinkpravega.client.read.SegmentFeed;
import dev.flinkpravega.client.read.SegmentStores;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.client.write.ConditionalAppender;
import dev.flinkpravega.client.write.Packer;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.scan.Ranges;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Appends copies so that none lands after a newer event of its key. Each append is conditional: it
 * succeeds only if the segment has not grown past what has been read. If it has, the copier reads
 * the new events and skips their keys. That read also finds a copy whose append got no answer.
 */
@Internal
public final class Copier {
  private static final int BYTES_HELD = 8 << 20;
  private static final int COPY_OVERHEAD = 200;
  private static final int SMALLEST_APPEND = 8 << 10;
  private static final int LARGEST_APPEND = 1 << 20;
  private static final int CHUNK_BYTES = 480 << 10;
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  /** Tracks which events still need a copy. */
  public interface Originals {
    /** Receives each new event. Always returns true, so that the reader continues. */
    boolean note(Event event);

    /**
     * Whether the copy is still needed. It is not once later events have replaced its keys' rows.
     */
    boolean isDue(Copy copy);

    /** Returns a copy that is due, updated with the events received since it was created. */
    default Copy upToDate(Copy copy) {
      return copy;
    }

    /** Returns the segment that receives the next events of the copy's keys. */
    SegmentId target(Copy copy, Cut tail);

    /** Receives each copy that has been appended. Its event is not passed to {@link #note}. */
    default void made(Copy copy) {}
  }

  /** Keeps statements from committing during appends. */
  public interface Guard {
    /** Runs one append of that many rows and bytes. */
    boolean append(int rows, long bytes, BooleanSupplier append);

    /** Lets statements commit until the next append. */
    void release();
  }

  private final PravegaConnection connection;
  private final Originals latest;
  private final @Nullable Guard claim;
  private final SegmentStores stores;
  private final Packer packer;
  private final List<Copy> held = new ArrayList<>();
  private long heldBytes;
  private int appendBytes = LARGEST_APPEND;
  private final StreamName stream;

  /** How far each segment has been read. */
  private final NavigableMap<Long, Long> seen;

  private Retries progress = new Retries(PATIENCE);
  private volatile CompletableFuture<Boolean> news = new CompletableFuture<>();

  /**
   * Creates a copier that follows the segments of {@code seen} and their successors. {@code latest}
   * must have received all events before {@code seen}.
   *
   * @param claim null for a statement, which holds its own claim
   */
  public Copier(PravegaConnection connection, Originals latest, @Nullable Guard claim, Cut seen) {
    this.connection = connection;
    this.latest = latest;
    this.claim = claim;
    stream = seen.stream();
    this.seen = new TreeMap<>(seen.offsets());
    stores = new SegmentStores(connection);
    packer = new Packer(connection.settings().maxEventBytes());
  }

  /** Reads to the tail, and returns it. */
  Cut catchUp() {
    Streams streams = new Streams(connection);
    Cut tail = streams.tail(stream);
    // Successors have greater ids, so they come later in this loop.
    for (Long id = seen.ceilingKey(0L); id != null; id = seen.higherKey(id)) {
      SegmentId segment = new SegmentId(stream, id);
      long from = Objects.requireNonNull(seen.remove(id));
      Long end = tail.offsets().get(id);
      if (end == null) {
        String action = "follow segment " + segment;
        connection
            .await(action, streams.successors(segment))
            .keySet()
            .forEach(next -> seen.putIfAbsent(next, 0L));
        end = connection.await(action, stores.length(segment));
      } else {
        seen.put(id, Math.max(from, end));
      }
      // A deleted segment has no length, and reading it fails.
      if (end < 0 || from < end) {
        Ranges.read(connection, segment, from, end < 0 ? Long.MAX_VALUE : end, latest::note);
      }
    }
    return tail;
  }

  public void add(Copy copy) {
    held.add(copy);
    heldBytes += COPY_OVERHEAD + copy.row.length;
    if (heldBytes > BYTES_HELD) {
      flush();
      if (claim != null) {
        claim.release();
      }
    }
  }

  public void flush() {
    progress = new Retries(PATIENCE);
    while (!held.isEmpty()) {
      Cut tail = catchUp();
      Map<SegmentId, Deque<Copy>> bySegment = new TreeMap<>();
      held.stream()
          .filter(latest::isDue)
          .forEach(
              copy ->
                  bySegment
                      .computeIfAbsent(latest.target(copy, tail), segment -> new ArrayDeque<>())
                      .add(copy));
      held.clear();
      bySegment.forEach(
          (segment, copies) -> {
            append(segment, copies);
            held.addAll(copies);
          });
    }
    heldBytes = 0;
  }

  /**
   * Appends the copies, and removes from the queue those that are appended or no longer due. Some
   * remain if the segment is sealed.
   */
  private void append(SegmentId segment, Deque<Copy> copies) {
    long start = Objects.requireNonNull(seen.get(segment.id()));
    try (SegmentFeed feed =
            stores.read(
                segment, start, Long.MAX_VALUE, () -> CHUNK_BYTES, () -> news.complete(true));
        ConditionalAppender appender = new ConditionalAppender(connection, segment)) {
      long leastLength = start;
      long ownEnd = start;
      while (!copies.isEmpty()) {
        requireProgress();
        CompletableFuture<Boolean> more = new CompletableFuture<>();
        news = more;
        drain(segment, feed, ownEnd);
        if (feed.state() != SegmentFeed.State.READING) {
          break;
        }
        long length = Math.max(ownEnd, feed.offset());
        // The write that made our append fail may itself have failed, so wait for it only briefly.
        if (length < leastLength
            && connection.await(
                "read segment " + segment, more.completeOnTimeout(false, 1, TimeUnit.SECONDS))) {
          continue;
        }
        List<Copy> next = takeNext(copies);
        List<byte[]> events =
            packer.events(next.stream().map(copy -> copy.row).collect(Collectors.toList()));
        long size = events.stream().mapToLong(event -> EventFrames.HEADER + event.length).sum();
        BooleanSupplier append = () -> appender.append(length, events);
        boolean stored =
            !events.isEmpty()
                && (claim == null
                    ? append.getAsBoolean()
                    : claim.append(next.size(), size, append));
        if (stored) {
          ownEnd = length + size;
          next.forEach(latest::made);
          progress = new Retries(PATIENCE);
        } else {
          leastLength = length + 1;
          Lists.reverse(next).forEach(copies::addFirst);
        }
        // A smaller append is more likely to fit between the appends of a busy writer.
        appendBytes =
            stored
                ? Math.min(LARGEST_APPEND, 2 * appendBytes)
                : Math.max(SMALLEST_APPEND, appendBytes / 2);
      }
      seen.put(segment.id(), Math.max(ownEnd, feed.offset()));
    }
  }

  /**
   * Passes on the segment's new events. It skips unread events before {@code ownEnd}, because those
   * are this copier's own appends.
   */
  private void drain(SegmentId segment, SegmentFeed feed, long ownEnd) {
    while (feed.refill()) {
      long offset = feed.offset();
      for (byte[] payload = feed.next(); payload != null; payload = feed.next()) {
        if (offset >= ownEnd) {
          latest.note(new Event(segment, offset, payload));
        }
        offset = feed.offset();
      }
    }
  }

  /** Takes the copies for the next append. A copy larger than the size limit is appended alone. */
  private List<Copy> takeNext(Deque<Copy> copies) {
    List<Copy> next = new ArrayList<>();
    int bytes = 0;
    while (!copies.isEmpty()
        && (next.isEmpty() || bytes + copies.getFirst().row.length <= appendBytes)) {
      Copy copy = copies.removeFirst();
      if (latest.isDue(copy)) {
        next.add(latest.upToDate(copy));
        bytes += Long.BYTES + copy.row.length;
      } else {
        progress = new Retries(PATIENCE);
      }
    }
    return next;
  }

  private void requireProgress() {
    if (progress.isOver()) {
      throw new PravegaException(
          "Stream '"
              + stream
              + "' was not compacted, and has all its events: for a minute, every copy"
              + " conflicted with another writer's append. Try again when the writers are"
              + " less busy, or scale the stream to more segments.");
    }
  }
}
