package dev.flinkpravega.source.plan;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.bookmark.Bookmark;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.index.Indexes;
import dev.flinkpravega.client.rewrite.CompactionLease;
import dev.flinkpravega.client.rewrite.Overwrites;
import dev.flinkpravega.client.rewrite.Rewrite;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.source.OnTruncation;
import dev.flinkpravega.source.Position;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.split.StreamState;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds where a read of one stream starts and ends, and refuses one whose rows are gone. It blocks.
 */
final class ScanBounds {
  private static final int MOST_TRIES = 20;

  private final PravegaConnection connection;
  private final ScanSettings settings;
  private final JobLookups job;
  private final Streams streams;
  private final Timestamps times;

  ScanBounds(PravegaConnection connection, ScanSettings settings, JobLookups job) {
    this.connection = connection;
    this.settings = settings;
    this.job = job;
    streams = new Streams(connection);
    times = new Timestamps(connection, settings.index());
  }

  /** The stream as a job without state starts it. */
  StreamState begin(StreamName stream, FirstStart firstStart) {
    if (settings.start().kind() != Position.Kind.BOOKMARK) {
      return open(stream, locateStart(stream, firstStart));
    }
    Bookmark start = bookmark(stream, settings.start());
    StreamState state = open(stream, Optional.of(start.cut()));
    if (state.overwrites() > start.overwrites() && settings.onTruncation() == OnTruncation.FAIL) {
      throw new UnrecoverableException(
          String.format(
              "The rows of stream '%s' were replaced by INSERT OVERWRITE or TRUNCATE TABLE after bookmark '%s' was set, so what follows it does not continue what came before. Read the table from its start, or set 'scan.on-truncation' = 'skip' to go on with the new rows.",
              stream, start.name()));
    }
    return state;
  }

  /** Empty for the stream's head. */
  private Optional<Cut> locateStart(StreamName stream, FirstStart firstStart) {
    if (settings.resumesAtBookmark()) {
      try (Bookmarks bookmarks = new Bookmarks(connection)) {
        return bookmarks.find(stream, Objects.requireNonNull(settings.commitBookmark()));
      }
    }
    Position start = settings.start();
    List<Cut> latest = firstStart.latest();
    Supplier<Optional<Cut>> tail =
        () -> latest == null ? Optional.of(streams.tail(stream)) : cutOf(stream, latest);
    switch (start.kind()) {
      case LATEST:
        return tail.get();
      case LAST:
        return firstStart.searched(stream, () -> tail.get().map(this::beforeLastEvents));
      case TIMESTAMP:
        return firstStart.searched(stream, () -> times.before(stream, start.epochMillis()));
      default:
        return cutOf(stream, start.cuts());
    }
  }

  private Cut beforeLastEvents(Cut tail) {
    try (Indexes indexes = new Indexes(connection)) {
      History history = new History(connection, streams.head(tail.stream()), tail);
      return new EventCounts(
              connection, history, settings.index().forEvents(indexes, tail.stream()))
          .beforeLast(settings.start().events());
    }
  }

  /** Without a cut to begin at, the stream is read from its head. */
  StreamState open(StreamName stream, Optional<Cut> chosen) {
    Position until = settings.end();
    if (until == null) {
      streams.awaitCreation(stream);
      Snapshot now = snapshot(stream, () -> null);
      return now.state(chosen.map(now::checked).orElse(now.head), null);
    }
    Optional<Rewrite> own = settings.rewriteOf(connection, stream);
    AtomicBoolean first = new AtomicBoolean();
    Snapshot now =
        job.once(
            connection,
            stream,
            "snapshot",
            Snapshot.class,
            () -> {
              first.set(true);
              return own.map(this::snapshotFor)
                  .orElseGet(() -> snapshot(stream, () -> streams.tail(stream)));
            });
    Cut start = chosen.map(now::checked).orElse(now.head);
    boolean skips = settings.onTruncation() == OnTruncation.SKIP && own.isEmpty();
    Optional<Cut> named = locateEnd(until, now, chosen.isEmpty(), skips);
    if (named.isPresent()) {
      return now.state(start, named.get());
    }
    Cut tail = Objects.requireNonNull(now.tail);
    if (own.isPresent() && !own.get().start().equals(tail)) {
      throw new UnrecoverableException(
          "This job both replaces rows of stream '"
              + stream
              + "' and reads it for another statement. The stream grew as the job started, so the two would read different rows. The stream is unchanged; run the statements one after the other.");
    }
    return now.state(first.get() || chosen.isEmpty() ? start : notAfter(tail, start), tail);
  }

  /** Another scan took the tail before this one looked up its start, which may have passed it. */
  private Cut notAfter(Cut tail, Cut start) {
    CutGeometry geometry = new CutGeometry(connection);
    // A stream cut is the user's own mistake, and a job's bookmark must not move back.
    return settings.start().kind() == Position.Kind.STREAM_CUT
            || settings.commitBookmark() != null
            || geometry.isAtOrBefore(start, tail)
        ? start
        : geometry.earlier(start, tail);
  }

