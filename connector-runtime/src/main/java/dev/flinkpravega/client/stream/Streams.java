package dev.flinkpravega.client.stream;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.Failures;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.SideBySide;
import io.pravega.client.admin.impl.StreamCutHelper;
import io.pravega.client.segment.impl.Segment;
import io.pravega.client.stream.Stream;
import io.pravega.common.util.AsyncIterator;
import io.pravega.shared.NameUtils;
import io.pravega.shared.protocol.netty.PravegaNodeUri;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** Finds and creates streams, and tells where they begin and end. */
@Internal
public final class Streams {
  private static final long UNKNOWN_INCARNATION = -1;
  private static final int NAMES_IN_AN_ERROR = 8;

  private final PravegaConnection connection;

  public Streams(PravegaConnection connection) {
    this.connection = connection;
  }

  public boolean exists(StreamName stream) {
    return connection.request(
        "look up stream '" + stream + "'",
        () ->
            connection
                .controller()
                .checkStreamExists(stream.scope(), stream.name())
                .handle(Streams::falseIfNotFound));
  }

  private static boolean falseIfNotFound(Boolean exists, @Nullable Throwable failure) {
    if (failure != null && !Failures.isNotFound(failure)) {
      throw new CompletionException(failure);
    }
    return failure == null && exists;
  }

  public boolean scopeExists(String scope) {
    return connection.request(
        "look up scope '" + scope + "'", () -> connection.controller().checkScopeExists(scope));
  }

  /** Lists the scopes that users created, sorted by name. */
  public List<String> scopes() {
    return visible("list scopes", () -> connection.controller().listScopes());
  }

  /** Lists the streams that users created in a scope, sorted by name. */
  public List<String> list(String scope) {
    return visible(
        "list the streams of scope '" + scope + "'",
        () -> connection.controller().listStreams(scope).thenApply(Stream::getStreamName));
  }

  private List<String> visible(String action, Supplier<AsyncIterator<String>> names) {
    return all(action, names).stream()
        .filter(name -> !name.startsWith("_"))
        .sorted()
        .collect(Collectors.toList());
  }

  public <T> List<T> all(String action, Supplier<AsyncIterator<T>> items) {
    return connection.request(
        action,
        () -> {
          List<T> all = new ArrayList<>();
          return items.get().collectRemaining(all::add).thenApply(done -> all);
        });
  }

  /** Returns false if the scope was there already. */
  public boolean createScope(String scope) {
    StreamName.checkNewName("scope", scope);
    // Check first, so that a user who may not create scopes is not refused for one that exists.
    return !scopeExists(scope)
        && connection.request(
            "create scope '" + scope + "'", () -> connection.controller().createScope(scope));
  }

  /** Creates the scope too if it is missing. Returns false if the stream was there already. */
  public boolean create(StreamName stream, StreamCreation creation) {
    stream.checkNew();
    createScope(stream.scope());
    return connection.request(
        "create stream '" + stream + "'",
        () ->
            connection
                .controller()
                .createStream(stream.scope(), stream.name(), creation.toPravega()));
  }

  /**
   * Ensures that a stream exists. A missing stream is created if {@code creation} is given.
   * Otherwise the error lists similar names, and names the {@code option} to fix.
   */
  public void require(StreamName stream, String option, @Nullable StreamCreation creation) {
    if (creation != null) {
      // A stream that another subtask is creating exists before it is usable.
      if (!exists(stream) || !isActive(stream)) {
        create(stream, creation);
      }
    } else if (!exists(stream)) {
      throw new UnrecoverableException(
          String.format(
              "Stream '%s' does not exist at %s. %s%nFix '%s', or set 'stream.auto-create' = 'true'.",
              stream, connection.settings(), neighbours(stream), option));
    }
  }

  /** As {@link #require}, for a scope. */
  public void requireScope(String scope, boolean create) {
    if (create) {
      createScope(scope);
    } else if (!scopeExists(scope)) {
      throw new UnrecoverableException(
          String.format(
              "Scope '%s' does not exist at %s. The server has: %s.%nFix 'scope', or set 'stream.auto-create' = 'true'.",
              scope, connection.settings(), String.join(", ", scopes())));
    }
  }

  private boolean isActive(StreamName stream) {
    return connection.request(
        "look up stream '" + stream + "'",
        () ->
            connection
                .controller()
                .getCurrentSegments(stream.scope(), stream.name())
                .handle((segments, failure) -> failure == null));
  }

  /**
   * Waits until a new stream is usable. A stream has a head before the segment store has its
   * segments. Until then the controller refuses to list the open segments, and the request is
   * retried. {@link #tail} waits in the same way.
   */
  public void awaitCreation(StreamName stream) {
    connection.await("wait until stream '" + stream + "' has been created", isSealed(stream));
  }

  /**
   * Returns a sentence for an error that lists the names most similar to that of a missing stream.
   */
  public String neighbours(StreamName stream) {
    try {
      return scopeExists(stream.scope())
          ? "The scope has: " + nearest(stream.name(), list(stream.scope())) + "."
          : String.format(
              "Nor does its scope '%s'; the server has: %s.",
              stream.scope(), nearest(stream.scope(), scopes()));
    } catch (PravegaException e) {
      return "Other names could not be listed.";
    }
  }

