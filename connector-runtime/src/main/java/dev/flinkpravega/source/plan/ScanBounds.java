package dev.flinkpravega.source.plan;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.bookmark.Bookmark;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.history.Rewrite;
import dev.flinkpravega.client.history.Span;
import dev.flinkpravega.client.history.TableState;
import dev.flinkpravega.client.index.Indexes;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.RowOffset;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.source.OnTruncation;
import dev.flinkpravega.source.Position;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.split.StreamState;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds where a read of one stream starts and ends, and refuses a read whose rows have been
 * removed. Its methods block.
 */
final class ScanBounds {

  private final PravegaConnection connection;
  private final ScanSettings settings;
  private final JobLookups job;
  private final Streams streams;
  private final Timestamps times;
  private final Semaphore reads = new Semaphore(EventCounts.READS_AT_ONCE);

  ScanBounds(PravegaConnection connection, ScanSettings settings, JobLookups job) {
    this.connection = connection;
    this.settings = settings;
    this.job = job;
    streams = new Streams(connection);
    times = new Timestamps(connection, settings);
  }

  /** Returns the stream's initial state for a job that is not restored. */
  StreamState begin(StreamName stream, FirstStart firstStart) {
    if (settings.resumesAtBookmark()) {
      return resume(stream, Objects.requireNonNull(settings.commitBookmark()));
    }
    if (settings.start().kind() != Position.Kind.BOOKMARK) {
      return open(stream, locateStart(stream, firstStart));
    }
    Bookmark start = bookmark(stream, settings.start());
    StreamState state = open(stream, Optional.of(start.cut()));
    if (state.overwrites() > start.overwrites() && settings.onTruncation() == OnTruncation.FAIL) {
      throw replacedAfter(stream, "bookmark '" + start.name() + "' was set");
    }
    return state;
  }

  /** A replay of dead letters goes on at its bookmark, or starts with the first letter. */
  private StreamState resume(StreamName stream, String name) {
    Optional<Bookmark> last;
    try (Bookmarks bookmarks = new Bookmarks(connection)) {
      last = bookmarks.lookUp(stream, name);
    }
    StreamState state = open(stream, last.map(Bookmark::cut));
    if (last.isPresent() && state.overwrites() > last.get().overwrites()) {
      throw new UnrecoverableException(
          String.format(
              "The dead letters in stream '%1$s' were replaced by INSERT OVERWRITE or TRUNCATE"
                  + " TABLE after replay '%2$s' last ran, so it cannot tell which of them it has"
                  + " read. To replay all that are left, first run"
                  + " CALL sys.drop_bookmark('%1$s', '%2$s').",
              stream, name));
    }
    return state;
  }

  private static UnrecoverableException replacedAfter(StreamName stream, String moment) {
    return new UnrecoverableException(
        String.format(
            "The rows of stream '%s' were replaced by INSERT OVERWRITE or TRUNCATE TABLE "
                + "after %s, so the later rows do not continue the earlier ones. Read the table"
                + " from its start, or set 'scan.on-truncation' = 'skip' to continue with the "
                + "new rows.",
            stream, moment));
  }

  /** Returns the stream cut at which the read starts, or empty for the start of the table. */
  private Optional<Cut> locateStart(StreamName stream, FirstStart firstStart) {
    Position start = settings.start();
    List<Cut> latest = firstStart.latest();
    Supplier<Optional<Cut>> tail =
        () ->
            latest == null
                ? Optional.of(History.stateOf(connection, stream).tail())
                : cutOf(stream, latest);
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
    reads.acquireUninterruptibly();
    try (Indexes indexes = new Indexes(connection)) {
      SegmentRanges history = new SegmentRanges(connection, streams.head(tail.stream()), tail);
      return EventCounts.of(connection, history, settings, indexes)
          .beforeLast(settings.start().events());
    } finally {
      reads.release();
    }
  }

