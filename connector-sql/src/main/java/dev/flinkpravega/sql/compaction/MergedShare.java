package dev.flinkpravega.sql.compaction;

import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.sql.keyed.FoldedRows;
import dev.flinkpravega.sql.keyed.MergedChanges;
import dev.flinkpravega.sql.work.Worker;
import java.util.List;
import org.apache.flink.table.data.RowData;

/**
 * Compacts a {@link Share} of a table with a merge rule. It merges each key's changes before the
 * stream cut, and appends the result as one whole event. A deletion that has a sequence value is
 * copied too, because an older row may still arrive.
 */
final class MergedShare implements AutoCloseable {
  private static final long MEMORY = 32 << 20;

  private final Worker<Leader> worker;
  private final Merging table;
  private final KeyedEvents.Reader reader;
  private final CopyRoutes routes;
  private final Cut cut;
  private final FoldedRows rows;
  private final MergedCopies copies;
  private long changes;
  private long keys;

  MergedShare(
      Worker<Leader> worker, Merging table, KeyedEvents.Reader reader, CopyRoutes routes, Cut cut) {
    this.worker = worker;
    this.table = table;
    this.reader = reader;
    this.routes = routes;
    this.cut = cut;
    rows = new FoldedRows(table.changes, MEMORY);
    copies = new MergedCopies(worker.connection(), cut.stream(), table, this::changesOf);
  }

  private List<RowData> changesOf(Event event) {
    List<RowData> decoded = reader.changesOf(event);
    if (!decoded.isEmpty()) {
      table.check.check(event);
    }
    SegmentId segment = new SegmentId(event.stream(), event.segment());
    decoded.forEach(change -> routes.note(segment, change));
    if (routes.isContradicted()) {
      throw MergedChanges.misrouted(event);
    }
    return decoded;
  }

  /**
   * Receives the events before the cut in order. Always returns true, so that the reader continues.
   */
  boolean note(Event event) {
    List<RowData> decoded = changesOf(event);
    changes += Math.max(1, decoded.size());
    decoded.forEach(change -> rows.add(table.changes.key.keyOf(change), change));
    return true;
  }

  /** Appends the merged rows if the leader agrees. Call it after the last event. */
  void copy() throws Exception {
    rows.forEach(
        (key, state) -> {
          copies.expect(key, table.changes.fold.changeTo(state, state));
          keys++;
        });
    Findings found = new Findings(changes, keys, false);
    if (!worker.ask(leader -> leader.meet(found))) {
      return;
    }
    try (Turns turns = new Turns(worker)) {
      Copier copier = new Copier(worker.connection(), copies, turns, cut);
      rows.forEach((key, state) -> copier.add(copies.copyOf(key, state)));
      copier.flush();
    }
  }

  @Override
  public void close() {
    try (rows) {
      copies.close();
    }
  }
}
