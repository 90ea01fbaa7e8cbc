package dev.flinkpravega.client.bookmark;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.group.ReaderGroupAdmin;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.client.table.ConditionalUpdate;
import dev.flinkpravega.client.table.EntryTable;
import dev.flinkpravega.client.table.EntryTables;
import dev.flinkpravega.client.table.Versioned;
import java.io.IOException;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;

/**
 * Stores bookmarks in one key-value table in each stream's scope. The last writer of a bookmark
 * wins.
 *
 * <p>Every method blocks, so none may run on the connection's executor. An instance remembers the
 * incarnation of a stream from its first save, so it serves only one job or statement. For each
 * bookmark, one thread at a time may use it. Any thread may close it.
 */
@Internal
public final class Bookmarks implements AutoCloseable {
  /** The name of the key-value table. */
  public static final String TABLE = "flink-bookmarks";

  private final PravegaConnection connection;
  private final Streams streams;
  private final EntryTables tables;
  private final Map<StreamName, Long> incarnations = new ConcurrentHashMap<>();
  private final Map<String, Versioned<byte[]>> lastWritten = new ConcurrentHashMap<>();
  private final Map<String, RetentionHold> holds = new ConcurrentHashMap<>();

  public Bookmarks(PravegaConnection connection) {
    this.connection = connection;
    streams = new Streams(connection);
    tables = new EntryTables(connection, TABLE);
  }

  /**
   * Looks up a bookmark without creating the key-value table. Refuses a bookmark that was set in an
   * earlier stream of the same name.
   */
  public Optional<Cut> find(StreamName stream, String name) {
    return lookUp(stream, name).map(Bookmark::cut);
  }

  /** Like {@link #find}, but returns the whole bookmark and not only its stream cut. */
  public Optional<Bookmark> lookUp(StreamName stream, String name) {
    Optional<Bookmark> found =
        tables.find(stream.scope()).flatMap(table -> table.get(key(stream, name))).map(this::parse);
    if (found.isPresent()
        && Streams.isAnother(found.get().incarnation(), streams.incarnation(stream))) {
      throw new UnrecoverableException(
          String.format(
              "Bookmark '%1$s' was set in an earlier stream '%2$s', which has been deleted and made"
                  + " again. Remove it with CALL sys.drop_bookmark('%2$s', '%1$s').",
              name, stream));
    }
    return found;
  }

  public Cut require(StreamName stream, String name) {
    return named(stream, name).cut();
  }

  /** Like {@link #require}, but returns the whole bookmark and not only its stream cut. */
  public Bookmark named(StreamName stream, String name) {
    return lookUp(stream, name).orElseThrow(() -> missing(stream, name));
  }

  private UnrecoverableException missing(StreamName stream, String name) {
    return new UnrecoverableException(
        describeMissing(stream, name)
            + System.lineSeparator()
            + (Bookmark.isReserved(name)
                ? "For 'earliest' or 'latest', set 'scan.startup.mode' or 'scan.bounded.mode' instead; for a stream cut, 'scan.start-streamcuts' or 'scan.end-streamcuts'."
                : String.format(
                    "Fix the name, or create the bookmark with CALL sys.create_bookmark('%s', "
                        + "'%s').",
                    stream, name)));
  }

  /** Says that a bookmark is not there, and lists those that are. */
  public String describeMissing(StreamName stream, String name) {
    String names = list(stream).stream().map(Bookmark::name).collect(Collectors.joining(", "));
    return String.format(
        "Stream '%s' has no bookmark '%s'. It has: %s.",
        stream, name, names.isEmpty() ? "none" : names);
  }

  /** Lists a stream's bookmarks by name, including those of earlier streams of the same name. */
  public List<Bookmark> list(StreamName stream) {
    return inScope(stream.scope()).stream()
        .filter(bookmark -> bookmark.cut().stream().equals(stream))
        .collect(Collectors.toList());
  }

  /** As {@link #list}, for all streams of a scope. */
  public List<Bookmark> inScope(String scope) {
    return tables.find(scope).map(EntryTable::list).orElse(List.of()).stream()
        .map(this::parse)
        .sorted(Comparator.comparing(Bookmark::name))
        .collect(Collectors.toList());
  }

  /** Sets a new bookmark. Returns false, and changes nothing, if the name is taken. */
  public boolean create(String name, Cut cut, long overwrites) {
    return tables
        .create(cut.stream().scope())
        .insertOnce(key(cut.stream(), name), bytes(name, cut, overwrites));
  }

