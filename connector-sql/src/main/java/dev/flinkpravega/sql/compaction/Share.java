package dev.flinkpravega.sql.compaction;

import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.scan.Ranges;
import dev.flinkpravega.source.split.SegmentSplit;
import dev.flinkpravega.sql.work.Worker;
import dev.flinkpravega.sql.work.Workers;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * One worker's part of a compaction: some groups of segments that scalings connect, and thus all
 * the keys that are routed to them.
 */
final class Share implements Workers.Part<Leader> {
  private static final long serialVersionUID = 1L;

  private final KeyedEvents table;

  /** The ranges, sorted by segment id, which is the order in which a batch query applies events. */
  private final List<SegmentSplit> ranges;

  /** The compaction's stream cut, restricted to this share's segments. */
  private final Cut cut;

  private final boolean ownStream;
  private final boolean alone;

  Share(
      KeyedEvents table,
      List<List<SegmentSplit>> lines,
      Cut cut,
      boolean ownStream,
      boolean alone) {
    this.table = table;
    this.ownStream = ownStream;
    this.alone = alone;
    ranges =
        lines.stream()
            .flatMap(List::stream)
            .sorted(Comparator.comparing(SegmentSplit::segment))
            .collect(Collectors.toList());
    Map<Long, Long> offsets = new HashMap<>(cut.offsets());
    offsets
        .keySet()
        .retainAll(ranges.stream().map(range -> range.segment().id()).collect(Collectors.toSet()));
    this.cut = new Cut(cut.stream(), offsets);
  }

  static long bytesOf(List<SegmentSplit> ranges) {
    return ranges.stream().mapToLong(range -> range.endOffset() - range.offset()).sum();
  }

  @Override
  public void run(Worker<Leader> worker) throws Exception {
    CopyRoutes routes =
        new CopyRoutes(new CutGeometry(worker.connection()), table.routingKey, ownStream);
    Merging merging = table.merging();
    if (merging == null) {
      copyLatest(worker, routes);
      return;
    }
    worker.progress().expect(bytesOf(ranges));
    try (KeyedEvents.Reader reader = table.open();
        MergedShare share = new MergedShare(worker, merging, reader, routes, cut)) {
      read(worker, share::note);
      share.copy();
    }
  }

  private void copyLatest(Worker<Leader> worker, CopyRoutes routes) throws Exception {
    worker.progress().expect(2 * bytesOf(ranges));
    try (KeyedEvents.Reader reader = table.open();
        LatestEvents latest = new LatestEvents(reader, table.key, routes);
        LaterEvents later = new LaterEvents(reader, table.key, routes);
        Turns turns = new Turns(worker)) {
      read(worker, event -> latest.note(event) && (alone || !routes.isContradicted()));
      Findings found = latest.sort();
      if (!worker.ask(leader -> leader.meet(found))) {
        return;
      }
      Copier copier = new Copier(worker.connection(), later, turns, cut);
      Cut tail = copier.catchUp();
      if (latest.hasUnusual()
          || !ranges.stream().allMatch(range -> tail.offsets().containsKey(range.segment().id()))) {
        // Do a dry run, so that any refusal comes before the first copy.
        worker.progress().expect(2 * bytesOf(ranges));
        read(worker, latest.copies(later::isDue, copy -> routes.target(copy, tail)));
      }
      worker.ask(leader -> leader.meet(Findings.NONE));
      read(worker, latest.copies(later::isDue, copier::add));
      copier.flush();
    }
  }

  private void read(Worker<?> worker, Predicate<Event> visitor) {
    for (SegmentSplit range : ranges) {
      Ranges.read(
          worker.connection(),
          range.segment(),
          range.offset(),
          range.endOffset(),
          event -> {
            worker.progress().read(event);
            return visitor.test(event);
          });
    }
  }
}
