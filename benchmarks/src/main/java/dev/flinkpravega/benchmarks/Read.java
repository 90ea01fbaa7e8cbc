package dev.flinkpravega.benchmarks;

import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One query over a backlog, and what it must return. It can be timed on any source. */
final class Read {
  private final Rig rig;
  private final Rows shape;
  private final List<Column> selected;
  private final Totals expected;
  private boolean weighHeap;

  Read(Rig rig, Rows shape, int rows, List<Column> selected) {
    this.rig = rig;
    this.shape = shape;
    this.selected = selected;
    expected = shape.rowTotals(rows, selected);
  }

  /** Also measures what is live after the last row, while the job still runs. */
  Read withHeap() {
    weighHeap = true;
    return this;
  }

  static double liveHeapMegabytes() {
    ManagementFactory.getMemoryMXBean().gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() / 1e6;
  }

  Map<Metric, Double> from(Topic topic) {
    return from(topic.source(shape), topic.server());
  }

  /** From the first row's arrival to the last one's. */
  Map<Metric, Double> from(Map<String, String> source, @Nullable ProcessHandle server) {
    Tally tally = new Tally(selected);
    Map<Metric, Double> figures;
    try (Job job = rig.startReading(shape, source, tally)) {
      job.await("the first row", () -> tally.count() > 0);
      Meter meter = new Meter(server);
      // This thread may have woken late.
      long untimed = tally.count();
      job.await("the last row", () -> tally.count() >= expected.count());
      figures = meter.stop(Math.max(1, expected.count() - untimed));
      if (weighHeap) {
        figures.put(Metric.HEAP, liveHeapMegabytes());
      }
    }
    tally.totals().require(expected);
    return figures;
  }
}
