package dev.flinkpravega.client.write;

import com.google.common.collect.Maps;
import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.stream.Streams;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Stores numbered rounds exactly once without a transaction, even if they are sent repeatedly or by
 * several processes at once. One thread uses it.
 *
 * <p>A segment keeps the number of each writer's last append, and changes it by compare-and-set
 * together with the append. Every try starts from the segments of the same epoch, and takes what a
 * sealed segment lacks to the next epoch. A sealed segment never changes, so all tries build the
 * same blocks.
 *
 * <p>A stream that was deleted and created again gets the whole round, starting from its first
 * epoch.
 */
@Internal
public final class NumberedAppender implements AutoCloseable {
  private static final int STREAMS_KEPT = 10_000;

  private final PravegaConnection connection;
  private final @Nullable StreamCreation creation;
  private final Appender appender;
  private final Map<StreamName, Incarnation> known = new ConcurrentHashMap<>();

  /**
   * @param creation how to create a deleted stream again; null to leave that to others
   */
  public NumberedAppender(PravegaConnection connection, @Nullable StreamCreation creation) {
    this.connection = connection;
    this.creation = creation;
    appender = new Appender(connection);
  }

  /**
   * Appends a round. A writer's numbers must rise, and a round may be sent only once all before it
   * are stored. Returns the streams that lack events because they are sealed or deleted, and were
   * not created again in time.
   *
   * @param epochs where each stream's events start; the same in every try
   * @param gone is called for a segment that was truncated away, and so cannot say what it had.
   *     Unless this throws, the segment is assumed to have had nothing.
   */
  public Set<StreamName> append(
      String writer,
      long number,
      Map<StreamName, StreamEpoch> epochs,
      Map<StreamName, List<EventBatch>> round,
      Consumer<SegmentId> gone)
      throws InterruptedException {
    if (known.size() > STREAMS_KEPT) {
      known.clear();
    }
    Numbering numbering = new Numbering(writer, number, gone);
    Map<StreamName, List<EventBatch>> left = new HashMap<>(round);
    Set<StreamName> ended = tryToAppend(numbering, epochs, left);
    Retries retries = RouteFinder.whileMadeAgain(connection);
    for (boolean over = false; !ended.isEmpty() && !over; over = retries.isOver()) {
      retries.pause();
      left.keySet().retainAll(ended);
      ended = tryToAppend(numbering, epochs, left);
    }
    return ended;
  }

  private Set<StreamName> tryToAppend(
      Numbering numbering,
      Map<StreamName, StreamEpoch> epochs,
      Map<StreamName, List<EventBatch>> round)
      throws InterruptedException {
    Set<StreamName> ended = ConcurrentHashMap.newKeySet();
    Map<Route, List<EventBatch>> left = new ConcurrentHashMap<>();
    SideBySide.run(
        connection,
        round.entrySet(),
        rows -> {
          StreamName stream = rows.getKey();
          StreamEpoch epoch = Objects.requireNonNull(epochs.get(stream));
          incarnationOf(stream)
              .ifPresentOrElse(
                  found -> left.put(found.startFor(epoch), rows.getValue()),
                  () -> ended.add(stream));
        });
    while (!left.isEmpty()) {
      Map<Route, EventBatch> refused = appender.append(left, numbering);
      Map<Route, Optional<Route>> following = new ConcurrentHashMap<>();
      SideBySide.run(
          connection,
          refused.keySet(),
          route ->
              following.put(route, Objects.requireNonNull(known.get(route.stream())).after(route)));
      left.clear();
      // Ask the refusing segments again. A store refuses appends as soon as a seal is queued, but
      // another process's copy may be queued before the seal. Only now is the segment's answer
      // final.
      appender
          .append(Maps.transformValues(refused, List::of), numbering)
          .forEach(
              (route, events) ->
                  Objects.requireNonNull(following.get(route))
                      .ifPresentOrElse(
                          after -> left.put(after, List.of(events)),
                          () -> ended.add(route.stream())));
    }
    known.keySet().removeAll(ended);
    return ended;
  }

  private Optional<Incarnation> incarnationOf(StreamName stream) {
    Incarnation cached = known.get(stream);
    if (cached != null) {
      return Optional.of(cached);
    }
    Optional<Incarnation> found = Incarnation.current(connection, stream);
    Streams streams = new Streams(connection);
    if (found.isEmpty() && creation != null && !streams.exists(stream)) {
      streams.create(stream, creation);
      found = Incarnation.current(connection, stream);
    }
    found.ifPresent(incarnation -> known.put(stream, incarnation));
    return found;
  }

  @Override
  public void close() {
    appender.close();
  }
}
