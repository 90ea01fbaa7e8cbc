package dev.flinkpravega.client.group;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.internals.GroupProtocol;
import dev.flinkpravega.client.stream.RowOffset;
import dev.flinkpravega.client.stream.SegmentId;
import io.pravega.client.segment.impl.Segment;
import io.pravega.client.state.StateSynchronizer;
import io.pravega.client.stream.impl.ReaderGroupState;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.annotation.Internal;

/** One reader's side of a reader group. Its methods block. */
@Internal
public final class GroupMember implements AutoCloseable {
  private static final long POLL_MILLIS = 30;

  private final GroupSession session;
  private final String reader;

  public GroupMember(PravegaConnection connection, StreamName group, int subtask) {
    session = new GroupSession(connection, group);
    reader = GroupSession.readerId(subtask);
  }

  /** Acknowledges a checkpoint with these positions, unless it is no longer outstanding. */
  public void acknowledge(long checkpointId, Map<SegmentId, RowOffset> positions) {
    Map<Segment, RowOffset> own = new HashMap<>();
    positions.forEach((segment, position) -> own.put(segment.toPravega(), position));
    Map<String, Map<Segment, Long>> answers =
        Map.of(
            GroupSession.checkpointName(checkpointId),
            RowOffset.offsetsOf(own),
            GroupSession.rowsCheckpointName(checkpointId),
            RowOffset.packedRowsOf(own));
    session.call(
        "acknowledge a checkpoint of",
        state -> {
          state.fetchUpdates();
          return state.updateState(
              (current, updates) -> {
                // The checkpoints for offsets and for rows are started in one update and
                // acknowledged in one, so the marker of either stands for both.
                String marker = GroupProtocol.markerFor(current, reader);
                if (marker != null && answers.containsKey(marker)) {
                  answers.forEach(
                      (name, answer) ->
                          updates.add(GroupProtocol.acknowledge(name, reader, answer)));
                }
                return true;
              });
        });
  }

  /**
   * Takes the reader offline, so that a checkpoint which waits for it can fail at once. If the
   * group is still being created, this waits until it is ready or the caller closes the connection.
   */
  public void leave() {
    while (!(session.isAvailable() && session.call("leave", this::removeIfReady))) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(POLL_MILLIS));
    }
  }

  private boolean removeIfReady(StateSynchronizer<ReaderGroupState> state) {
    state.fetchUpdates();
    return state.getState() != null
        && state.updateState(
            (current, updates) -> {
              if (current.getOnlineReaders().contains(reader)) {
                updates.add(GroupProtocol.removeReader(reader));
              }
              return !current.getOnlineReaders().isEmpty();
            });
  }

  @Override
  public void close() {
    session.close();
  }
}
