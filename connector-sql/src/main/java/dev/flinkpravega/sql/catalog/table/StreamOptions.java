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
 * Checks a definition's {@code stream.*} options and DISTRIBUTED clause against an existing stream,
 * and applies them for an ALTER TABLE.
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

  /**
   * Refuses options that the existing stream does not match, since CREATE TABLE changes no stream.
   */
  void requireMet(TableOptions options) {
    Set<StreamAdmin.Part> given = parts(key -> options.value(key).isPresent());
    Optional<StreamName> home =
        options.home().filter(stream -> !given.isEmpty() && streams.exists(stream));
    if (home.isPresent() && !admin.differences(home.get(), options.creation(), given).isEmpty()) {
      StreamName stream = home.get();
      throw new CatalogException(
          String.format(
              "Stream '%s' exists, and does not match the table's 'stream.*' options or"
                  + " buckets: it has %d segments, its scaling is %s, and it retains %s. Leave"
                  + " those options out; ALTER TABLE can then change the stream.",
              stream,
              admin.segments(stream).size(),
              admin.scaling(stream),
              admin.retention(stream)));
    }
  }

  /**
   * Returns the action that applies an ALTER to the table's stream. The caller runs it.
   *
   * @param set the options that the statement sets, even if their values stay the same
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
                        "ALTER TABLE can change 'stream.*' options only for a table that"
                            + " has one stream, on this catalog's server. Create a table for"
                            + " each stream, in a catalog for that stream's server, and alter"
                            + " that table."));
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
