package dev.flinkpravega.sink.writeahead.spill;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.sink.writeahead.log.WriterAttempt;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * Stores one ledger key's logs when they outgrow their buffer, and removes the spills that were
 * never committed.
 *
 * <p>No checkpoint of the job needs an earlier attempt's spills once a later attempt has committed.
 * The same holds if the earlier attempt started from the same checkpoint as the current one,
 * because it then completed no checkpoint. A savepoint taken just before the failure may still need
 * them, and Flink does not tell a sink about savepoints, so the spills of the last few such
 * attempts are kept. A leftover spill only costs storage, so a failure to delete one is only
 * logged.
 */
@Internal
public abstract class Spills implements AutoCloseable {
  public static final int ATTEMPTS_KEPT = 3;

  private static final Pattern NAME =
      Pattern.compile("(\\p{XDigit}{1,16})-life(\\d{1,9})-from(\\d{1,19})(-log\\d{1,19}\\.wal)?");

  /** A spill that is being written. */
  public interface Output {
    OutputStream bytes();

    /** Makes the log durable, and returns its location. */
    String finish() throws IOException;

    /** Discards an unfinished log, which no checkpoint refers to. Any thread may call this. */
    void discard();
  }

  /**
   * Returns where a ledger key's spills are kept: in a folder of the directory or, if that is null,
   * in hidden streams in the stream's scope.
   */
  public static String placeFor(@Nullable Path directory, StreamName stream, String ledgerKey) {
    return directory == null
        ? SpillStreams.placeFor(stream, ledgerKey)
        : new Path(directory, ledgerKey).toString();
  }

  public static Spills at(String place, PravegaConnection connection) {
    return SpillStreams.owns(place) ? new SpillStreams(place, connection) : new SpillFolder(place);
  }

  public static InputStream open(String location, PravegaConnection connection) throws IOException {
    return SpillStreams.owns(location)
        ? SpillStreams.read(location, connection)
        : SpillFolder.read(location);
  }

  /** Frees the storage of a log that has been committed. */
  public static void release(String location, PravegaConnection connection) {
    if (SpillStreams.owns(location)) {
      SpillStreams.truncate(location, connection);
    } else {
      SpillFolder.remove(new Path(location));
    }
  }

  /** Starts a spill. {@code checkpoint} is the one that the attempt was restored from, or 0. */
  public final Output create(WriterAttempt attempt, long checkpoint, long sequence)
      throws IOException {
    return create(
        generationOf(attempt) + "-life" + attempt.number + "-from" + checkpoint, sequence);
  }

  /** Starts a spill. An instance writes one spill at a time, and all for the same attempt. */
  abstract Output create(String stem, long sequence) throws IOException;

  /** Lists the stored spills. Each name begins with the stem that {@link #create} was given. */
  abstract List<String> names();

  abstract boolean delete(String name);

  /** Removes the place itself, if nothing is in it. */
  abstract void removeIfEmpty();

  /** Cleans up after a writer that closes with all its logs committed. */
  public abstract void removeOwn();

  @Override
  public abstract void close();

  public final void sweepAtStart(WriterAttempt attempt, long checkpoint) {
    sweep(attempt, Long.toString(checkpoint)::equals, false);
  }

  public final void sweepAfterCommit(WriterAttempt attempt) {
    sweep(attempt, checkpoint -> true, false);
  }

  /** Deletes the attempt's own spills too, after its last commit. */
  public final void sweepAtEnd(WriterAttempt attempt) {
    sweep(attempt, checkpoint -> true, true);
    removeIfEmpty();
  }

  private void sweep(WriterAttempt attempt, Predicate<String> startedFrom, boolean ownToo) {
    NavigableMap<Integer, List<String>> byAttempt = new TreeMap<>();
    for (String stored : names()) {
      Matcher name = NAME.matcher(stored);
      if (name.matches()
          && name.group(1).equals(generationOf(attempt))
          && startedFrom.test(name.group(3))) {
        byAttempt
            .computeIfAbsent(Integer.valueOf(name.group(2)), number -> new ArrayList<>())
            .add(stored);
      }
    }
    byAttempt.headMap(attempt.number, false).descendingMap().values().stream()
        .skip(ATTEMPTS_KEPT)
        .flatMap(List::stream)
        .forEach(this::delete);
    if (ownToo) {
      byAttempt.getOrDefault(attempt.number, List.of()).forEach(this::delete);
    }
  }

  /** Deletes every spill, and returns their number. */
  public final int clear() {
    int deleted = 0;
    for (String name : names()) {
      if (NAME.matcher(name).matches() && delete(name)) {
        deleted++;
      }
    }
    removeIfEmpty();
    return deleted;
  }

  private static String generationOf(WriterAttempt attempt) {
    return Long.toHexString(attempt.generation);
  }
}
