package dev.flinkpravega.source.plan;

import dev.flinkpravega.source.split.SegmentSplit;
import dev.flinkpravega.source.split.SourceEvents;
import dev.flinkpravega.source.split.StreamState;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The readers' splits in one checkpoint, as their reports come in. */
class ReportedSplits {
  final long id;
  final List<StreamState> streams;
  final List<SegmentSplit> splits = new ArrayList<>();
  private final Set<Integer> missing;

  /** {@code reporters} are the subtasks that may still hold unread splits. */
  ReportedSplits(long id, Collection<StreamState> streams, Set<Integer> reporters) {
    this.id = id;
    this.streams = new ArrayList<>(streams);
    missing = new HashSet<>(reporters);
  }

  final void note(int subtask, SourceEvents.Checkpointed report) {
    if (missing.remove(subtask)) {
      splits.addAll(report.splits);
    }
  }

  /** Whether all subtasks have reported. After that, {@link #splits} does not change. */
  final boolean isWhole() {
    return missing.isEmpty();
  }
}
