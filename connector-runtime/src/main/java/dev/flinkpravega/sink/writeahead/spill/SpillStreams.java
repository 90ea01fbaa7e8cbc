package dev.flinkpravega.sink.writeahead.spill;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.write.HiddenStream;
import dev.flinkpravega.sink.writeahead.log.LogFrames;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stores spills in Pravega, for a job that has no durable directory. Each attempt that spills has a
 * hidden stream, to which it appends one log after the other. The place of all spills is written
 * {@code pravega:scope/prefix}, and one log's location {@code pravega:scope/stream/start/end}.
 */
@Internal
public final class SpillStreams extends Spills {
  public static final String PREFIX = "flink-write-ahead-";

  private static final Logger LOG = LoggerFactory.getLogger(SpillStreams.class);
  private static final String SCHEME = "pravega:";
  private static final Pattern LOCATION =
      Pattern.compile(SCHEME + "([\\p{Alnum}.-]+)/([\\p{Alnum}.-]+)/(\\d{1,18})/(\\d{1,18})");

  /** A task that ends must not wait long for a Pravega that is down. */
  private static final Duration END_WAIT = Duration.ofSeconds(3);

  private final PravegaConnection connection;
  private final String scope;
  private final String prefix;
  private volatile @Nullable String own;
  private volatile HiddenStream.@Nullable Writer writer;

  SpillStreams(String place, PravegaConnection connection) {
    this.connection = connection;
    StreamName family = StreamName.parse(place.substring(SCHEME.length()), null);
    scope = family.scope();
    prefix = family.name();
  }

  static String placeFor(StreamName stream, String ledgerKey) {
    UUID hash = UUID.nameUUIDFromBytes((stream + "/" + ledgerKey).getBytes(UTF_8));
    return SCHEME + stream.scope() + "/" + PREFIX + hash + "-";
  }

  static boolean owns(String placeOrLocation) {
    return placeOrLocation.startsWith(SCHEME);
  }

  static InputStream read(String location, PravegaConnection connection) throws IOException {
    Matcher log = parse(location);
    return new HiddenStream(connection, log.group(1), log.group(2))
        .read(Long.parseLong(log.group(3)), Long.parseLong(log.group(4)));
  }

  /** Truncates the stream at the log's end. Logs commit in order, so no earlier one is needed. */
  static void truncate(String location, PravegaConnection connection) {
    try {
      Matcher log = parse(location);
      new HiddenStream(connection, log.group(1), log.group(2))
          .truncate(Long.parseLong(log.group(4)));
    } catch (IOException | PravegaException e) {
      LOG.warn("Could not free {}, which is no longer needed.", location, e);
    }
  }

  private static Matcher parse(String location) throws IOException {
    Matcher log = LOCATION.matcher(location);
    if (!log.matches()) {
      throw new LogFrames.CorruptLogException("its location is not valid");
    }
    return log;
  }

  @Override
  Output create(String stem, long sequence) {
    String name = prefix + stem;
    if (writer == null) {
      own = name;
      writer = new HiddenStream(connection, scope, name).create();
    }
    HiddenStream.Writer out = writer;
    long start = out.position();
    return new Output() {
      @Override
      public OutputStream bytes() {
        return out;
      }

      @Override
      public String finish() throws IOException {
        out.flush();
        return SCHEME + scope + "/" + name + "/" + start + "/" + out.position();
      }

      @Override
      public void discard() {
        // The unfinished log's bytes are deleted with the stream.
      }
    };
  }

  @Override
  List<String> names() {
    try {
      return HiddenStream.list(connection, scope, prefix).stream()
          .map(name -> name.substring(prefix.length()))
          .collect(Collectors.toList());
    } catch (PravegaException e) {
      LOG.warn("Could not list the write-ahead spills in {}.", this, e);
      return List.of();
    }
  }

  @Override
  boolean delete(String name) {
    return delete(connection, prefix + name);
  }

  private boolean delete(PravegaConnection through, String stream) {
    try {
      return new HiddenStream(through, scope, stream).delete();
    } catch (PravegaException e) {
      LOG.warn("Could not delete stream '{}/_{}', which is no longer needed.", scope, stream, e);
      return false;
    }
  }

  @Override
  void removeIfEmpty() {
    // The place is only a prefix of stream names, so there is nothing to remove.
  }

  @Override
  public void removeOwn() {
    String stream = own;
    if (stream != null) {
      try (PravegaConnection brief = connection.another(END_WAIT)) {
        delete(brief, stream);
      }
    }
  }

  @Override
  public void close() {
    HiddenStream.Writer out = writer;
    if (out != null) {
      out.close();
    }
  }

  @Override
  public String toString() {
    return "the streams '" + scope + "/_" + prefix + "*'";
  }
}