  /**
   * Returns the state of a read that starts at {@code chosen}, or at the start of the table if that
   * is empty.
   */
  StreamState open(StreamName stream, Optional<Cut> chosen) {
    try (History history = new History(connection, stream)) {
      Position until = settings.end();
      if (until != null) {
        return openBounded(history, stream, chosen, until);
      }
      streams.awaitCreation(stream);
      TableState now = history.state(false);
      return stateOf(now, startIn(now, chosen), null);
    }
  }

  private StreamState openBounded(
      History history, StreamName stream, Optional<Cut> chosen, Position until) {
    Optional<Rewrite> own = settings.rewriteOf(connection, stream);
    AtomicBoolean first = new AtomicBoolean();
    TableState now =
        job.once(
            connection,
            stream,
            "state",
            TableState.class,
            () -> {
              first.set(true);
              TableState state = history.state(own.isEmpty());
              // A statement that changes rows uses the tail that it saw when it was submitted.
              return own.map(statement -> state.within(statement.table(history, state)))
                  .orElse(state);
            });
    Optional<Span> named = spanUntil(history, until, now, chosen, own.isEmpty());
    if (named.isPresent()) {
      return stateOf(now, named.get().start, named.get().end);
    }
    Cut start = startIn(now, chosen);
    Cut tail = now.tail();
    if (own.isPresent() && !own.get().start().equals(tail)) {
      throw new UnrecoverableException(
          "This job both replaces rows of stream '"
              + stream
              + "' and reads it for another statement. The stream grew as the job started, so the two would read different rows. The stream is unchanged; run the statements one after the other.");
    }
    return stateOf(now, first.get() || chosen.isEmpty() ? start : notAfter(tail, start), tail);
  }

  private static StreamState stateOf(TableState now, Cut start, @Nullable Cut end) {
    return new StreamState(start.stream(), now.incarnation, now.overwrites, start, end);
  }

  /**
   * Returns the start of the read. It must not lie among rows that an overwrite has replaced but
   * that are still in the stream.
   */
  private Cut startIn(TableState now, Optional<Cut> chosen) {
    if (chosen.isEmpty()) {
      return settings.readsKeptHistory() ? now.head : now.start;
    }
    Cut start = checked(chosen.get(), now);
    CutGeometry geometry = new CutGeometry(connection);
    if (settings.readsKeptHistory()
        || !now.startsAtOverwrite()
        || now.start.equals(now.head)
        || geometry.isAtOrBefore(now.start, start)) {
      return start;
    }
    Position.Kind kind = settings.start().kind();
    if (kind != Position.Kind.TIMESTAMP
        && kind != Position.Kind.LAST
        && settings.onTruncation() == OnTruncation.FAIL) {
      throw replacedAfter(start.stream(), "the position at which this read starts");
    }
    return geometry.later(now.start, start);
  }

  /**
   * Moves the start back to the tail if it lies beyond it. That can happen when another scan fixed
   * the tail before this one looked up its start.
   */
  private Cut notAfter(Cut tail, Cut start) {
    CutGeometry geometry = new CutGeometry(connection);
    // A start cut beyond the tail is the user's error, and a job's bookmark must not move back.
    if (settings.start().kind() == Position.Kind.STREAM_CUT
        || settings.commitBookmark() != null
        || geometry.isAtOrBefore(start, tail)) {
      return start;
    }
    Map<Long, RowOffset> earlier = new HashMap<>(geometry.earlier(start, tail).positions());
    // That cut lies between events. Restores the start's row position in each event that lies
    // before the tail.
    start
        .positions()
        .forEach(
            (segment, position) -> {
              if (position.offset() < tail.offsetIn(segment)) {
                earlier.replace(segment, RowOffset.of(position.offset()), position);
              }
            });
    return Cut.at(start.stream(), earlier);
  }

