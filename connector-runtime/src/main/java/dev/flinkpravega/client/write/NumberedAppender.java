package dev.flinkpravega.client.write;

import com.google.common.collect.Maps;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.stream.StreamAdmin;
import dev.flinkpravega.client.stream.Streams;
import io.pravega.shared.NameUtils;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.flink.annotation.Internal;

/**
 * Stores numbered rounds exactly once without a transaction, however often and from however many
 * processes at once they are sent. One thread uses it.
 *
 * <p>A segment keeps the number of each writer's last append, and changes it by compare-and-set
 * together with the append. Every try starts from the segments of the same epoch, and takes what a
 * sealed one lacks to the next epoch. A sealed segment never changes, so all tries make the same
 * blocks.
 */
@Internal
public final class NumberedAppender implements AutoCloseable {
  private static final int ROUTES_KEPT = 10_000;

  private final PravegaConnection connection;
  private final Appender appender;
  private final Map<Map.Entry<StreamName, Integer>, Route> routes = new ConcurrentHashMap<>();

  public NumberedAppender(PravegaConnection connection) {
    this.connection = connection;
    appender = new Appender(connection);
  }

  /** Refuses a sealed stream. */
  public static int currentEpoch(PravegaConnection connection, StreamName stream) {
    return Route.current(connection, stream).epoch();
  }

  /**
   * A writer's numbers must rise, and a round may be sent only once all before it are stored.
   * Returns the streams that lack events because they are sealed or deleted.
   *
   * @param epochs where each stream's events start; the same in every try
   * @param gone told of a segment that was truncated away, and so cannot say what it had. Unless
   *     this throws, it is taken to have had nothing.
   */
  public Set<StreamName> append(
      String writer,
      long number,
      Map<StreamName, Integer> epochs,
      Map<StreamName, List<EventBatch>> round,
      Consumer<SegmentId> gone)
      throws InterruptedException {
    if (routes.size() > ROUTES_KEPT) {
      routes.clear();
    }
    Set<StreamName> ended = ConcurrentHashMap.newKeySet();
    Map<Route, List<EventBatch>> left = new ConcurrentHashMap<>();
    List<StreamName> unknown = new ArrayList<>();
    round.forEach(
        (stream, batches) -> {
          Route route = routes.get(Map.entry(stream, Objects.requireNonNull(epochs.get(stream))));
          if (route == null) {
            unknown.add(stream);
          } else {
            left.put(route, batches);
          }
        });
    Streams streams = new Streams(connection);
    SideBySide.run(
        connection,
        unknown,
        stream -> {
          if (streams.exists(stream)) {
            left.put(
                route(stream, Objects.requireNonNull(epochs.get(stream))),
                Objects.requireNonNull(round.get(stream)));
          } else {
            ended.add(stream);
          }
        });
    while (!left.isEmpty()) {
      Numbering numbering = new Numbering(writer, number, gone);
      Map<Route, EventBatch> refused = appender.append(left, numbering);
      Map<Route, Optional<Route>> following = new ConcurrentHashMap<>();
      SideBySide.run(connection, refused.keySet(), route -> following.put(route, next(route)));
      left.clear();
      // A store refuses appends as soon as a seal is queued, while another process's copy may be
      // queued before it. Only now is the segment's answer final.
      appender
          .append(Maps.transformValues(refused, List::of), numbering)
          .forEach(
              (route, events) ->
                  Objects.requireNonNull(following.get(route))
                      .ifPresentOrElse(
                          after -> left.put(after, List.of(events)),
                          () -> ended.add(route.stream())));
    }
    return ended;
  }

  private Route route(StreamName stream, int epoch) {
    Route known = routes.get(Map.entry(stream, epoch));
    Route route = known == null ? Route.ofEpoch(connection, stream, epoch) : known;
    routes.put(Map.entry(stream, epoch), route);
    return route;
  }

  /** A scale seals the old segments a moment before its epoch begins. Empty if none will. */
  private Optional<Route> next(Route refused) throws InterruptedException {
    StreamName stream = refused.stream();
    int epoch = refused.epoch();
    Route known = routes.get(Map.entry(stream, epoch + 1));
    if (known != null) {
      return Optional.of(known);
    }
    for (Retries retries = connection.retries(); !retries.isOver(); retries.pause()) {
      List<Long> open =
          new Streams(connection).exists(stream)
              ? new StreamAdmin(connection).segments(stream)
              : List.of();
      int current = open.stream().mapToInt(NameUtils::getEpoch).max().orElse(-1);
      if (current > epoch) {
        return Optional.of(route(stream, epoch + 1));
      }
      if (current < 0) {
        // The stream may have scaled before it was sealed, and an earlier try may have followed it.
        return refused.segmentIds().stream().anyMatch(this::hasSuccessors)
            ? Optional.of(route(stream, epoch + 1))
            : Optional.empty();
      }
      if (refused.segmentIds().stream().noneMatch(segment -> open.contains(segment.id()))) {
        throw new PravegaException(
            "Stream '" + stream + "' was deleted and made again while rows were written to it.");
      }
    }
    throw connection.unreachable(
        "find the successors of a sealed segment of '" + stream + "'", null, null);
  }

  private boolean hasSuccessors(SegmentId segment) {
    Streams streams = new Streams(connection);
    return streams.exists(segment.stream())
        && !connection.await("follow segment " + segment, streams.successors(segment)).isEmpty();
  }

  @Override
  public void close() {
    appender.close();
  }
}
