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
 * Appends copies so that none lands behind a newer event of its key. Each append holds only if the
 * segment is no longer than what has been read of it; if it is, what is new is read, and those keys
 * are left out. A copy whose append got no answer is found by that reading, too.
 */
@Internal
public final class Copier {
  private static final int BYTES_HELD = 8 << 20;
  private static final int COPY_OVERHEAD = 200;
  private static final int SMALLEST_APPEND = 8 << 10;
  private static final int LARGEST_APPEND = 1 << 20;
  private static final int CHUNK_BYTES = 480 << 10;
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  /** Knows which events still need a copy. */
  public interface Originals {
    /** Is shown each event that is new. Always true, for a reader that goes on. */
    boolean note(Event event);

    /** False once its keys have later events. */
    boolean isDue(Copy copy);

    /** A copy that is due, with what has been shown since it was made. */
    default Copy upToDate(Copy copy) {
      return copy;
    }

    /** The segment that takes the next events of its keys. */
    SegmentId target(Copy copy, Cut tail);

    /** Is told of a copy that has been appended, in place of being shown its event. */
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
   * All up to {@code seen} has been shown to {@code latest}. Only its segments and their successors
   * are followed.
   *
   * @param claim null for a statement, which has one of its own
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
      // A segment that is gone has no length, and reading it fails.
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
   * Takes the copies that are made or no longer due out of the queue. Some stay if the segment is
   * sealed.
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
        // What made an append fail may itself have failed, so the wait for it is short.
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
        // A short append has the better chance between a busy writer's.
        appendBytes =
            stored
                ? Math.min(LARGEST_APPEND, 2 * appendBytes)
                : Math.max(SMALLEST_APPEND, appendBytes / 2);
      }
      seen.put(segment.id(), Math.max(ownEnd, feed.offset()));
    }
  }

  /** All that was unread before the end of the last append is that of appends. */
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

  /** An event that is larger than an append goes alone. */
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
              + "' was not compacted, and has all its events: for a minute, its writers left no moment for a copy. Try again when they are less busy, or with more segments.");
    }
  }
}
