package dev.flinkpravega.source.split;

import dev.flinkpravega.client.StreamName;
import java.util.Collection;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** The enumerator's part of a checkpoint, under either assignment. */
@Internal
public final class SourceState {
  /** The state of a source that has not chosen its start yet. */
  public static final SourceState UNSTARTED = new SourceState(false, false, List.of(), null);

  private final boolean started;
  private final boolean partial;
  private final List<StreamState> streams;
  private final @Nullable StreamName groupFamily;

  private SourceState(
      boolean started,
      boolean partial,
      Collection<StreamState> streams,
      @Nullable StreamName groupFamily) {
    this.started = started;
    this.partial = partial;
    this.streams = List.copyOf(streams);
    this.groupFamily = groupFamily;
  }

  public static SourceState of(
      Collection<StreamState> streams, boolean partial, @Nullable StreamName groupFamily) {
    return new SourceState(true, partial, streams, groupFamily);
  }

  public boolean isStarted() {
    return started;
  }

  /**
   * Whether subtasks may have finished on their own, so that the state lacks their last positions.
   */
  public boolean isPartial() {
    return partial;
  }

  public List<StreamState> streams() {
    return streams;
  }

  /** The prefix of the names of this job's reader groups, or null if it has had none. */
  public @Nullable StreamName groupFamily() {
    return groupFamily;
  }

  @Override
  public String toString() {
    return started ? streams + (partial ? " partial" : "") + " groups " + groupFamily : "unstarted";
  }
}
