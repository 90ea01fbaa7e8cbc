package dev.flinkpravega.client.write;

import dev.flinkpravega.arrow.ArrowWriter;
import dev.flinkpravega.arrow.Column;
import dev.flinkpravega.arrow.ColumnBuilder;
import dev.flinkpravega.arrow.Packing;
import dev.flinkpravega.client.UnrecoverableException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Turns rows into events. Rows that go to one segment share events of columns, and those of one
 * routing key keep their order. One thread at a time uses it.
 */
@Internal
public final class Packer {
  private static final int MOST_ROWS = 16_384;

  /** An event is filled up to about this size, unpacked. */
  private static final int USUAL_BYTES = 2 << 20;

  /** Can encode rows as one event each, which is smaller when there are only a few. */
  public interface SingleEvents {
    SingleEvents NEVER = (rows, bytes) -> null;

    /**
     * Returns an event for each row, or null to have the rows packed.
     *
     * @param rows the rows, as one struct column
     * @param bytes the size of the rows
     */
    @Nullable List<byte[]> of(Column rows, int bytes);
  }

  private final int limit;
  private final SingleEvents singles;

  /** Spreads events over the segments if rows have no routing key; null if they have one. */
  private final @Nullable KeyHasher anywhere;

  private final List<EventBatch> batches = new ArrayList<>();

  /**
   * Creates a packer for rows with a routing key. The limit is {@code connection.max-event-size}.
   */
  public Packer(int limit) {
    this(limit, true, SingleEvents.NEVER);
  }

  Packer(int limit, boolean keyed, SingleEvents singles) {
    this.limit = limit;
    this.singles = singles;
    anywhere = keyed ? null : new KeyHasher();
  }

  /** The events of rows that all go to the same segment. */
  public List<byte[]> events(List<StoredRow> rows) {
    List<byte[]> events = new ArrayList<>();
    pack(rows, null).forEach(batch -> batch.forEachEvent(events::add));
    return events;
  }

  /**
   * Packs the rows into events, and returns those in batches.
   *
   * @param route null if it is not known. An event that turns out to have rows of several segments
   *     is packed again as it is appended
   */
  public List<EventBatch> pack(List<StoredRow> rows, @Nullable Route route) {
    batches.clear();
    if (route == null || anywhere != null || rows.stream().allMatch(row -> row.packing == null)) {
      packInTurns(rows);
    } else {
      route.split(rows).forEach(this::packInTurns);
    }
    return List.copyOf(batches);
  }

  /**
   * Packs rows that may be mixed with whole events and with rows of other columns. Ending an event
   * at each such change would give many small events, so this keeps only the order within each key.
   */
  private void packInTurns(List<StoredRow> rows) {
    if (rows.stream().allMatch(row -> Objects.equals(row.packing, rows.get(0).packing))) {
      packAlike(rows);
      return;
    }
    List<Map<Optional<Packing>, List<StoredRow>>> turns = new ArrayList<>();
    Map<Double, Map.Entry<Integer, StoredRow>> latest = new HashMap<>();
    for (StoredRow row : rows) {
      Map.Entry<Integer, StoredRow> before = latest.get(row.hash);
      int turn =
          before == null
              ? 0
              : before.getKey() + (Objects.equals(before.getValue().packing, row.packing) ? 0 : 1);
      latest.put(row.hash, Map.entry(turn, row));
      if (turn == turns.size()) {
        turns.add(new LinkedHashMap<>());
      }
      turns
          .get(turn)
          .computeIfAbsent(Optional.ofNullable(row.packing), first -> new ArrayList<>())
          .add(row);
    }
    turns.forEach(turn -> turn.values().forEach(this::packAlike));
  }

  /** Packs rows that have the same packing into events of about equal size. */
  private void packAlike(List<StoredRow> rows) {
    Packing packing = rows.isEmpty() ? null : rows.get(0).packing;
    if (packing == null) {
      rows.forEach(row -> batchFor(row.length).add(row.hash, row.array, row.start, row.length));
      return;
    }
    int usual = Math.min(USUAL_BYTES, limit / 2);
    int least = usual / MOST_ROWS;
    long total = 0;
    for (StoredRow row : rows) {
      total += Math.max(least, row.length);
    }
    long share = total / (total / (usual + 1) + 1);
    int from = 0;
    long bytes = 0;
    for (int end = 1; end <= rows.size(); end++) {
      bytes += Math.max(least, rows.get(end - 1).length);
      if (bytes >= share || end == rows.size() || end - from == MOST_ROWS) {
        packOne(packing, rows.subList(from, end));
        from = end;
        bytes = 0;
      }
    }
  }

  private void packOne(Packing packing, List<StoredRow> rows) {
    ColumnBuilder builder = new ColumnBuilder(packing.schema, rows.size());
    double[] hashes = new double[rows.size()];
    int bytes = 0;
    for (int i = 0; i < hashes.length; i++) {
      StoredRow row = rows.get(i);
      builder.add(row.array, row.start);
      hashes[i] = row.hash;
      bytes += row.length;
    }
    Column columns = builder.build();
    List<byte[]> each = singles.of(columns, bytes);
    if (each != null && each.stream().allMatch(event -> event.length <= largest())) {
      for (int i = 0; i < hashes.length; i++) {
        batchFor(each.get(i).length).add(hashes[i], each.get(i));
      }
      return;
    }
    long cost = columns.cost();
    byte[] event = cost > limit ? null : ArrowWriter.write(columns, packing.compression);
    if (event != null && event.length <= largest() / (hashes.length == 1 ? 1 : 2)) {
      double[] places = anywhere == null ? hashes : new double[] {anywhere.hash(null)};
      batchFor(event.length).addPacked(hashes.length, places, event);
    } else if (hashes.length > 1) {
      packOne(packing, rows.subList(0, hashes.length / 2));
      packOne(packing, rows.subList(hashes.length / 2, hashes.length));
    } else {
      throw event == null ? tooLarge(cost, limit) : tooLarge(event.length, largest());
    }
  }

  private int largest() {
    return Math.min(limit, EventBatch.MAX_EVENT_BYTES);
  }

  static UnrecoverableException tooLarge(long bytes, int most) {
    return new UnrecoverableException(
        String.format(
            "A row takes %d bytes as an event of columns, and the limit is %d. Make it smaller%s.",
            bytes,
            most,
            most == EventBatch.MAX_EVENT_BYTES
                ? ""
                : ", or raise 'connection.max-event-size' for this table and for all that read the stream"));
  }

  private EventBatch batchFor(int length) {
    if (batches.isEmpty()
        || batches.get(batches.size() - 1).size() + length > EventAccumulator.BATCH_BYTES) {
      batches.add(new EventBatch(0));
    }
    return batches.get(batches.size() - 1);
  }
}
