package dev.flinkpravega.client;

import io.pravega.client.segment.impl.Segment;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.annotation.Internal;

/** One reader's side of a reader group. Its methods block. */
@Internal
public final class GroupMember implements AutoCloseable {
  private final GroupSession session;
  private final String reader;

  public GroupMember(PravegaConnection connection, StreamName group, int subtask) {
    session = new GroupSession(connection, group);
    reader = GroupSession.readerId(subtask);
  }

  /** Answers a checkpoint's marker with these positions, unless the checkpoint is no more. */
  public void acknowledge(long checkpointId, Map<SegmentId, Long> offsets) {
    String checkpoint = GroupSession.checkpointName(checkpointId);
    Map<Segment, Long> positions = new HashMap<>();
    offsets.forEach((segment, offset) -> positions.put(segment.toPravega(), offset));
    session.call(
        "acknowledge a checkpoint of",
        state -> {
          state.fetchUpdates();
          return state.updateState(
              (current, updates) ->
                  checkpoint.equals(GroupProtocol.markerFor(current, reader))
                      && updates.add(GroupProtocol.acknowledge(checkpoint, reader, positions)));
        });
  }

  /** Goes offline, so that a checkpoint which waits for this reader can give up at once. */
  public void leave() {
    session.call(
        "leave",
        state ->
            state.updateState(
                (current, updates) ->
                    current.getOnlineReaders().contains(reader)
                        && updates.add(GroupProtocol.removeReader(reader))));
  }

  @Override
  public void close() {
    session.close();
  }
}