  /** Empty for the tail. */
  private Optional<Cut> locateEnd(Position until, Snapshot now, boolean fromHead, boolean skips) {
    StreamName stream = now.head.stream();
    Optional<Cut> named;
    boolean overwritten = false;
    if (until.kind() == Position.Kind.BOOKMARK) {
      Bookmark bookmark = bookmark(stream, until);
      overwritten = now.overwrites > bookmark.overwrites();
      named = Optional.of(bookmark.cut());
    } else if (until.kind() == Position.Kind.TIMESTAMP) {
      named = times.after(stream, until.epochMillis());
      if (named.isEmpty()) {
        // An index goes by the rows that there are now, of which none may be that early.
        Cut end = times.afterRows(stream, until.epochMillis());
        return Optional.of(fromHead ? uncompacted(end, until) : end);
      }
    } else {
      named = cutOf(stream, until.cuts());
    }
    if (named.isEmpty()) {
      return named;
    }
    Cut end = now.checked(named.get());
    if (overwritten && !skips) {
      throw gone(stream, "has been overwritten or emptied", until);
    }
    return Optional.of(fromHead ? untruncated(uncompacted(end, until), until, now, skips) : end);
  }

  private Cut uncompacted(Cut end, Position until) {
    if (!CompactionLease.isWholeAt(connection, end)) {
      throw gone(end.stream(), "has been compacted", until);
    }
    return end;
  }

  /** An empty result would say that the table had no rows then, and nobody knows that any more. */
  private Cut untruncated(Cut end, Position until, Snapshot now, boolean skips) {
    if (!now.isTruncated() || !new CutGeometry(connection).isAtOrBefore(end, now.head)) {
      return end;
    }
    if (!skips) {
      throw new UnrecoverableException(
          String.format(
              "This read ends at %s, and all events of stream '%s' before that are gone: it was overwritten or truncated. End the read later. A query that is to go on without them can set 'scan.on-truncation' = 'skip'.",
              nameOf(until), end.stream()));
    }
    return now.head;
  }

  private static UnrecoverableException gone(StreamName stream, String fate, Position until) {
    return new UnrecoverableException(
        String.format(
            "Stream '%s' %s since %s, at which this read ends, so its rows of that time are gone. End the read later.",
            stream, fate, nameOf(until)));
  }

  private static String nameOf(Position end) {
    return end.kind() == Position.Kind.STREAM_CUT
        ? "the cut in 'scan.end-streamcuts'"
        : end.toString();
  }

  private Bookmark bookmark(StreamName stream, Position position) {
    return job.once(
        connection,
        stream,
        position.toString(),
        Bookmark.class,
        () -> {
          try (Bookmarks bookmarks = new Bookmarks(connection)) {
            return bookmarks.named(stream, position.bookmarkName());
          }
        });
  }

  static Optional<Cut> cutOf(StreamName stream, List<Cut> cuts) {
    return cuts.stream().filter(cut -> cut.stream().equals(stream)).findAny();
  }

  /** A statement took its tail as it was submitted, which is before the head is looked up. */
  private Snapshot snapshotFor(Rewrite statement) {
    Snapshot now = snapshot(statement.start().stream(), statement::start);
    statement.checkReadable(connection);
    if (!CompactionLease.isWholeAt(connection, statement.start())) {
      throw statement.overtaken("a compaction moved the table's rows");
    }
    return now;
  }

  /**
   * The head is looked up before the tail. A compaction in between then fails the read as a
   * truncation; the other way round, the read would silently lack the rows that were copied.
   */
  private Snapshot snapshot(StreamName stream, Supplier<@Nullable Cut> tail) {
    Overwrites overwrites = new Overwrites(connection);
    long count = overwrites.settled(stream);
    for (int tries = 0; tries < MOST_TRIES; tries++) {
      Cut head = streams.head(stream);
      Snapshot now = new Snapshot(streams.incarnation(head), count, head, tail.get());
      count = overwrites.settled(stream);
      if (count == now.overwrites) {
        return now;
      }
    }
    throw new PravegaException("Stream '" + stream + "' keeps being overwritten. Try again.");
  }

  /** A stream between two overwrites. */
  private static final class Snapshot {
    final long incarnation;
    final long overwrites;
    final Cut head;

    /** Null for an unbounded read. */
    final @Nullable Cut tail;

    Snapshot(long incarnation, long overwrites, Cut head, @Nullable Cut tail) {
      this.incarnation = incarnation;
      this.overwrites = overwrites;
      this.head = head;
      this.tail = tail;
    }

    StreamState state(Cut start, @Nullable Cut end) {
      return new StreamState(head.stream(), incarnation, overwrites, start, end);
    }

    /** The high half of a segment's id is its epoch. */
    boolean isTruncated() {
      return head.offsets().entrySet().stream()
          .anyMatch(at -> at.getValue() != 0 || at.getKey() >>> Integer.SIZE != 0);
    }

    /** The low half of a segment's id is its number, which never repeats under one name. */
    Cut checked(Cut cut) {
      if (cut.offsets().keySet().stream().anyMatch(id -> id.intValue() < (int) incarnation)) {
        throw new UnrecoverableException(
            "A stream cut belongs to an earlier stream named '"
                + cut.stream()
                + "', which was deleted. Fix 'scan.start-streamcuts' or 'scan.end-streamcuts'.");
      }
      return cut;
    }
  }
}
