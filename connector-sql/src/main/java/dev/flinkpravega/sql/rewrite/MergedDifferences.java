package dev.flinkpravega.sql.rewrite;

import com.google.common.primitives.Bytes;
import com.google.common.primitives.Ints;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.NewRows;
import dev.flinkpravega.client.history.Rewrite;
import dev.flinkpravega.client.history.Span;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventCheck;
import dev.flinkpravega.source.scan.Ranges;
import dev.flinkpravega.sql.keyed.ChangeSorter;
import dev.flinkpravega.sql.keyed.Fold;
import dev.flinkpravega.sql.keyed.MergedChanges;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * As {@link Differences}, for a table with a merge rule. It computes two states for each key: the
 * actual one in the stream, and the one that the statement wants, with other writers' later changes
 * folded in. Where they differ, it writes the wanted state as one whole event.
 */
final class MergedDifferences implements AutoCloseable {
  // The origin of a change: the table as it was found, the statement, or another writer since then.
  private static final int FOUND = 0;
  private static final int OWN = 1;
  private static final int SINCE = 2;

  /** The two states of one key. */
  final class Key {
    @Nullable RowData actual;
    @Nullable RowData wanted;

    /** Any change of this key, from which a deletion can be built. */
    RowData sample;

    Key(RowData sample) {
      this.sample = sample;
    }

    /**
     * Applies another writer's change. Returns false for a compaction's copy, which changes
     * nothing.
     */
    boolean follow(RowData change) {
      RowData next = fold.apply(actual, change);
      if (fold.isWhole(change) && fold.isSame(actual, next)) {
        return false;
      }
      actual = next;
      wanted = fold.apply(wanted, change);
      return true;
    }

    /** Returns the whole change that the statement writes for this key. */
    RowData change() {
      return fold.changeTo(wanted, sample);
    }
  }

  private final PravegaConnection connection;
  private final TableEvents events;
  private final MergedChanges changes;
  private final Fold fold;
  private final EventCheck beforeEncoding;
  private final Rewrite statement;
  private final Supplier<Span> table;
  private final NewRows rows;
  private final ChangeSorter sorter;
  private Cut seen;
  private boolean hasRows;
  private boolean hasFound;
  private boolean trusted = true;

  MergedDifferences(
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
    changes = events.merged();
    fold = changes.fold;
    sorter = new ChangeSorter(changes, Differences.MEMORY);
    seen = statement.start();
  }

  /** The stream cut up to which other writers' changes have been taken into account. */
  Cut seen() {
    return seen;
  }

  /** Whether the keys' actual states are known. An UPDATE or a DELETE seldom needs them. */
  boolean hasFound() {
    return hasFound;
  }

  /** See {@link Differences#compare}. */
  boolean compare() {
    CutGeometry geometry = new CutGeometry(connection);
    Span found = table.get();
    Ranges.read(
        connection,
        found.start,
        found.end,
        event -> {
          List<RowData> decoded = events.changesOf(event);
          SegmentId segment = new SegmentId(event.stream(), event.segment());
          trusted =
              decoded == null
                  ? events.skipsErrors
                  : decoded.stream().allMatch(one -> geometry.takes(segment, events.hashOf(one)));
          add(decoded, FOUND);
          return trusted;
        });
    if (trusted) {
      hasFound = true;
      noteRows();
      Cut tail = new Streams(connection).tail(seen.stream());
      events.read(connection, seen, tail, event -> add(event.changes, SINCE));
      seen = tail;
    }
    return trusted;
  }

  /** For an UPDATE or a DELETE: reads what the table had for these keys. */
  void find(Predicate<String> keys) {
    Span found = table.get();
    events.readChanges(
        connection,
        found.start,
        found.end,
        (key, change) -> {
          if (keys.test(key)) {
            sorter.add(key, FOUND, change);
          }
        });
    hasFound = true;
  }

  private void add(@Nullable List<RowData> decoded, int origin) {
    if (decoded != null) {
      decoded.forEach(change -> sorter.add(events.key.keyOf(change), origin, change));
    }
  }

  private void noteRows() {
    SegmentId anywhere = new SegmentId(seen.stream(), 0);
    rows.forEach(
        payload -> {
          Event event = new Event(anywhere, 0, payload);
          List<RowData> decoded = events.changesOf(event);
          if (decoded == null) {
            Differences.requireSkipping(events, statement, rows, event);
          } else if (rows.areEarlierEvents()) {
            beforeEncoding.check(event);
          }
          add(decoded, OWN);
        });
    hasRows = true;
  }

  /** Visits each key that the statement writes. For an overwrite, call {@link #compare} first. */
  void forEach(BiConsumer<String, Key> visitor) {
    if (!hasRows) {
      noteRows();
    }
    sorter.forEach(
        new ChangeSorter.Visitor() {
          private @Nullable Key states;

          @Override
          public void change(int origin, RowData change) {
            Key key = states == null ? new Key(change) : states;
            states = key;
            if (origin == FOUND) {
              key.actual = fold.apply(key.actual, change);
            } else if (origin == OWN) {
              key.wanted = fold.apply(key.wanted, change);
            } else {
              key.follow(change);
            }
            key.sample = change;
          }

          @Override
          public void end(String text) {
            Key key = Objects.requireNonNull(states);
            states = null;
            // UPDATE and DELETE write every key, even if its state does not change.
            if (!statement.overwrites() || !fold.isSame(key.actual, key.wanted)) {
              visitor.accept(text, key);
            }
          }
        });
  }

  /** Serializes a key's states, for temporary storage only. */
  byte[] toBytes(Key key) {
    byte[] actual = changes.bytesOf(key.actual);
    return Bytes.concat(Ints.toByteArray(actual.length), actual, changes.bytesOf(key.change()));
  }

  Key fromBytes(byte[] bytes) {
    int middle = Integer.BYTES + Ints.fromByteArray(bytes);
    Key key =
        new Key(
            Objects.requireNonNull(changes.rowOf(Arrays.copyOfRange(bytes, middle, bytes.length))));
    key.actual = changes.rowOf(Arrays.copyOfRange(bytes, Integer.BYTES, middle));
    key.wanted = fold.apply(null, key.sample);
    return key;
  }

  @Override
  public void close() {
    sorter.close();
  }
}