  /** Empty if the read ends at the tail. */
  private Optional<Span> spanUntil(
      History history, Position until, TableState now, Optional<Cut> chosen, boolean maySkip) {
    StreamName stream = now.head.stream();
    boolean skips = maySkip && settings.onTruncation() == OnTruncation.SKIP;
    switch (until.kind()) {
      case SNAPSHOT:
        Span snapshot = history.past(now).snapshot(until.snapshotId());
        return Optional.of(new Span(chosen.orElse(snapshot.start), snapshot.end));
      case BOOKMARK:
        Bookmark bookmark = bookmark(stream, until);
        return Optional.of(
            spanUntil(
                history,
                bookmark.cut(),
                OptionalLong.of(bookmark.overwrites()),
                now,
                chosen,
                skips));
      case TIMESTAMP:
        Optional<Cut> noted = times.after(stream, until.epochMillis());
        if (noted.isPresent()) {
          return Optional.of(
              spanUntil(history, noted.get(), OptionalLong.empty(), now, chosen, skips));
        }
        // An index finds the end among the current rows, and possibly none of them is that early.
        Cut end = times.afterRows(stream, until.epochMillis());
        return Optional.of(
            now.startsAtCompaction()
                ? spanUntil(history, end, OptionalLong.empty(), now, chosen, skips)
                : new Span(
                    startIn(now, chosen), new CutGeometry(connection).later(end, now.start)));
      default:
        return cutOf(stream, until.cuts())
            .map(cut -> spanUntil(history, cut, OptionalLong.empty(), now, chosen, skips));
    }
  }

  /**
   * Returns the range up to {@code end}. Unless {@code skips} allows it, a read whose rows have
   * been removed is refused, because an empty result would claim that the table was empty then.
   */
  private Span spanUntil(
      History history,
      Cut end,
      OptionalLong overwrites,
      TableState now,
      Optional<Cut> chosen,
      boolean skips) {
    checked(end, now);
    boolean overwritten = now.overwrites > overwrites.orElse(Long.MAX_VALUE);
    Optional<Cut> start =
        chosen.isPresent() || settings.readsKeptHistory()
            ? Optional.of(startIn(now, chosen)).filter(cut -> !overwritten || skips)
            : history.past(now).startFor(end, overwrites);
    if (start.isPresent()) {
      return new Span(start.get(), end);
    }
    boolean nothingLeft = new CutGeometry(connection).isAtOrBefore(end, now.start);
    if (now.startsAtCompaction() && !overwritten) {
      throw gone(end.stream(), "has been compacted or emptied");
    } else if (skips) {
      return new Span(now.start, nothingLeft ? now.start : end);
    } else if (overwritten || !nothingLeft) {
      throw gone(end.stream(), "has been overwritten or emptied");
    }
    throw new UnrecoverableException(
        String.format(
            "This read ends at %s, and all events of stream '%s' before that are gone: it"
                + " was overwritten or truncated. End the read later. To run a query without "
                + "those events, set 'scan.on-truncation' = 'skip'.",
            nameOf(Objects.requireNonNull(settings.end())), end.stream()));
  }

  private UnrecoverableException gone(StreamName stream, String fate) {
    return new UnrecoverableException(
        String.format(
            "Stream '%s' %s since %s, at which this read ends, and its rows of that time are no longer kept. End the read later. 'history.retention' says how long they are kept.",
            stream, fate, nameOf(Objects.requireNonNull(settings.end()))));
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

  /**
   * Refuses a cut of a deleted stream with the same name. The low half of a segment's id is its
   * number, which Pravega never reuses under one stream name.
   */
  private static Cut checked(Cut cut, TableState now) {
    if (cut.offsets().keySet().stream().anyMatch(id -> id.intValue() < (int) now.incarnation)) {
      throw new UnrecoverableException(
          "A stream cut belongs to an earlier stream named '"
              + cut.stream()
              + "', which was deleted. Fix 'scan.start-streamcuts' or 'scan.end-streamcuts'.");
    }
    return cut;
  }
}
