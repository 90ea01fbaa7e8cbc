package dev.flinkpravega.sql.rewrite;

import com.google.common.primitives.Bytes;
import com.google.common.primitives.Longs;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.NewRows;
import dev.flinkpravega.client.history.Rewrite;
import dev.flinkpravega.client.history.Span;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.flink.table.RowBytes;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventCheck;
import dev.flinkpravega.source.scan.Ranges;
import dev.flinkpravega.sql.keyed.Fold;
import dev.flinkpravega.sql.keyed.KeySorter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;

/**
 * The events that one statement writes to a table with a key. For an overwrite they are what turns
 * the table that it found into its rows. A key that another writer has changed since is left alone,
 * as if that writer had come after the statement.
 */
final class Differences implements AutoCloseable {
  static final long MEMORY = 32 << 20;

  /** The digest of the key's latest event, and then its row if it has one. */
  private static final int FOUND = 0;

  /** The digest of the key's latest event since the statement began. */
  private static final int SINCE = 1;

  /** The statement's row; no bytes if it has none. */
  private static final int WANTED = 2;

  /** The event to write for that; no bytes if the row has to be encoded. */
  private static final int EVENT = 3;

  private static final byte[] NOTHING = new byte[0];

  /** Is given each key that the statement writes, in the order of the keys. */
  interface Visitor {
    /**
     * Is told of each key that the statement writes.
     *
     * @param before the digest of the key's event that the statement found. Only an overwrite knows
     */
    void visit(String key, long before, double hash, List<byte[]> events);
  }

  private final PravegaConnection connection;
  private final TableEvents events;
  private final EventCheck beforeEncoding;
  private final Rewrite statement;
  private final Supplier<Span> table;
  private final NewRows rows;
  private final RowBytes bytes;
  private final KeySorter keys = new KeySorter(EVENT + 1, MEMORY, directory());
  private Cut seen;
  private boolean hasRows;
  private boolean trusted = true;

  Differences(
      PravegaConnection connection,
      TableEvents events,
      EventCheck beforeEncoding,
      Rewrite statement,
      Supplier<Span> table,
      NewRows rows) {
    this.connection = connection;
    this.events = events;
    this.beforeEncoding = beforeEncoding;
    this.statement = statement;
    this.table = table;
    this.rows = rows;
    bytes = new RowBytes(events.type);
    seen = statement.start();
  }

  static Path directory() {
    return Path.of(System.getProperty("java.io.tmpdir"));
  }

  /** Up to here, other writers' changes have been taken into account. */
  Cut seen() {
    return seen;
  }

  /**
   * Reads the table. Returns false if an event cannot be decoded, and would go on failing queries,
   * or was routed by another key than the table's, so that a later event could be read before it.
   */
  boolean compare() {
    CutGeometry geometry = new CutGeometry(connection);
    Span found = table.get();
    Ranges.read(connection, found.start, found.end, event -> noteFound(event, geometry));
    if (!trusted) {
      return false;
    }
    noteRows();
    Cut tail = new Streams(connection).tail(seen.stream());
    Ranges.read(
        connection,
        seen,
        tail,
        event -> {
          byte[] digest = Longs.toByteArray(TableEvents.digestOf(event.payload()));
          events.byKey(event).keySet().forEach(key -> keys.put(key, SINCE, digest));
          return true;
        });
    seen = tail;
    return true;
  }

  private boolean noteFound(Event event, CutGeometry geometry) {
    List<RowData> changes = events.changesOf(event);
    if (changes == null) {
      trusted = events.skipsErrors;
      return trusted;
    }
    byte[] digest = Longs.toByteArray(TableEvents.digestOf(event.payload()));
    SegmentId segment = new SegmentId(event.stream(), event.segment());
    Fold.byKey(changes, events.key)
        .forEach(
            (key, change) -> {
              trusted &= geometry.takes(segment, events.hashOf(change));
              keys.put(
                  key,
                  FOUND,
                  Fold.leavesRow(change) ? Bytes.concat(digest, bytes.of(change)) : digest);
            });
    return trusted;
  }

  private void noteRows() {
    SegmentId anywhere = new SegmentId(seen.stream(), 0);
    rows.forEach(payload -> noteRows(new Event(anywhere, 0, payload)));
    hasRows = true;
  }

  private void noteRows(Event event) {
    List<RowData> changes = events.changesOf(event);
    if (changes == null
        && statement.overwrites()
        && !(events.skipsErrors && rows.areEarlierEvents())) {
      throw new UnrecoverableException(
          "The statement changed nothing in stream '"
              + event.stream()
              + "', because the table cannot decode one of the events that it was to have. Check its format and columns; to restore it without such events, set 'scan.on-decode-error' = 'skip'.");
    }
    if (changes == null) {
      return;
    }
    boolean asItIs = !rows.areEarlierEvents() || (events.holdsRows && changes.size() == 1);
    if (!asItIs) {
      beforeEncoding.check(event);
    }
    Fold.byKey(changes, events.key)
        .forEach(
            (key, change) -> {
              // UPDATE and DELETE write each of their events, whatever it says.
              keys.put(
                  key,
                  WANTED,
                  Fold.leavesRow(change) || !statement.overwrites() ? bytes.of(change) : NOTHING);
              keys.put(key, EVENT, asItIs ? event.payload() : NOTHING);
            });
  }

  /** It can be repeated. An overwrite must have been compared. */
  void forEach(Visitor visitor) {
    if (!hasRows) {
      noteRows();
    }
    keys.forEach((key, slots) -> visit(key, slots, visitor));
  }

  private void visit(String key, byte[][] slots, Visitor visitor) {
    byte[] found = slots[FOUND];
    long before = found == null ? 0 : Longs.fromByteArray(found);
    byte[] old = found == null ? NOTHING : Arrays.copyOfRange(found, Long.BYTES, found.length);
    byte[] wanted = slots[WANTED] == null ? NOTHING : slots[WANTED];
    // A compaction's copy has the bytes of the event that was found, and changes nothing.
    if (Arrays.equals(old, wanted)
        || (slots[SINCE] != null && Longs.fromByteArray(slots[SINCE]) != before)) {
      return;
    }
    List<byte[]> written = new ArrayList<>(2);
    // Change capture takes the old row back first, for readers that have no key.
    if (old.length > 0 && (wanted.length == 0 || !events.holdsRows)) {
      written.add(events.eventOf(bytes.rowOf(old), RowKind.DELETE));
    }
    if (wanted.length > 0) {
      written.add(
          slots[EVENT].length > 0
              ? slots[EVENT]
              : events.eventOf(bytes.rowOf(wanted), RowKind.INSERT));
    }
    visitor.visit(
        key, before, events.hashOf(bytes.rowOf(wanted.length > 0 ? wanted : old)), written);
  }

  @Override
  public void close() {
    keys.close();
  }
}
