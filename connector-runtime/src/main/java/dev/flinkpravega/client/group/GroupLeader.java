package dev.flinkpravega.client.group;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.internals.GroupProtocol;
import dev.flinkpravega.client.stream.RowOffset;
import dev.flinkpravega.client.stream.SegmentId;
import io.pravega.client.segment.impl.Segment;
import io.pravega.client.stream.ReaderGroupConfig;
import io.pravega.client.stream.impl.ReaderGroupState;
import io.pravega.client.stream.impl.SegmentWithRange;
import io.pravega.shared.NameUtils;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;

/**
 * The enumerator's side of a reader group: it creates the group, records which reader holds which
 * segment, and takes checkpoints. Its methods block, and are for one thread at a time.
 */
@Internal
public final class GroupLeader implements AutoCloseable {
  /** The group's state is rewritten at least this often, because that also truncates its log. */
  private static final int CHECKPOINTS_PER_REWRITE = 500;

  private final StreamName group;
  private final ReaderGroupConfig config;
  private final GroupSession session;
  private List<Set<SegmentId>> recorded = List.of();
  private int checkpointsSinceRewrite;

  private GroupLeader(PravegaConnection connection, StreamName group, ReaderGroupConfig config) {
    this.group = group;
    this.config = config;
    session = new GroupSession(connection, group);
  }

  /** Creates the group, with one reader for each item of {@code assignedSegments}. */
  public static GroupLeader create(
      PravegaConnection connection,
      StreamName group,
      Set<StreamName> streams,
      List<Map<SegmentId, Long>> assignedSegments) {
    ReaderGroupConfig.ReaderGroupConfigBuilder builder =
        ReaderGroupConfig.builder().disableAutomaticCheckpoints();
    streams.forEach(stream -> builder.stream(stream.toPravega()));
    if (streams.isEmpty()) {
      builder.stream(placeholder(group).getStream());
    }
    ReaderGroupConfig wanted = ReaderGroupConfig.cloneConfig(builder.build(), UUID.randomUUID(), 0);
    GroupLeader leader =
        new GroupLeader(
            connection,
            group,
            connection.request(
                "create reader group '" + group + "' ('scan.assignment' = 'segments' needs none)",
                () ->
                    connection
                        .controller()
                        .createReaderGroup(group.scope(), group.name(), wanted)));
    leader.rewrite(assignedSegments, true);
    return leader;
  }

  /**
   * Returns the segment of the group's own state stream. An empty group lists it, because Pravega
   * refuses a group without segments.
   */
  private static Segment placeholder(StreamName group) {
    return new Segment(group.scope(), NameUtils.getStreamForReaderGroup(group.name()), 0);
  }

  /**
   * Starts a checkpoint, and cancels any outstanding one. Every segment has a reader, so the
   * checkpoint's positions are exactly those that the readers acknowledge.
   *
   * @throws ReadersLeftException if a reader has left
   */
  public void beginCheckpoint(long checkpointId, List<Map<SegmentId, Long>> assignedSegments) {
    if (!recorded.equals(segmentsOf(assignedSegments))
        || ++checkpointsSinceRewrite > CHECKPOINTS_PER_REWRITE) {
      fetchWithAllReaders(); // Check first: a rewrite would add back a reader that has left.
      rewrite(assignedSegments, false);
    }
    String checkpoint = GroupSession.checkpointName(checkpointId);
    requireAllReaders(
        session.call(
            "start a checkpoint of",
            state ->
                state.updateState(
                    (current, updates) -> {
                      updates.add(GroupProtocol.createCheckpoint(checkpoint));
                      updates.add(
                          GroupProtocol.createCheckpoint(
                              GroupSession.rowsCheckpointName(checkpointId)));
                      updates.add(GroupProtocol.clearCheckpointsBefore(checkpoint));
                      return current;
                    })));
  }

  /**
   * The checkpoint's positions; empty while some reader has not acknowledged it.
   *
   * @throws ReadersLeftException if a reader has left. Pravega then fills in stale positions.
   */
  public Optional<Map<SegmentId, RowOffset>> positionsAt(long checkpointId) {
    ReaderGroupState current = fetchWithAllReaders();
    Map<Segment, Long> offsets =
        GroupProtocol.positionsAt(current, GroupSession.checkpointName(checkpointId));
    Map<Segment, Long> rows =
        GroupProtocol.positionsAt(current, GroupSession.rowsCheckpointName(checkpointId));
    return offsets == null || rows == null
        ? Optional.empty()
        : Optional.of(
            RowOffset.unpack(offsets, rows).entrySet().stream()
                .collect(Collectors.toMap(e -> SegmentId.of(e.getKey()), Map.Entry::getValue)));
  }

  private ReaderGroupState fetchWithAllReaders() {
    ReaderGroupState current =
        session.call(
            "wait for a checkpoint of",
            state -> {
              state.fetchUpdates();
              return state.getState();
            });
    requireAllReaders(current);
    return current;
  }

  private void requireAllReaders(ReaderGroupState state) {
    Set<String> online = state.getOnlineReaders();
    if (online.size() < recorded.size()) {
      throw new ReadersLeftException(
          group,
          IntStream.range(0, recorded.size())
              .filter(subtask -> !online.contains(GroupSession.readerId(subtask)))
              .boxed()
              .collect(Collectors.toSet()));
    }
  }

  private void rewrite(List<Map<SegmentId, Long>> assignedSegments, boolean first) {
    Map<SegmentWithRange, Long> offsets = new HashMap<>();
    Map<Segment, String> owners = new HashMap<>();
    for (int subtask = 0; subtask < assignedSegments.size(); subtask++) {
      for (Map.Entry<SegmentId, Long> held : assignedSegments.get(subtask).entrySet()) {
        offsets.put(new SegmentWithRange(held.getKey().toPravega(), null), held.getValue());
        owners.put(held.getKey().toPravega(), GroupSession.readerId(subtask));
      }
    }
    if (offsets.isEmpty()) {
      offsets.put(new SegmentWithRange(placeholder(group), null), 0L);
      owners.put(placeholder(group), GroupSession.readerId(0));
    }
    ReaderGroupState.ReaderGroupStateInit fresh =
        new ReaderGroupState.ReaderGroupStateInit(config, offsets, Map.of(), false);
    session.call(
        "assign the segments of",
        state -> {
          if (first) {
            state.initialize(fresh);
          } else {
            state.compact(old -> fresh);
          }
          state.fetchUpdates();
          return state.updateState(
              (current, updates) -> {
                if (current.getOnlineReaders().isEmpty()) {
                  for (int subtask = 0; subtask < assignedSegments.size(); subtask++) {
                    updates.add(GroupProtocol.addReader(GroupSession.readerId(subtask)));
                  }
                  owners.forEach(
                      (segment, reader) -> updates.add(GroupProtocol.acquire(reader, segment)));
                }
                return true;
              });
        });
    recorded = segmentsOf(assignedSegments);
    checkpointsSinceRewrite = 0;
  }

  private static List<Set<SegmentId>> segmentsOf(List<Map<SegmentId, Long>> assignedSegments) {
    return assignedSegments.stream()
        .map(held -> Set.copyOf(held.keySet()))
        .collect(Collectors.toList());
  }

  @Override
  public void close() {
    session.close();
  }
}
