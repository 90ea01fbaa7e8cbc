package dev.flinkpravega.benchmarks;

import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource.NumberSequenceSplit;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.table.data.RowData;

/**
 * Emits a {@link Feed}; subtasks take its rows in turn. It has no splits and is never restored, so
 * it borrows an enumerator that nobody asks.
 */
final class FeedSource
    implements Source<RowData, NumberSequenceSplit, Collection<NumberSequenceSplit>> {
  private static final long serialVersionUID = 1L;

  private final String probe;
  private final NumberSequenceSource borrowed = new NumberSequenceSource(0, 0);

  FeedSource(String probe) {
    this.probe = probe;
  }

  @Override
  public Boundedness getBoundedness() {
    return ProbeTableFactory.find(probe, Feed.class).isPaced()
        ? Boundedness.CONTINUOUS_UNBOUNDED
        : Boundedness.BOUNDED;
  }

  @Override
  public SourceReader<RowData, NumberSequenceSplit> createReader(SourceReaderContext context) {
    return new Reader(ProbeTableFactory.find(probe, Feed.class), context.getIndexOfSubtask());
  }

  @Override
  public SplitEnumerator<NumberSequenceSplit, Collection<NumberSequenceSplit>> createEnumerator(
      SplitEnumeratorContext<NumberSequenceSplit> context) {
    return borrowed.createEnumerator(context);
  }

  @Override
  public SplitEnumerator<NumberSequenceSplit, Collection<NumberSequenceSplit>> restoreEnumerator(
      SplitEnumeratorContext<NumberSequenceSplit> context, Collection<NumberSequenceSplit> state) {
    throw new UnsupportedOperationException("A measured job must not restart.");
  }

  @Override
  public SimpleVersionedSerializer<NumberSequenceSplit> getSplitSerializer() {
    return borrowed.getSplitSerializer();
  }

  @Override
  public SimpleVersionedSerializer<Collection<NumberSequenceSplit>>
      getEnumeratorCheckpointSerializer() {
    return borrowed.getEnumeratorCheckpointSerializer();
  }

  private static final class Reader implements SourceReader<RowData, NumberSequenceSplit> {
    private static final long PACE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private final Feed feed;
    private int next;
    private boolean polled;
    private long now = Long.MIN_VALUE;
    private long lastCheckpoint = Long.MAX_VALUE;
    private boolean settled;

    Reader(Feed feed, int subtask) {
      this.feed = feed;
      next = subtask;
    }

    @Override
    public void start() {}

    @Override
    public InputStatus pollNext(ReaderOutput<RowData> output) {
      if (!polled) {
        polled = true;
        feed.readySubtasks.incrementAndGet();
      }
      if (!feed.released.isDone()) {
        return InputStatus.NOTHING_AVAILABLE;
      }
      if (next >= feed.rows) {
        feed.endNanos.accumulateAndGet(System.nanoTime(), Math::max);
        return feed.isPaced() ? InputStatus.NOTHING_AVAILABLE : InputStatus.END_OF_INPUT;
      }
      if (feed.isPaced() && feed.dueNanos(next) > now) {
        now = System.nanoTime();
        if (feed.dueNanos(next) > now) {
          LockSupport.parkNanos(PACE_NANOS);
        }
        return InputStatus.MORE_AVAILABLE;
      }
      if (feed.isTooFarAhead(next)) {
        LockSupport.parkNanos(PACE_NANOS);
        return InputStatus.MORE_AVAILABLE;
      }
      output.collect(feed.shape.row(next, feed.columns));
      next += Cluster.PARALLELISM;
      return InputStatus.MORE_AVAILABLE;
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
      return next < feed.rows ? feed.released : new CompletableFuture<>();
    }

    @Override
    public List<NumberSequenceSplit> snapshotState(long checkpointId) {
      if (next >= feed.rows) {
        lastCheckpoint = Math.min(lastCheckpoint, checkpointId);
      }
      return List.of();
    }

    /** Flink tells a chain from its end, so the sink has committed by now. */
    @Override
    public void notifyCheckpointComplete(long checkpointId) {
      if (!settled && checkpointId >= lastCheckpoint) {
        settled = true;
        feed.settledSubtasks.incrementAndGet();
      }
    }

    @Override
    public void addSplits(List<NumberSequenceSplit> splits) {}

    @Override
    public void notifyNoMoreSplits() {}

    @Override
    public void close() {}
  }
}
