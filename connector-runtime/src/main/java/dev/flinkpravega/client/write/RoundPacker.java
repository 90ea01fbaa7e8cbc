package dev.flinkpravega.client.write;

import dev.flinkpravega.arrow.ArrowWriter;
import dev.flinkpravega.arrow.Column;
import dev.flinkpravega.arrow.ColumnBuilder;
import dev.flinkpravega.arrow.Packing;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Packs the rows of a sink whose serializer produces rows for a {@link Packing}, and only
 * occasionally whole events. The accumulator's thread calls {@link #pack}, and the task's thread
 * calls the other methods.
 */
@Internal
public final class RoundPacker {
  /** A row larger than this gets an event of its own. */
  private static final int LARGEST_SHARING = 1 << 20;

  private final Packing packing;
  private final int limit;
  private final boolean keyed;
  private final Packer packer;
  private final AtomicLong bytes = new AtomicLong();

  /** The limit is {@code connection.max-event-size}. */
  public RoundPacker(Packing packing, int limit, boolean keyed, Packer.SingleEvents singles) {
    this.packing = packing;
    this.limit = limit;
    this.keyed = keyed;
    packer = new Packer(limit, keyed, singles);
  }

  /**
   * Turns a large row into a whole event at once, so that the size limits apply to its final form.
   */
  public byte[] admit(byte[] row) {
    if (row.length <= LARGEST_SHARING || !Packing.isRow(row, 0)) {
      return row;
    }
    ColumnBuilder builder = new ColumnBuilder(packing.schema, 1);
    builder.add(row, 0);
    Column columns = builder.build();
    if (columns.cost() > limit) {
      throw Packer.tooLarge(columns.cost(), limit);
    }
    return ArrowWriter.write(columns, packing.compression);
  }

  /**
   * Packs a round. The route is looked up only if rows have a key, and may be null: see {@link
   * Packer#pack}.
   */
  public List<EventBatch> pack(List<EventBatch> round, Supplier<@Nullable Route> route) {
    List<StoredRow> rows = new ArrayList<>(round.stream().mapToInt(EventBatch::count).sum());
    for (EventBatch batch : round) {
      byte[] array = batch.array();
      for (int at = 0; at < batch.size(); at = batch.next(at)) {
        int start = at + EventBatch.HEADER_BYTES;
        rows.add(
            new StoredRow(
                Packing.isRow(array, start) ? packing : null,
                batch.hashAt(at),
                array,
                start,
                batch.lengthAt(at)));
      }
    }
    List<EventBatch> packed = packer.pack(rows, keyed ? route.get() : null);
    packed.forEach(batch -> bytes.addAndGet(batch.eventBytes()));
    return packed;
  }

  /** The bytes of the events that were made since the last call. */
  public long takeBytes() {
    return bytes.get() == 0 ? 0 : bytes.getAndSet(0);
  }
}
