package dev.flinkpravega.client.history;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Finds a table's earlier states by snapshot, time or position. A state is kept for as long as the
 * stream has all of its events. The {@link History} that created this object must stay open.
 */
@Internal
public final class Past {
  /**
   * A time in a gap up to this long resolves to the snapshot before it. A streaming sink takes
   * snapshots more often than this.
   */
  private static final Duration SHORT_GAP = Duration.ofSeconds(15);

  /**
   * A time may lie this far in the future, because the session's clock may be ahead of this one.
   */
  private static final Duration NEAR_FUTURE = Duration.ofSeconds(5);

  private final History history;
  private final SnapshotLog log;
  private final StreamName stream;
  private final TableState now;
  private final CutGeometry geometry;
  private final long headHash;

  Past(History history, TableState now) {
    this.history = history;
    this.now = now;
    log = history.store.log;
    stream = history.store.stream;
    geometry = new CutGeometry(history.store.connection);
    headHash = Entry.hashOf(now.head);
  }

  /**
   * Returns where the table started at this entry. Empty if the stream was truncated beyond that.
   */
  private Optional<Cut> keptStartOf(Entry entry) {
    return history
        .baseOf(entry)
        .map(base -> base.write.start())
        .filter(start -> geometry.later(now.head, start).equals(start))
        .or(() -> Optional.of(now.head).filter(head -> entry.headHash == headHash));
  }

  /** Returns the events of a snapshot. Refuses one that never existed or is no longer kept. */
  public Span snapshot(long id) {
    Optional<Entry> found =
        log.search(now.last, entry -> entry.id < id)
            .after
            .filter(entry -> entry.id == id && entry.isSnapshot());
    Optional<Cut> start = found.flatMap(this::keptStartOf);
    if (start.isEmpty()) {
      throw new UnrecoverableException(
          String.format(
              "Stream '%s' %s snapshot %d. %s",
              stream,
              id > 0 && id <= now.last.id ? "no longer keeps" : "has no",
              id,
              oldest()
                  .map(first -> "It keeps snapshots " + first.id + " to " + now.last.id + ".")
                  .orElse("It keeps none.")));
    }
    return new Span(start.get(), found.orElseThrow().cut);
  }

  /** The last snapshot that was taken, unless the log no longer has it. */
  public Optional<Entry> latest() {
    return now.last.id == 0 || now.last.isSnapshot()
        ? Optional.of(now.last).filter(Entry::isSnapshot)
        : log.search(now.last, entry -> entry.id < now.last.id).after.filter(Entry::isSnapshot);
  }

  /** The first snapshot that is kept. */
  public Optional<Entry> oldest() {
    AtomicReference<@Nullable Entry> first = new AtomicReference<>();
    snapshots(entry -> !first.compareAndSet(null, entry));
    return Optional.ofNullable(first.get());
  }

  /** Gives the kept snapshots to the visitor, oldest first, for as long as that returns true. */
  public void snapshots(Predicate<Entry> visitor) {
    log.search(now.last, entry -> keptStartOf(entry).isEmpty())
        .after
        .ifPresent(first -> read(first, entry -> !entry.isSnapshot() || visitor.test(entry)));
  }

  private void read(Entry first, Predicate<Entry> visitor) {
    if (!log.read(first.offset, now.last.end, visitor)) {
      throw new PravegaException(
          "The history of stream '" + stream + "' expired while it was read. Try again.");
    }
  }

  /**
   * Lists compactions, each as the span from its start to the end of its copies. The list runs from
   * the latest back to the first that meets the condition, or to the oldest that is kept.
   */
  public List<Span> compactionsBackTo(Predicate<Span> last) {
    List<Span> spans = new ArrayList<>();
    Optional<Entry> base = Optional.ofNullable(now.base);
    while (base.flatMap(this::keptStartOf).isPresent()
        && (spans.isEmpty() || !last.test(spans.get(spans.size() - 1)))) {
      Entry entry = base.orElseThrow();
      if (isEndOfCompaction(entry)) {
        spans.add(new Span(entry.write.start(), entry.cut));
      }
      base = log.at(entry.earlier[0]).flatMap(history::baseOf);
    }
    return spans;
  }

  private static boolean isEndOfCompaction(Entry entry) {
    return entry.write.author.operation == Operation.COMPACT
        && entry.write.start == Write.Start.MOVES;
  }

  /**
   * Whether all events from the table's start to its tail are the copies of one compaction, so that
   * each key has one event. The state must include its tail.
   */
  public boolean isOnlyCopies() {
    Entry base = now.base;
    if (base == null
        || !isEndOfCompaction(base)
        || !base.cut.equals(now.tail())
        || !base.write.start().equals(now.start)) {
      return false;
    }
    AtomicLong copied = new AtomicLong();
    log.search(now.last, entry -> geometry.isAtOrBefore(entry.cut, now.start))
        .after
        .ifPresent(
            first ->
                read(
                    first,
                    entry -> {
                      if (entry.isSnapshot()
                          && entry.write.author.id.equals(base.write.author.id)) {
                        copied.addAndGet(entry.write.bytes);
                      }
                      return true;
                    }));
    return now.start.bytesUntil(base.cut).equals(OptionalLong.of(copied.get()));
  }

