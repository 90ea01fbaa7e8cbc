package dev.flinkpravega.client.group;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.Failures;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.internals.GroupProtocol;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.Streams;
import io.pravega.client.stream.ReaderGroupConfig;
import io.pravega.client.stream.ReaderGroupNotFoundException;
import io.pravega.client.stream.Stream;
import io.pravega.client.stream.impl.ReaderGroupState;
import io.pravega.shared.NameUtils;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;

/** Lists and deletes reader groups, including those of other programs. */
@Internal
public final class ReaderGroupAdmin {
  /** The name prefix of the reader groups that hold retention for bookmarks. */
  public static final String HOLD_PREFIX = "flink-bookmark-";

  private final PravegaConnection connection;

  public ReaderGroupAdmin(PravegaConnection connection) {
    this.connection = connection;
  }

  /** Whether a group holds retention for a bookmark, and is deleted with that bookmark. */
  public static boolean isBookmarkHold(String group) {
    return group.startsWith(HOLD_PREFIX);
  }

  /**
   * Lists a scope's reader groups by name. Pravega has no call for that, but each group keeps its
   * state in a stream of the scope.
   */
  public List<String> list(String scope) {
    return new Streams(connection)
            .all(
                "list the reader groups of scope '" + scope + "'",
                () -> connection.controller().listStreams(scope))
            .stream()
            .map(Stream::getStreamName)
            .filter(name -> name.startsWith(NameUtils.READER_GROUP_STREAM_PREFIX))
            .map(name -> name.substring(NameUtils.READER_GROUP_STREAM_PREFIX.length()))
            .sorted()
            .collect(Collectors.toList());
  }

  /** Empty if the group has been deleted. */
  public Optional<Description> describe(String scope, String group) {
    return config(scope, group).map(config -> new Description(config, readers(scope, group)));
  }

  /**
   * Returns where a reader group in the stream's scope would resume after a failure: at its last
   * checkpoint, or at the head if it has none. Empty if the group does not read the stream, or has
   * no readers.
   */
  public Optional<Cut> resumePoint(StreamName stream, String group) {
    Optional<ReaderGroupConfig> config = config(stream.scope(), group);
    if (config.isEmpty() || isBookmarkHold(group)) {
      return Optional.empty();
    }
    try (GroupSession session =
        new GroupSession(connection, StreamName.of(stream.scope(), group))) {
      ReaderGroupState state =
          session.isAvailable()
              ? session
                  .call(
                      "read the state of",
                      shared -> {
                        shared.fetchUpdates();
                        return Optional.ofNullable(shared.getState());
                      })
                  .orElse(null)
              : null;
      if (state == null || state.getOnlineReaders().isEmpty()) {
        return Optional.empty();
      }
      Optional<Cut> checkpoint =
          GroupProtocol.lastPositions(state, stream.toPravega())
              .map(positions -> Cut.of(stream, positions));
      return checkpoint.isEmpty()
              && config.get().getStartingStreamCuts().containsKey(stream.toPravega())
          ? Optional.of(new Streams(connection).head(stream))
          : checkpoint;
    }
  }

  private int readers(String scope, String group) {
    try (GroupSession session = new GroupSession(connection, StreamName.of(scope, group))) {
      return session.call(
          "read the state of",
          state -> {
            state.fetchUpdates();
            return state.getState() == null ? 0 : state.getState().getOnlineReaders().size();
          });
    }
  }

  /** Returns false if there was no such group. */
  public boolean delete(String scope, String group) {
    Optional<ReaderGroupConfig> config = config(scope, group);
    config.ifPresent(found -> resubscribe(scope, group, found));
    config.ifPresent(
        found ->
            connection.request(
                "delete reader group '" + scope + "/" + group + "'",
                () ->
                    connection
                        .controller()
                        .deleteReaderGroup(scope, group, found.getReaderGroupId())
                        .exceptionally(failure -> ifNotFound(failure, false))));
    return config.isPresent();
  }

  /**
   * Subscribes the group to its current streams, so that it can be deleted. Pravega never finishes
   * deleting a subscriber that one of its streams does not know, which happens when that stream was
   * deleted and created again.
   */
  private void resubscribe(String scope, String group, ReaderGroupConfig config) {
    if (config.getRetentionType() == ReaderGroupConfig.StreamDataRetention.NONE) {
      return;
    }
    String action = "delete reader group '" + scope + "/" + group + "'";
    boolean known = true;
    for (Stream stream : config.getStartingStreamCuts().keySet()) {
      StreamName name = StreamName.fromPravega(stream);
      if (!new Streams(connection).exists(name)) {
        throw new UnrecoverableException(
            String.format(
                "Could not %s: it holds retention of stream '%s', which is gone, and "
                    + "Pravega can delete such a group only while a stream of that name exists. "
                    + "Create one, and try again.",
                action, name));
      }
      known &=
          connection
              .request(
                  action, () -> connection.controller().listSubscribers(name.scope(), name.name()))
              .contains(scope + "/" + group);
    }
    if (!known) {
      connection.request(
          action, () -> connection.controller().updateReaderGroup(scope, group, config));
    }
  }

  public Optional<ReaderGroupConfig> config(String scope, String group) {
    return connection.request(
        "look up reader group '" + scope + "/" + group + "'",
        () ->
            connection
                .controller()
                .getReaderGroupConfig(scope, group)
                .thenApply(Optional::of)
                .exceptionally(failure -> ifNotFound(failure, Optional.empty())));
  }

  private static <T> T ifNotFound(Throwable failure, T value) {
    if (Failures.has(failure, ReaderGroupNotFoundException.class) || Failures.isNotFound(failure)) {
      return value;
    }
    throw new CompletionException(failure);
  }

  /** The facts that a user needs about a reader group before dropping it. */
  public static final class Description {
    private final ReaderGroupConfig config;
    private final int readers;

    private Description(ReaderGroupConfig config, int readers) {
      this.config = config;
      this.readers = readers;
    }

    public List<String> streams() {
      return config.getStartingStreamCuts().keySet().stream()
          .map(Stream::getScopedName)
          .sorted()
          .collect(Collectors.toList());
    }

    /** Counts the readers that joined and have not left. A reader that crashed still counts. */
    public int readers() {
      return readers;
    }

    public boolean holdsRetention() {
      return config.getRetentionType() != ReaderGroupConfig.StreamDataRetention.NONE;
    }
  }
}
