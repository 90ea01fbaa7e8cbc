package dev.flinkpravega.client.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.Failures;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.flink.FlinkInternals;
import io.pravega.client.admin.KeyValueTableInfo;
import io.pravega.client.control.impl.CancellableRequest;
import io.pravega.client.control.impl.Controller;
import io.pravega.client.control.impl.ControllerFailureException;
import io.pravega.client.stream.RetentionPolicy;
import io.pravega.client.stream.ScalingPolicy;
import io.pravega.client.stream.StreamConfiguration;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.MemorySize;

/** Changes and deletes streams and scopes. */
@Internal
public final class StreamAdmin {
  /**
   * The limit on a stream's segments. It is far more than a stream needs, and keeps a typo from
   * overloading the server.
   */
  public static final int MOST_SEGMENTS = 10_000;

  private final PravegaConnection connection;
  private final Controller controller;
  private final Streams streams;

  /** The settings of a stream that can be changed. */
  public enum Part {
    SEGMENTS,
    SCALING,
    RETENTION
  }

  public StreamAdmin(PravegaConnection connection) {
    this.connection = connection;
    controller = connection.controller();
    streams = new Streams(connection);
  }

  /**
   * Creates a stream that {@link #isOwned}, and leaves an existing stream unchanged. Ownership is a
   * tag of the stream, so no crash can separate the two.
   */
  public void createOwned(StreamName stream, StreamCreation creation) {
    stream.checkNew();
    StreamConfiguration tagged = creation.toPravega().toBuilder().tag(ownerTag(stream)).build();
    connection.request(
        "create stream '" + stream + "'",
        () -> controller.createStream(stream.scope(), stream.name(), tagged));
  }

  public boolean isOwned(StreamName stream) {
    return tags(stream).contains(ownerTag(stream));
  }

  /**
   * Returns the ownership tag. It depends on the stream's name, so that a stream created from a
   * copy of the configuration is not owned.
   */
  private static String ownerTag(StreamName stream) {
    return "flink-catalog-1:" + UUID.nameUUIDFromBytes(stream.toString().getBytes(UTF_8));
  }

  /** The ids of the open segments; none if the stream is sealed. */
  public List<Long> segments(StreamName stream) {
    return connection
        .request(
            "list the segments of stream '" + stream + "'",
            () -> controller.getCurrentSegments(stream.scope(), stream.name()))
        .getSegments()
        .stream()
        .map(segment -> segment.getSegmentId())
        .collect(Collectors.toList());
  }

  /** The scaling policy, in words. */
  public String scaling(StreamName stream) {
    ScalingPolicy policy = configuration(stream).getScalingPolicy();
    if (policy.getScaleType() == ScalingPolicy.ScaleType.FIXED_NUM_SEGMENTS) {
      return "fixed";
    }
    boolean byEvents = policy.getScaleType() == ScalingPolicy.ScaleType.BY_RATE_IN_EVENTS_PER_SEC;
    return policy.getTargetRate()
        + (byEvents ? " events/s" : " KiB/s")
        + " per segment, at least "
        + policy.getMinNumSegments();
  }

  /** The retention policy, in words. */
  public String retention(StreamName stream) {
    RetentionPolicy policy = configuration(stream).getRetentionPolicy();
    if (policy == null) {
      return "everything";
    }
    String least = amount(policy, policy.getRetentionParam());
    long most = policy.getRetentionMax();
    return most <= 0 || most == Long.MAX_VALUE ? least : least + " to " + amount(policy, most);
  }

  private static String amount(RetentionPolicy policy, long value) {
    return policy.getRetentionType() == RetentionPolicy.RetentionType.TIME
        ? FlinkInternals.formatDuration(Duration.ofMillis(value))
        : new MemorySize(value).toString();
  }

  /** Replaces the open segments by this many equal ones, and returns when that is done. */
  public void scale(StreamName stream, int count) {
    if (segments(stream).isEmpty()) {
      throw new UnrecoverableException("Stream '" + stream + "' is sealed and cannot be scaled.");
    }
    String action = "scale stream '" + stream + "'";
    ScalingPolicy policy = configuration(stream).getScalingPolicy();
    // Pravega does not scale below the policy's minimum, so update the policy first. With a fixed
    // policy, Pravega then scales to the new count by itself.
    if (count < policy.getMinNumSegments()
        || policy.getScaleType() == ScalingPolicy.ScaleType.FIXED_NUM_SEGMENTS) {
      update(
          stream,
          now -> now.toBuilder().scalingPolicy(withLeast(now.getScalingPolicy(), count)).build());
    }
    List<Long> open = segments(stream);
    if (open.size() == count) {
      return;
    }
    Map<Double, Double> ranges = new HashMap<>();
    for (int i = 0; i < count; i++) {
      ranges.put((double) i / count, (double) (i + 1) / count);
    }
    CancellableRequest<Boolean> scaling =
        controller.scaleStream(stream.toPravega(), open, ranges, connection.executor());
    try {
      if (!connection.await(action, scaling.getFuture())) {
        throw new PravegaException(
            "Could not " + action + ": it was scaled or changed meanwhile. Try again.");
      }
    } finally {
      scaling.cancel();
    }
  }

