package dev.flinkpravega.source.segment;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.source.plan.Closing;
import dev.flinkpravega.source.plan.EnumeratorCore;
import dev.flinkpravega.source.plan.GroupSweeper;
import dev.flinkpravega.source.split.PravegaSplit;
import dev.flinkpravega.source.split.SourceState;
import java.util.List;
import java.util.concurrent.Executors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.jspecify.annotations.Nullable;

/**
 * Assigns segments to readers. The readers' state then holds the positions, so a failover region
 * can restart alone.
 */
@Internal
public final class SegmentEnumerator implements SplitEnumerator<PravegaSplit, SourceState> {
  private final SplitEnumeratorContext<PravegaSplit> context;
  private final EnumeratorCore core;

  public SegmentEnumerator(SplitEnumeratorContext<PravegaSplit> context, EnumeratorCore core) {
    this.context = context;
    this.core = core;
  }

  @Override
  public void start() {
    core.start();
    StreamName family = core.restored().groupFamily();
    if (family != null) {
      // The state was taken with a reader group, so that job's groups are deleted.
      context.callAsync(
          Executors.callable(() -> GroupSweeper.sweep(core.connection(), family, name -> false)),
          (done, failure) -> {});
    }
  }

  @Override
  public void addReader(int subtask) {
    core.addReader(subtask);
  }

  @Override
  public void handleSplitRequest(int subtask, @Nullable String host) {
    // Splits are pushed, and readers never ask.
  }

  @Override
  public void addSplitsBack(List<PravegaSplit> splits, int subtask) {
    core.readerLost(subtask, splits);
  }

  @Override
  public void handleSourceEvent(int subtask, SourceEvent event) {
    core.handle(subtask, event);
  }

  @Override
  public SourceState snapshotState(long checkpointId) {
    return core.hasBegun()
        ? SourceState.of(core.beforeCheckpoint(checkpointId), core.isPartial(), null)
        : core.restored();
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) {
    core.checkpointCompleted(checkpointId);
  }

  @Override
  public void notifyCheckpointAborted(long checkpointId) {
    core.checkpointAborted(checkpointId);
  }

  @Override
  public void close() {
    Closing.beforeExit(core::close);
  }
}
