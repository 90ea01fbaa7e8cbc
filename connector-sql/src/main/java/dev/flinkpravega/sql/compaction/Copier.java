package dev.flinkpravega.sql.compaction;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.client.history.CompactionClaim;
import dev.flinkpravega.client.read.SegmentFeed;
import dev.flinkpravega.client.read.SegmentStores;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.client.write.ConditionalAppender;
import dev.flinkpravega.client.write.Packer;
import dev.flinkpravega.client.write.StoredRow;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.scan.Ranges;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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
 * are left out. A copy counts as made once it has been read back.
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

    /** False once its keys have later events, such as the copy itself. */
    boolean isDue(Copy copy);

    /** The segment that takes the next events of its keys. */
    SegmentId target(Copy copy, Cut tail);
  }

  private final PravegaConnection connection;
  private final Originals latest;
  private final @Nullable CompactionClaim claim;
  private final SegmentStores stores;
  private final Packer packer;
  private final List<Copy> held = new ArrayList<>();
  private long heldBytes;
  private int appendBytes = LARGEST_APPEND;
  private Cut seen;
  private Retries progress = new Retries(PATIENCE);
  private volatile CompletableFuture<Boolean> news = new CompletableFuture<>();

  /**
   * All up to {@code seen} has been shown to {@code latest}.
   *
   * @param claim null for a statement, which has one of its own
   */
  public Copier(
      PravegaConnection connection, Originals latest, @Nullable CompactionClaim claim, Cut seen) {
    this.connection = connection;
    this.latest = latest;
    this.claim = claim;
    this.seen = seen;
    stores = new SegmentStores(connection);
    packer = new Packer(connection.settings().maxEventBytes());
  }

  /** Reads to the tail, and returns it. */
  Cut catchUp() {
    Cut tail = new Streams(connection).tail(seen.stream());
    if (!tail.equals(seen)) {
      Ranges.read(connection, seen, tail, latest::note);
    }
    seen = tail;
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
   * Takes the copies that are no longer due out of the queue. Some stay if the segment is sealed.
   */
  private void append(SegmentId segment, Deque<Copy> copies) {
    long start = Objects.requireNonNull(seen.offsets().get(segment.id()));
    try (SegmentFeed feed =
            stores.read(
                segment, start, Long.MAX_VALUE, () -> CHUNK_BYTES, () -> news.complete(true));
        ConditionalAppender appender = new ConditionalAppender(connection, segment)) {
      long leastLength = start;
      while (!copies.isEmpty()) {
        requireProgress();
        CompletableFuture<Boolean> more = new CompletableFuture<>();
        news = more;
        drain(segment, feed);
        if (feed.state() != SegmentFeed.State.READING) {
          break;
        }
        long length = feed.offset();
        // What made an append fail may itself have failed, so the wait for it is short.
        if (length < leastLength
            && connection.await(
                "read segment " + segment, more.completeOnTimeout(false, 1, TimeUnit.SECONDS))) {
          continue;
        }
        List<StoredRow> rows = nextRows(copies);
        List<byte[]> events = packer.events(rows);
        BooleanSupplier append = () -> appender.append(length, events);
        boolean stored =
            !events.isEmpty()
                && (claim == null
                    ? append.getAsBoolean()
                    : claim.append(events, rows.size(), append));
        leastLength =
            length
                + (stored
                    ? events.stream().mapToLong(event -> event.length + Long.BYTES).sum()
                    : 1);
        // A short append has the better chance between a busy writer's.
        appendBytes =
            stored
                ? Math.min(LARGEST_APPEND, 2 * appendBytes)
                : Math.max(SMALLEST_APPEND, appendBytes / 2);
      }
      Map<Long, Long> offsets = new HashMap<>(seen.offsets());
      offsets.put(segment.id(), feed.offset());
      seen = new Cut(seen.stream(), offsets);
    }
  }

  private void drain(SegmentId segment, SegmentFeed feed) {
    while (feed.refill()) {
      long offset = feed.offset();
      for (byte[] payload = feed.next(); payload != null; payload = feed.next()) {
        latest.note(new Event(segment, offset, payload));
        offset = feed.offset();
      }
    }
  }

  /** They stay in the queue. An event that is larger than an append goes alone. */
  private List<StoredRow> nextRows(Deque<Copy> copies) {
    List<Copy> next = new ArrayList<>();
    int bytes = 0;
    while (!copies.isEmpty()
        && (next.isEmpty() || bytes + copies.getFirst().row.length <= appendBytes)) {
      Copy copy = copies.removeFirst();
      if (latest.isDue(copy)) {
        next.add(copy);
        bytes += Long.BYTES + copy.row.length;
      } else {
        progress = new Retries(PATIENCE);
      }
    }
    for (int i = next.size() - 1; i >= 0; i--) {
      copies.addFirst(next.get(i));
    }
    return next.stream().map(copy -> copy.row).collect(Collectors.toList());
  }

  private void requireProgress() {
    if (progress.isOver()) {
      throw new PravegaException(
          "Stream '"
              + seen.stream()
              + "' was not compacted, and has all its events: for a minute, its writers left no moment for a copy. Try again when they are less busy, or with more segments.");
    }
  }
}
