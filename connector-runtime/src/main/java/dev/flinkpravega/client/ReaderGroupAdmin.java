package dev.flinkpravega.client;

import io.pravega.client.stream.ReaderGroupConfig;
import io.pravega.client.stream.ReaderGroupNotFoundException;
import io.pravega.client.stream.Stream;
import io.pravega.shared.NameUtils;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;

/** Lists and deletes reader groups, whoever made them. */
@Internal
public final class ReaderGroupAdmin {
  /** How the names of the groups that hold retention for bookmarks begin. */
  static final String HOLD_PREFIX = "flink-bookmark-";

  private final PravegaConnection connection;

  public ReaderGroupAdmin(PravegaConnection connection) {
    this.connection = connection;
  }

  /** Sorted. Pravega has no such call, but each group keeps its state in a stream of the scope. */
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

  /** Returns false if there was no such group. */
  public boolean delete(String scope, String group) {
    Optional<ReaderGroupConfig> config = config(scope, group);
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

  Optional<ReaderGroupConfig> config(String scope, String group) {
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
}
