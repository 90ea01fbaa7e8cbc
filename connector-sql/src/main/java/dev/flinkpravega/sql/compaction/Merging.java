package dev.flinkpravega.sql.compaction;

import dev.flinkpravega.client.write.StoredRow;
import dev.flinkpravega.source.EventCheck;
import dev.flinkpravega.sql.keyed.MergedChanges;
import java.io.Serializable;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;

/** What is needed to rewrite the rows of a table with a merge rule. Only one thread may use it. */
@Internal
public final class Merging implements Serializable {
  private static final long serialVersionUID = 1L;

  /** Encodes a whole change as an event or a row, with the hash of its routing key. */
  public interface Encoder extends Serializable {
    StoredRow encodeWhole(RowData change);
  }

  final MergedChanges changes;
  final Encoder encoder;

  /** Refuses an event that holds data which a row of the table's columns would lose. */
  final EventCheck check;

  /** {@code changes} must come from {@link MergedChanges#ofTable}. */
  public Merging(MergedChanges changes, Encoder encoder, EventCheck check) {
    this.changes = changes;
    this.encoder = encoder;
    this.check = check;
  }
}