  /**
   * Sets a bookmark, or moves it in either direction. After the first call this takes one request,
   * unless another writer has moved it.
   */
  public void save(String name, Cut cut, long overwrites) {
    EntryTable table = tables.create(cut.stream().scope());
    String key = key(cut.stream(), name);
    byte[] value = bytes(name, cut, overwrites);
    lastWritten.put(
        key,
        Optional.ofNullable(lastWritten.get(key))
            .flatMap(seen -> seen.set(value))
            .orElseGet(
                () ->
                    ConditionalUpdate.run(
                        () -> table.read(key),
                        any -> ConditionalUpdate.set(value),
                        () -> busy(cut.stream(), name))));
  }

  /**
   * Keeps the retention policy from removing any event after the stream cut, until {@link #drop}.
   */
  public void holdRetention(String name, Cut cut) {
    hold(cut.stream(), name).moveTo(cut);
  }

  /** Returns those of the bookmarks that hold retention. All must be in the same scope. */
  public List<Bookmark> holding(List<Bookmark> bookmarks) {
    if (bookmarks.isEmpty()) {
      return List.of();
    }
    List<String> groups =
        new ReaderGroupAdmin(connection).list(bookmarks.get(0).cut().stream().scope());
    return bookmarks.stream()
        .filter(bookmark -> hold(bookmark.cut().stream(), bookmark.name()).isAmong(groups))
        .collect(Collectors.toList());
  }

  /**
   * Finds a bookmark that holds retention of events before the stream cut, and returns its name.
   */
  public Optional<String> holderBefore(Cut cut) {
    CutGeometry geometry = new CutGeometry(connection);
    return holders(cut.stream()).stream()
        .filter(bookmark -> !geometry.isAtOrBefore(cut, bookmark.cut()))
        .map(Bookmark::name)
        .findFirst();
  }

  /** The bookmarks that hold retention of the stream. */
  public List<Bookmark> holders(StreamName stream) {
    long incarnation = streams.incarnation(stream);
    return holding(
        list(stream).stream()
            .filter(bookmark -> !Streams.isAnother(bookmark.incarnation(), incarnation))
            .collect(Collectors.toList()));
  }

  /** Removes a bookmark and its hold on retention. Returns false if there was neither. */
  public boolean drop(StreamName stream, String name) {
    // Release the hold first. If it outlived its bookmark, nobody would see why the stream keeps
    // growing.
    AtomicBoolean dropped = new AtomicBoolean(hold(stream, name).release());
    tables
        .find(stream.scope())
        .ifPresent(
            table ->
                ConditionalUpdate.run(
                    () -> table.read(key(stream, name)),
                    stored -> {
                      dropped.compareAndSet(false, stored.isPresent());
                      return stored.isPresent()
                          ? ConditionalUpdate.remove()
                          : ConditionalUpdate.none();
                    },
                    () -> busy(stream, name)));
    return dropped.get();
  }

  /**
   * Like {@link #drop}, for a deleted stream. This instance can then serve a new stream of the same
   * name.
   */
  public void forget(StreamName stream, String name) {
    drop(stream, name);
    incarnations.remove(stream);
    lastWritten.remove(key(stream, name));
    holds.remove(key(stream, name));
  }

  private static PravegaException busy(StreamName stream, String name) {
    return new PravegaException(
        String.format(
            "Others keep moving bookmark '%s' of stream '%s'. Stop the jobs that commit to it.",
            name, stream));
  }

  private RetentionHold hold(StreamName stream, String name) {
    return holds.computeIfAbsent(
        key(stream, name), key -> new RetentionHold(connection, stream, name));
  }

  private byte[] bytes(String name, Cut cut, long overwrites) {
    long incarnation = incarnations.computeIfAbsent(cut.stream(), streams::incarnation);
    return new Bookmark(name, cut, incarnation, overwrites, Instant.now()).toBytes();
  }

  private Bookmark parse(EntryTable.Entry entry) {
    try {
      return Bookmark.fromBytes(entry.value());
    } catch (IOException e) {
      throw new UnrecoverableException(String.valueOf(e.getMessage()), e);
    }
  }

  private static String key(StreamName stream, String name) {
    return stream + "/" + Bookmark.checkName(name);
  }

  @Override
  public void close() {
    tables.close();
  }
}
