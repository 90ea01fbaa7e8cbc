package dev.flinkpravega.source.scan;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.read.SegmentFeed;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.split.SegmentSplit;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** Plans and reads the range between two stream cuts of one stream. Its methods block. */
@Internal
public final class Ranges {
  private static final int READ_AHEAD_BYTES = 4 << 20;

  private Ranges() {}

  /** See {@link ReadPlan#groups}. */
  public static List<List<SegmentSplit>> groups(
      PravegaConnection connection, Cut from, @Nullable Cut until) {
    return ReadPlan.groups(
        from, until, graph(connection, from, until), sealed(connection, from.stream()));
  }

  /** See {@link ReadPlan#ranges}. The graph must have been built for the same cuts. */
  public static NavigableMap<Long, SegmentSplit> bySegment(
      PravegaConnection connection, Cut from, @Nullable Cut until, SegmentGraph graph) {
    return ReadPlan.ranges(from, until, graph, sealed(connection, from.stream()));
  }

  public static BooleanSupplier sealed(PravegaConnection connection, StreamName stream) {
    return () ->
        connection.await(
            "look up stream '" + stream + "'", new Streams(connection).isSealed(stream));
  }

  public static SegmentGraph graph(PravegaConnection connection, Cut from, @Nullable Cut until) {
    Set<Long> roots = new HashSet<>(from.offsets().keySet());
    if (until != null) {
      roots.addAll(until.offsets().keySet());
    }
    return new SegmentGraph(
        roots, level -> new Streams(connection).successors(from.stream(), level));
  }

  /** Passes each event to the visitor, in order for each key, until the visitor returns false. */
  public static void read(
      PravegaConnection connection, Cut from, Cut until, Predicate<Event> visitor) {
    requireWholeEvents(from, until);
    read(connection, from.stream(), groups(connection, from, until), visitor);
  }

  private static void requireWholeEvents(Cut from, Cut until) {
    if (from.isInsideEvents() || until.isInsideEvents()) {
      throw new IllegalArgumentException(
          "Cannot read whole events from "
              + from
              + " until "
              + until
              + ", because a cut lies inside an event.");
    }
  }

  /**
   * Passes every event to the visitor, one segment after another in the order of their ids. A batch
   * query applies a key's events in that order, however they were routed.
   */
  public static void readInOrder(
      PravegaConnection connection, Cut from, Cut until, Consumer<Event> visitor) {
    requireWholeEvents(from, until);
    for (SegmentSplit range :
        bySegment(connection, from, until, graph(connection, from, until)).values()) {
      read(
          connection,
          range.segment(),
          range.offset(),
          range.endOffset(),
          event -> {
            visitor.accept(event);
            return true;
          });
    }
  }

  /**
   * Passes the events between two event boundaries of one segment to the visitor, until it returns
   * false.
   */
  public static void read(
      PravegaConnection connection,
      SegmentId segment,
      long start,
      long end,
      Predicate<Event> visitor) {
    read(
        connection,
        segment.stream(),
        List.of(List.of(SegmentSplit.range(segment, start, end))),
        visitor);
  }

  private static void read(
      PravegaConnection connection,
      StreamName stream,
      List<List<SegmentSplit>> groups,
      Predicate<Event> visitor) {
    Reader reader = new Reader();
    try (StreamScanner<Reader> scanner =
        new StreamScanner<>(connection, READ_AHEAD_BYTES, reader)) {
      groups.forEach(group -> group.forEach(scanner::add));
      while (!scanner.isDrained()) {
        Event event = scanner.next();
        if (event == null) {
          CompletableFuture<Void> reply = reader.expect();
          if (scanner.advance() == StreamScanner.Progress.NONE) {
            connection.await("read stream '" + stream + "'", reply);
          }
        } else if (!visitor.test(event)) {
          return;
        }
      }
    }
  }

  private static final class Reader
      implements StreamScanner.Listener<Reader>, StreamScanner.Output {
    private volatile CompletableFuture<Void> reply = new CompletableFuture<>();

    CompletableFuture<Void> expect() {
      CompletableFuture<Void> next = new CompletableFuture<>();
      reply = next;
      return next;
    }

    @Override
    public Reader opened(SegmentSplit split) {
      return this;
    }

    @Override
    public void closed(String splitId) {}

    @Override
    public void truncated(SegmentId segment, SegmentFeed feed) {
      throw new UnrecoverableException(
          "Stream '"
              + segment.stream()
              + "' was truncated while the statement read it. Run it again.");
    }

    @Override
    public void ready() {
      reply.complete(null);
    }

    @Override
    public long watermark() {
      return Long.MIN_VALUE;
    }

    @Override
    public void flush(long offset) {}
  }
}
