package dev.flinkpravega.sql.compaction;

import dev.flinkpravega.client.write.StoredRow;
import dev.flinkpravega.source.EventCheck;
import dev.flinkpravega.sql.keyed.MergedChanges;
import java.io.Serializable;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;

/** What it takes to write the rows of a table with a merge rule anew. One thread uses it. */
@Internal
public final class Merging implements Serializable {
  private static final long serialVersionUID = 1L;

  /** Gives the event or the row of a whole change, with the hash of its routing key. */
  public interface Encoder extends Serializable {
    StoredRow encodeWhole(RowData change);
  }

  final MergedChanges changes;
  final Encoder encoder;

  /** Refuses an event that has more than a row of the table's columns can keep. */
  final EventCheck check;

  /** The changes are {@link MergedChanges#ofTable}. */
  public Merging(MergedChanges changes, Encoder encoder, EventCheck check) {
    this.changes = changes;
    this.encoder = encoder;
    this.check = check;
  }
}
