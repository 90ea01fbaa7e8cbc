package dev.flinkpravega.source.segment;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.source.plan.Enumeration;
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
 * Hands out segments. Their positions are then in the readers' state, so a region restarts alone.
 */
@Internal
public final class SegmentEnumerator implements SplitEnumerator<PravegaSplit, SourceState> {
  private final SplitEnumeratorContext<PravegaSplit> context;
  private final Enumeration enumeration;

  public SegmentEnumerator(SplitEnumeratorContext<PravegaSplit> context, Enumeration enumeration) {
    this.context = context;
    this.enumeration = enumeration;
  }

  @Override
  public void start() {
    enumeration.start();
    StreamName family = enumeration.restored().groupFamily();
    if (family != null) {
      // The state was taken under the other assignment.
      context.callAsync(
          Executors.callable(
              () -> GroupSweeper.sweep(enumeration.connection(), family, name -> false)),
          (done, failure) -> {});
    }
  }

  @Override
  public void addReader(int subtask) {
    enumeration.addReader(subtask);
  }

  @Override
  public void handleSplitRequest(int subtask, @Nullable String host) {
    // Splits are pushed, and readers never ask.
  }

  @Override
  public void addSplitsBack(List<PravegaSplit> splits, int subtask) {
    enumeration.readerLost(subtask, splits);
  }

  @Override
  public void handleSourceEvent(int subtask, SourceEvent event) {
    enumeration.handle(subtask, event);
  }

  @Override
  public SourceState snapshotState(long checkpointId) {
    return enumeration.hasBegun()
        ? SourceState.of(enumeration.beforeCheckpoint(checkpointId), enumeration.isPartial(), null)
        : enumeration.restored();
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) {
    enumeration.checkpointCompleted(checkpointId);
  }

  @Override
  public void notifyCheckpointAborted(long checkpointId) {
    enumeration.checkpointAborted(checkpointId);
  }

  @Override
  public void close() {
    enumeration.close();
  }
}
