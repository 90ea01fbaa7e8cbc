package dev.flinkpravega.sql.compaction;

import com.google.common.primitives.Ints;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.Outages;
import dev.flinkpravega.sql.keyed.Fold;
import dev.flinkpravega.sql.keyed.KeySorter;
import dev.flinkpravega.sql.keyed.RowEvent;
import dev.flinkpravega.sql.schema.RowKey;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.flink.table.data.RowData;

/**
 * Finds the latest change of each key before the stream cut. It numbers the changes in order, sorts
 * the keys, on disk if there are many, and then keeps two bits for each change.
 */
final class LatestEvents implements AutoCloseable {
  private static final long MEMORY = 32 << 20;
  private static final int MOST_CHANGES = 2_000_000_000;

  private final KeyedEvents.Reader reader;
  private final RowKey key;
  private final CopyRoutes routes;

  /** The number of each key's latest change, or its bitwise complement if that leaves no row. */
  private final KeySorter numbers =
      new KeySorter(1, MEMORY, Path.of(System.getProperty("java.io.tmpdir")));

  /** Has a bit set at the first number of each event. */
  private final BitSet firsts = new BitSet();

  private final BitSet latest = new BitSet();
  private int next;
  private long changes;
  private long rows;
  private boolean unusual;

  LatestEvents(KeyedEvents.Reader reader, RowKey key, CopyRoutes routes) {
    this.reader = reader;
    this.key = key;
    this.routes = routes;
  }

  /** Receives the events in order. Always returns true, so that the reader continues. */
  boolean note(Event event) {
    if (next > MOST_CHANGES) {
      throw new UnrecoverableException(
          String.format(
              "Stream '%s' was not compacted, and has all its events: one subtask would have more than %d changes. Raise 'parallelism.default', or rewrite the table with REPLACE TABLE AS.",
              event.stream(), MOST_CHANGES));
    }
    unusual |= event.payload().length > EventBatch.MAX_EVENT_BYTES;
    firsts.set(next++);
    for (RowEvent part : reader.partsOf(event)) {
      List<RowData> all = Objects.requireNonNull(part.changes);
      changes += Math.max(1, all.size());
      unusual |= all.size() > 1;
      all.forEach(change -> routes.note(part.segment, change));
      part.byKey(key)
          .forEach(
              (changed, change) -> {
                numbers.put(changed, 0, Ints.toByteArray(Fold.leavesRow(change) ? next : ~next));
                next++;
              });
    }
    return true;
  }

  /** Sorts the keys and marks each one's latest change. Call it after the last event. */
  Findings sort() {
    firsts.set(next);
    numbers.forEach(
        (changed, slots) -> {
          int number = Ints.fromByteArray(slots[0]);
          latest.set(number < 0 ? ~number : number);
          rows += number < 0 ? 0 : 1;
        });
    numbers.close();
    return new Findings(changes, rows, routes.isContradicted());
  }

  /** Whether {@link #copies} might refuse an event. */
  boolean hasUnusual() {
    return unusual;
  }

  /**
   * Returns a visitor for a second pass over the same events. It passes the action a copy of each
   * part that gives a key its current row, and skips decoding events that hold no key's latest
   * change.
   */
  Predicate<Event> copies(Predicate<Copy> isDue, Consumer<Copy> action) {
    return new Predicate<>() {
      private int first;
      private int nextLatest = latest.nextSetBit(0);

      @Override
      public boolean test(Event event) {
        int end = firsts.nextSetBit(first + 1);
        if (nextLatest >= 0 && nextLatest < end) {
          // Build all copies first, because the action may decode other events.
          copiesOf(event, first + 1, end).stream().filter(isDue).forEach(action);
          nextLatest = latest.nextSetBit(end);
        }
        first = end;
        return nextLatest >= 0;
      }
    };
  }

  private List<Copy> copiesOf(Event event, int from, int end) {
    List<Copy> copies = new ArrayList<>(1);
    int number = from;
    for (RowEvent part : reader.partsOf(event)) {
      Map<String, RowData> last = part.byKey(key);
      int current = 0;
      boolean leavesRow = false;
      for (RowData change : last.values()) {
        if (latest.get(number++)) {
          current++;
          leavesRow |= Fold.leavesRow(change);
        }
      }
      if (leavesRow) {
        double[] hashes =
            Objects.requireNonNull(part.changes).stream().mapToDouble(routes::hashOf).toArray();
        Copy copy = new Copy(part, List.copyOf(last.keySet()), hashes);
        copy.requireAllOrNone(current);
        copies.add(copy);
      }
    }
    if (number != end) {
      throw new PravegaException(
          "The stream was not compacted, and has all its events: "
              + Outages.describe(event)
              + " gave other rows when it was read again. Try again.");
    }
    if (!copies.isEmpty() && event.payload().length > EventBatch.MAX_EVENT_BYTES) {
      throw copies.get(0).refusal("has more than 8 MiB, and cannot be appended on a condition");
    }
    return copies;
  }

  @Override
  public void close() {
    numbers.close();
  }
}