  private static ScalingPolicy withLeast(ScalingPolicy policy, int segments) {
    return ScalingPolicy.builder()
        .scaleType(policy.getScaleType())
        .targetRate(policy.getTargetRate())
        .scaleFactor(policy.getScaleFactor())
        .minNumSegments(segments)
        .build();
  }

  /** Changes these settings of the stream to those in {@code wanted}, and leaves the others. */
  public void change(StreamName stream, StreamCreation wanted, Set<Part> parts) {
    update(stream, now -> changed(keepingCount(stream, now), wanted.toPravega(), parts));
  }

  /** Returns those of the given settings in which the stream differs from {@code wanted}. */
  public Set<Part> differences(StreamName stream, StreamCreation wanted, Set<Part> parts) {
    StreamConfiguration now = configuration(stream);
    return parts.stream()
        .filter(part -> !changed(now, wanted.toPravega(), Set.of(part)).equals(now))
        .collect(Collectors.toSet());
  }

  private static StreamConfiguration changed(
      StreamConfiguration now, StreamConfiguration wanted, Set<Part> parts) {
    ScalingPolicy rate = (parts.contains(Part.SCALING) ? wanted : now).getScalingPolicy();
    ScalingPolicy count = (parts.contains(Part.SEGMENTS) ? wanted : now).getScalingPolicy();
    return now.toBuilder()
        .scalingPolicy(withLeast(rate, count.getMinNumSegments()))
        .retentionPolicy((parts.contains(Part.RETENTION) ? wanted : now).getRetentionPolicy())
        .build();
  }

  public Set<String> tags(StreamName stream) {
    return configuration(stream).getTags();
  }

  /**
   * Puts the current number of segments into a fixed policy. Otherwise any update would scale a
   * manually scaled stream back to the policy's count.
   */
  private StreamConfiguration keepingCount(StreamName stream, StreamConfiguration now) {
    ScalingPolicy policy = now.getScalingPolicy();
    int open = segments(stream).size();
    return policy.getScaleType() == ScalingPolicy.ScaleType.FIXED_NUM_SEGMENTS && open > 0
        ? now.toBuilder().scalingPolicy(withLeast(policy, open)).build()
        : now;
  }

  /**
   * Updates the configuration, with retries. Pravega has no compare-and-set for it, but refuses an
   * update while another is under way.
   */
  private void update(StreamName stream, UnaryOperator<StreamConfiguration> change) {
    Retries retries = new Retries(Retries.limitAtFirstContact(connection.settings().timeout()));
    while (true) {
      StreamConfiguration now = configuration(stream);
      StreamConfiguration wanted = change.apply(now);
      if (wanted.equals(now)) {
        return;
      }
      try {
        connection.request(
            "change stream '" + stream + "'",
            () -> controller.updateStream(stream.scope(), stream.name(), wanted));
        return;
      } catch (PravegaException e) {
        if (Failures.has(e, UnsupportedOperationException.class)) {
          throw new UnrecoverableException(
              "Stream '" + stream + "' is sealed and cannot be changed.");
        }
        if (!Failures.has(e, ControllerFailureException.class) || retries.isOver()) {
          throw e;
        }
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(retries.nextPauseMillis()));
      }
    }
  }

  /**
   * Removes all events before the stream cut, which must be {@link CutGeometry#validAtOrBefore
   * valid}.
   */
  public void truncate(Cut cut) {
    StreamName stream = cut.stream();
    connection.request(
        "truncate stream '" + stream + "'",
        () -> controller.truncateStream(stream.scope(), stream.name(), cut.toPravega()));
  }

  public void seal(StreamName stream) {
    connection.request(
        "seal stream '" + stream + "'", () -> controller.sealStream(stream.scope(), stream.name()));
  }

  /**
   * Deletes a stream with its events. Drop its bookmarks first, because their retention holds would
   * outlive it.
   */
  public void delete(StreamName stream) {
    seal(stream);
    connection.request(
        "delete stream '" + stream + "'",
        () -> controller.deleteStream(stream.scope(), stream.name()));
  }

  /** The names of a scope's key-value tables, sorted. */
  public List<String> keyValueTables(String scope) {
    return streams
        .all(
            "list the key-value tables of scope '" + scope + "'",
            () -> controller.listKeyValueTables(scope))
        .stream()
        .map(KeyValueTableInfo::getKeyValueTableName)
        .sorted()
        .collect(Collectors.toList());
  }

  public void deleteKeyValueTable(String scope, String name) {
    connection.request(
        "delete key-value table '" + scope + "/" + name + "'",
        () -> controller.deleteKeyValueTable(scope, name));
  }

  /** Deletes a scope. Pravega refuses if it holds a stream, so this never deletes a stream. */
  public void deleteEmptyScope(String scope) {
    connection.request("delete scope '" + scope + "'", () -> controller.deleteScope(scope));
  }

  private StreamConfiguration configuration(StreamName stream) {
    return connection.request(
        "look up stream '" + stream + "'",
        () -> controller.getStreamConfiguration(stream.scope(), stream.name()));
  }
}
