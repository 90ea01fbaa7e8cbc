package dev.flinkpravega.sql.catalog.table;

import static dev.flinkpravega.sql.PravegaOptions.STREAM_RETENTION_SIZE;
import static dev.flinkpravega.sql.PravegaOptions.STREAM_RETENTION_TIME;
import static dev.flinkpravega.sql.PravegaOptions.STREAM_SCALING_BYTES;
import static dev.flinkpravega.sql.PravegaOptions.STREAM_SCALING_EVENTS;
import static dev.flinkpravega.sql.PravegaOptions.STREAM_SEGMENTS;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.StreamAdmin;
import dev.flinkpravega.client.stream.Streams;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.flink.table.catalog.exceptions.CatalogException;

/**
 * What a definition's {@code stream.*} options and DISTRIBUTED clause ask of a stream that exists.
 */
final class StreamOptions {
  private static final Map<String, StreamAdmin.Part> PARTS =
      Map.of(
          STREAM_SEGMENTS.key(), StreamAdmin.Part.SEGMENTS,
          STREAM_SCALING_EVENTS.key(), StreamAdmin.Part.SCALING,
          STREAM_SCALING_BYTES.key(), StreamAdmin.Part.SCALING,
          STREAM_RETENTION_TIME.key(), StreamAdmin.Part.RETENTION,
          STREAM_RETENTION_SIZE.key(), StreamAdmin.Part.RETENTION);

  private final StreamAdmin admin;
  private final Streams streams;

  StreamOptions(PravegaConnection connection) {
    admin = new StreamAdmin(connection);
    streams = new Streams(connection);
  }

  /** CREATE TABLE changes no stream, so it refuses options that an existing one does not have. */
  void requireMet(TableOptions options) {
    Set<StreamAdmin.Part> given = parts(key -> options.value(key).isPresent());
    Optional<StreamName> home =
        options.home().filter(stream -> !given.isEmpty() && streams.exists(stream));
    if (home.isPresent() && !admin.differences(home.get(), options.creation(), given).isEmpty()) {
      StreamName stream = home.get();
      throw new CatalogException(
          String.format(
              "Stream '%s' exists, and is not as the table's 'stream.*' options or buckets say: it has %d segments, its scaling is %s, and it retains %s. Leave them out; ALTER TABLE can then change the stream.",
              stream,
              admin.segments(stream).size(),
              admin.scaling(stream),
              admin.retention(stream)));
    }
  }

  /**
   * The change that an ALTER makes to the table's stream, still to be run.
   *
   * @param set the options that the statement sets, if only to the values that they have
   */
  Runnable changeFor(TableOptions before, TableOptions after, Set<String> set) {
    Set<StreamAdmin.Part> parts =
        parts(key -> set.contains(key) || !before.value(key).equals(after.value(key)));
    if (parts.isEmpty() || !after.isPravega()) {
      return () -> {};
    }
    StreamName stream =
        after
            .home()
            .orElseThrow(
                () ->
                    new CatalogException(
                        "ALTER TABLE changes the 'stream.*' of a table that has one stream, on this catalog's server. Use a table on each stream, in a catalog of its server."));
    if (streams.exists(stream) && admin.segments(stream).isEmpty()) {
      throw new CatalogException("Stream '" + stream + "' is sealed and cannot be changed.");
    }
    return () -> {
      admin.change(stream, after.creation(), parts);
      if (parts.contains(StreamAdmin.Part.SEGMENTS)) {
        admin.scale(stream, after.creation().segments());
      }
    };
  }

  private static Set<StreamAdmin.Part> parts(Predicate<String> chosen) {
    return PARTS.entrySet().stream()
        .filter(part -> chosen.test(part.getKey()))
        .map(Map.Entry::getValue)
        .collect(Collectors.toSet());
  }
}
