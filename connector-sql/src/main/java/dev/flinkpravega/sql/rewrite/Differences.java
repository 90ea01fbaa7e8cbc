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

  /**
   * What to write for that, after the number of its packing; no bytes if the row has to be encoded.
   */
  private static final int EVENT = 3;

  private static final byte[] NOTHING = new byte[0];

  /** Is given each key that the statement writes, in the order of the keys. */
  interface Visitor {
    /**
     * Is told of each key that the statement writes.
     *
     * @param before the digest of the key's event that the statement found. Only an overwrite knows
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

  /** Those of the statement's rows. There is one for each set of columns that the table has had. */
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

  /** For one of the statement's events that the table cannot decode. */
  static void requireSkipping(TableEvents events, Rewrite statement, NewRows rows, Event event) {
    if (statement.overwrites() && !(events.skipsErrors && rows.areEarlierEvents())) {
      throw new UnrecoverableException(
          "The statement changed nothing in stream '"
              + event.stream()
              + "', because the table cannot decode one of the events that it was to have. Check its format and columns; to restore it without such events, set 'scan.on-decode-error' = 'skip'.");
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
              // UPDATE and DELETE write each of their events, whatever it says.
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
    List<StoredRow> written = new ArrayList<>(2);
    // Change capture takes the old row back first, for readers that have no key.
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
