package dev.flinkpravega.sql.rewrite;

import com.google.common.primitives.Bytes;
import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import dev.flinkpravega.arrow.Packing;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.NewRows;
import dev.flinkpravega.client.history.Rewrite;
import dev.flinkpravega.client.history.Span;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.client.write.StoredRow;
import dev.flinkpravega.flink.table.RowBytes;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventCheck;
import dev.flinkpravega.source.scan.Ranges;
import dev.flinkpravega.sql.keyed.Fold;
import dev.flinkpravega.sql.keyed.KeySorter;
import dev.flinkpravega.sql.keyed.RowEvent;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Computes the events that one statement writes to a table with a primary key. For an overwrite,
 * they are the differences between the table as the statement found it and the new rows. A key that
 * another writer has changed since then is left alone, as if that writer had come after the
 * statement.
 */
final class Differences implements AutoCloseable {
  static final long MEMORY = 32 << 20;

  /**
   * The slot for the digest of the key's latest event before the statement, followed by its row if
   * it has one.
   */
  private static final int FOUND = 0;

  /** The slot for the digest of the key's latest event since the statement began. */
  private static final int SINCE = 1;

  /** The slot for the statement's row; empty if it leaves the key without one. */
  private static final int WANTED = 2;

  /**
   * The slot for that row's event: the index of its packing, then its bytes. Empty if the row has
   * to be encoded.
   */
  private static final int EVENT = 3;

  private static final byte[] NOTHING = new byte[0];

  /** Receives each key that the statement writes, in key order. */
  interface Visitor {
    /**
     * Receives one key and the events to write for it.
     *
     * @param before the digest of the key's event that the statement found; known only for an
     *     overwrite
     */
    void visit(String key, long before, List<StoredRow> events);
  }

  private final PravegaConnection connection;
  private final TableEvents events;
  private final EventCheck beforeEncoding;
  private final Rewrite statement;
  private final Supplier<Span> table;
  private final NewRows rows;
  private final RowBytes bytes;
  private final KeySorter keys = new KeySorter(EVENT + 1, MEMORY, directory());

  /** The packings of the statement's rows, one for each set of columns that the table has had. */
  private final List<@Nullable Packing> packings = new ArrayList<>();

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

  /** The stream cut up to which other writers' changes have been taken into account. */
  Cut seen() {
    return seen;
  }

  /**
   * Reads the table. Returns false if differences are not enough: either an event cannot be decoded
   * and would keep failing queries, or an event was routed by another key than the table's, so that
   * a later event could be read before it.
   */
  boolean compare() {
    CutGeometry geometry = new CutGeometry(connection);
    Span found = table.get();
    Ranges.read(
        connection,
        found.start,
        found.end,
        event -> events.partsOf(event).stream().allMatch(part -> noteFound(part, geometry)));
    if (!trusted) {
      return false;
    }
    noteRows();
    Cut tail = new Streams(connection).tail(seen.stream());
    events.read(
        connection,
        seen,
        tail,
        event ->
            event.byKey(events.key).keySet().forEach(key -> keys.put(key, SINCE, digestOf(event))));
    seen = tail;
    return true;
  }

  private static byte[] digestOf(RowEvent event) {
    return Longs.toByteArray(TableEvents.digestOf(event.stored()));
  }

  private boolean noteFound(RowEvent event, CutGeometry geometry) {
    if (event.changes == null) {
      trusted = events.skipsErrors;
      return trusted;
    }
    byte[] digest = digestOf(event);
    event
        .byKey(events.key)
        .forEach(
            (key, change) -> {
              trusted &= geometry.takes(event.segment, events.hashOf(change));
              keys.put(
                  key,
                  FOUND,
                  Fold.leavesRow(change) ? Bytes.concat(digest, bytes.of(change)) : digest);
            });
    return trusted;
  }

  private void noteRows() {
    SegmentId anywhere = new SegmentId(seen.stream(), 0);
    rows.forEach(
        payload -> {
          Event event = new Event(anywhere, 0, payload);
          events.partsOf(event).forEach(part -> noteRows(event, part));
        });
    hasRows = true;
  }

  private void noteRows(Event event, RowEvent part) {
    List<RowData> changes = part.changes;
    if (changes == null) {
      requireSkipping(events, statement, rows, event);
      return;
    }
    noteDecoded(event, part, changes);
  }

  /**
   * Fails an overwrite on one of its own events that cannot be decoded, unless it is a restore of a
   * table that skips such events.
   */
  static void requireSkipping(TableEvents events, Rewrite statement, NewRows rows, Event event) {
    if (statement.overwrites() && !(events.skipsErrors && rows.areEarlierEvents())) {
      throw new UnrecoverableException(
          "The statement changed nothing in stream '"
              + event.stream()
              + "', because the table cannot decode one of the events that the statement would"
              + " write. Check the table's format and columns; to restore it without such events,"
              + " set 'scan.on-decode-error' = 'skip'.");
    }
  }

  private void noteDecoded(Event event, RowEvent part, List<RowData> changes) {
    boolean asItIs = !rows.areEarlierEvents() || (events.holdsRows && changes.size() == 1);
    if (!asItIs) {
      beforeEncoding.check(event);
    }
    Fold.byKey(changes, events.key)
        .forEach(
            (key, change) -> {
              // UPDATE and DELETE write every one of their events, including deletions.
              keys.put(
                  key,
                  WANTED,
                  Fold.leavesRow(change) || !statement.overwrites() ? bytes.of(change) : NOTHING);
              keys.put(key, EVENT, asItIs ? toBytes(part.stored()) : NOTHING);
            });
  }

  private byte[] toBytes(StoredRow row) {
    if (!packings.contains(row.packing)) {
      packings.add(row.packing);
    }
    return Bytes.concat(Ints.toByteArray(packings.lastIndexOf(row.packing)), row.bytes());
  }

  private StoredRow fromBytes(byte[] slot) {
    return StoredRow.of(
        packings.get(Ints.fromByteArray(slot)),
        Arrays.copyOfRange(slot, Integer.BYTES, slot.length));
  }

  /**
   * Visits each key that the statement writes. It can be called more than once. For an overwrite,
   * call {@link #compare} first.
   */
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
    // Skip a key that is unchanged or that another writer has changed. A compaction's copy has the
    // same digest as the event that was found, so it does not count as a change.
    if (Arrays.equals(old, wanted)
        || (slots[SINCE] != null && Longs.fromByteArray(slots[SINCE]) != before)) {
      return;
    }
    List<StoredRow> written = new ArrayList<>(2);
    // A change capture format retracts the old row first, for readers without a primary key.
    if (old.length > 0 && (wanted.length == 0 || !events.holdsRows)) {
      written.add(events.encode(bytes.rowOf(old), RowKind.DELETE));
    }
    if (wanted.length > 0) {
      written.add(
          slots[EVENT].length > 0
              ? fromBytes(slots[EVENT])
              : events.encode(bytes.rowOf(wanted), RowKind.INSERT));
    }
    double hash = events.hashOf(bytes.rowOf(wanted.length > 0 ? wanted : old));
    written.replaceAll(row -> row.routedBy(hash));
    visitor.visit(key, before, written);
  }

  @Override
  public void close() {
    keys.close();
  }
}