  /** Receives each snapshot whose events may still be in the stream, oldest first. */
  public interface Visitor {
    /**
     * {@code onlyCopies} says whether all events since the previous snapshot are a compaction's
     * copies.
     */
    void visit(Entry snapshot, boolean onlyCopies);
  }

  public void writes(Visitor visitor) {
    AtomicReference<Cut> before = new AtomicReference<>(now.head);
    log.search(now.last, entry -> false)
        .after
        .ifPresent(
            first ->
                read(
                    first,
                    entry -> {
                      Cut previous = Objects.requireNonNull(before.getAndSet(entry.cut));
                      if (entry.isSnapshot()) {
                        visitor.visit(
                            entry,
                            entry.write.author.operation == Operation.COMPACT
                                && entry.write.isAllBetween(previous, entry.cut));
                      }
                      return true;
                    }));
  }

  /**
   * Returns the number of the snapshot that was current at a time. The state must include its tail.
   *
   * @param zone the time zone for the times in an error
   */
  public long snapshotAt(Instant time, ZoneId zone) {
    long millis = time.toEpochMilli();
    long present = Math.max(now.last.time, System.currentTimeMillis());
    String start =
        "Stream '"
            + stream
            + "' cannot be read as of "
            + text(millis, zone)
            + " (times are in zone "
            + zone
            + "): ";
    if (millis > present + NEAR_FUTURE.toMillis()) {
      throw new UnrecoverableException(
          start + "that is in the future. It is now " + text(present, zone) + ".");
    }
    SnapshotLog.Border border = log.search(now.last, entry -> entry.time <= millis);
    Optional<Entry> kept =
        border.before.filter(entry -> entry.id > 0 && keptStartOf(entry).isPresent());
    Optional<Entry> first = oldest();
    if (kept.isEmpty() || first.isEmpty() || kept.get().id < first.get().id) {
      throw new UnrecoverableException(
          start
              + first
                  .map(
                      entry ->
                          "the earliest time that it keeps is "
                              + text(entry.time, zone)
                              + ", of snapshot "
                              + entry.id
                              + ".")
                  .orElse(
                      "it keeps no snapshot. This connector's statements and jobs take them as they write."));
    }
    Entry before = kept.get();
    Entry after = border.after.orElse(null);
    long quietUntil = after == null ? before.time : after.quietUntil;
    boolean sampled =
        before.kind == Entry.Kind.CLAIM || isSample(before) || (after != null && isSample(after));
    if (millis <= quietUntil
        || !geometry.hasEventsBetween(before.cut, after == null ? now.tail() : after.cut)
        || (sampled
            && (after == null ? present : after.time) - quietUntil <= SHORT_GAP.toMillis())) {
      return before.id;
    }
    throw new UnrecoverableException(
        String.format(
            "%sa writer that takes no snapshots wrote at about that time, so the table's rows then are not known. The nearest times that can be read are %s (snapshot %d) and %s.",
            start,
            text(quietUntil, zone),
            before.id,
            after == null
                ? "the present, without a time"
                : text(after.time, zone) + " (snapshot " + after.id + ")"));
  }

  /** Whether the entry comes from a job that takes a snapshot every few seconds. */
  private static boolean isSample(Entry entry) {
    Author author = entry.write.author;
    return author.operation == Operation.STREAMING
        || (author.operation == Operation.EXTERNAL && !author.jobId.isEmpty());
  }

  private static String text(long millis, ZoneId zone) {
    return DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss.SSS")
        .format(Instant.ofEpochMilli(millis).atZone(zone));
  }

  /**
   * Returns where a read must start to give the table as it was at a position. Empty if that state
   * is no longer kept. Events that a retention policy has removed count as never written, unless it
   * has removed all of them.
   *
   * @param overwrites the number of overwrites at that position, if it is known
   */
  public Optional<Cut> startFor(Cut end, OptionalLong overwrites) {
    long count = overwrites.orElse(Long.MAX_VALUE);
    Predicate<Entry> isEarly =
        entry -> entry.overwrites <= count && geometry.isAtOrBefore(entry.cut, end);
    boolean current = now.base == null ? now.overwrites <= count : isEarly.test(now.base);
    Optional<Entry> then = Optional.of(now.last);
    Optional<Cut> start = Optional.of(history.startOf(Optional.ofNullable(now.base), now.head));
    if (!current) {
      SnapshotLog.Border border = log.search(now.last, isEarly);
      then = border.before;
      // Before the log's first entry, the table started at the head that the first entry recorded.
      start =
          then.or(
                  () ->
                      border.after.filter(
                          first -> first.base == Entry.NONE && first.overwrites <= count))
              .flatMap(this::keptStartOf)
              .or(() -> Optional.of(now.head).filter(head -> !head.isPastOrigin()));
    }
    // A stream cut alone does not say whether it was taken before or after a truncation at the same
    // position.
    Optional<Cut> emptied =
        then.flatMap(history::baseOf)
            .filter(base -> count != Long.MAX_VALUE || !base.write.replaces())
            .map(base -> base.write.start());
    return start.filter(
        cut ->
            !cut.isPastOrigin()
                || emptied.equals(Optional.of(cut))
                || !geometry.isAtOrBefore(end, cut));
  }
}