  @SuppressWarnings("deprecation") // Its replacement is in a library that we do not ship.
  private static String nearest(String wanted, List<String> names) {
    if (names.isEmpty()) {
      return "none";
    }
    return names.stream()
            .sorted(
                Comparator.comparingInt(name -> StringUtils.getLevenshteinDistance(wanted, name)))
            .limit(NAMES_IN_AN_ERROR)
            .collect(Collectors.joining(", "))
        + (names.size() > NAMES_IN_AN_ERROR
            ? " and " + (names.size() - NAMES_IN_AN_ERROR) + " more"
            : "");
  }

  /** The first position that has not been truncated. */
  public Cut head(StreamName stream) {
    return Cut.of(
        stream,
        connection.request(
            "find the start of stream '" + stream + "'",
            () -> connection.controller().getSegmentsAtTime(stream.toPravega(), 0)));
  }

  /** The position after the last event; it has no segments if the stream is sealed. */
  public Cut tail(StreamName stream) {
    StreamCutHelper cuts = new StreamCutHelper(connection.controller(), connection.pool());
    return Cut.of(
        stream,
        connection
            .request(
                "find the end of stream '" + stream + "'",
                () -> cuts.fetchTailStreamCut(stream.toPravega()))
            .asImpl()
            .getPositions());
  }

  /**
   * Finds out whether the stream is sealed. This asks only the controller, so it is quicker than
   * {@link #tail}.
   */
  public CompletableFuture<Boolean> isSealed(StreamName stream) {
    return connection.requestAsync(
        "look up stream '" + stream + "'",
        () ->
            connection
                .controller()
                .getCurrentSegments(stream.scope(), stream.name())
                .thenApply(open -> open.getNumberOfSegments() == 0));
  }

  /**
   * Returns a number that distinguishes a stream from earlier ones of the same name: the id of its
   * first segment. When a stream is created again, Pravega continues the segment numbers of the
   * deleted one. A user who may only read gets {@link #UNKNOWN_INCARNATION} once that segment is
   * truncated away.
   */
  public long incarnation(StreamName stream) {
    return incarnation(head(stream));
  }

  /** As {@link #incarnation(StreamName)}, for a caller that has just asked for the head. */
  public long incarnation(Cut head) {
    StreamName stream = head.stream();
    SortedMap<Long, Long> segments = head.offsets();
    if (!segments.isEmpty() && NameUtils.getEpoch(segments.lastKey()) == 0) {
      return segments.firstKey();
    }
    return connection.request(
        "look up stream '" + stream + "'",
        () ->
            connection
                .controller()
                .getEpochSegments(stream.scope(), stream.name(), 0)
                .thenApply(
                    first ->
                        first.getSegments().stream()
                            .mapToLong(Segment::getSegmentId)
                            .min()
                            .orElse(0))
                .exceptionally(
                    failure -> {
                      if (Failures.isDenied(failure)) {
                        return UNKNOWN_INCARNATION;
                      }
                      throw new CompletionException(failure);
                    }));
  }

  /**
   * Whether two incarnations are known to differ. If one is unknown, a reader of the old stream
   * finds its segments missing, and treats that as truncation.
   */
  public static boolean isAnother(long incarnation, long other) {
    return incarnation != other
        && incarnation != UNKNOWN_INCARNATION
        && other != UNKNOWN_INCARNATION;
  }

  /**
   * Whether the stream of this name at another controller address is the same stream. A cluster may
   * have many addresses, but all of them name the same segment store for a segment.
   */
  public boolean isAlsoAt(ConnectionSettings other, StreamName stream) {
    if (connection.settings().controllerUri().equals(other.controllerUri())) {
      return true;
    }
    try (PravegaConnection second = PravegaConnection.open(other)) {
      PravegaNodeUri before = storeOf(stream);
      PravegaNodeUri theirs = new Streams(second).storeOf(stream);
      // The segment may have moved to another store between the two answers.
      return theirs.equals(before) || theirs.equals(storeOf(stream));
    }
  }

  /** A controller answers by the segment's name, whether or not that segment exists. */
  private PravegaNodeUri storeOf(StreamName stream) {
    String segment = new SegmentId(stream, 0).toPravega().getScopedName();
    return connection.request(
        "find the segment store of stream '" + stream + "'",
        () -> connection.controller().getEndpointForSegment(segment));
  }

  /** As {@link #successors(SegmentId)}, for each of these segments. */
  public Map<Long, Map<Long, Set<Long>>> successors(StreamName stream, Set<Long> segments) {
    return SideBySide.toMap(
        connection,
        segments,
        id ->
            connection.await(
                "list the segments of stream '" + stream + "'",
                successors(new SegmentId(stream, id))));
  }

  /** A segment's direct successors, each with all its predecessors; none if it is open or last. */
  public CompletableFuture<Map<Long, Set<Long>>> successors(SegmentId segment) {
    return connection
        .requestAsync(
            "find the successors of segment " + segment,
            () -> connection.controller().getSuccessors(segment.toPravega()))
        .thenApply(
            found -> {
              Map<Long, Set<Long>> successors = new TreeMap<>();
              found
                  .getSegmentToPredecessor()
                  .forEach(
                      (next, parents) ->
                          successors.put(next.getSegment().getSegmentId(), Set.copyOf(parents)));
              return successors;
            });
  }
}
