package dev.flinkpravega.client.group;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.RowOffset;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A leader and two members of a real reader group, each member with one segment. */
class GroupCheckpointTest {
  private final PlainClient pravega = new PlainClient(LocalPravega.shared());
  private final PravegaConnection connection =
      PravegaConnection.open(ConnectionSettings.of(pravega.controllerUri().toString()));
  private final StreamName stream = StreamName.of(pravega.scope(), "in");
  private final StreamName group = StreamName.of(pravega.scope(), "group");
  private final SegmentId left = new SegmentId(stream, 0);
  private final SegmentId right = new SegmentId(stream, 1);
  private final List<Map<SegmentId, Long>> assignedSegments =
      List.of(Map.of(left, 0L), Map.of(right, 0L));
  private final GroupMember first = new GroupMember(connection, group, 0);
  private final GroupMember second = new GroupMember(connection, group, 1);
  private GroupLeader leader;

  @BeforeEach
  void createGroup() {
    pravega.createStream("in", 2);
    leader = GroupLeader.create(connection, group, Set.of(stream), assignedSegments);
  }

  @AfterEach
  void close() {
    connection.close();
    pravega.close();
  }

  @Test
  void checkpointHasPositionsOnlyOnceEveryReaderHasAnswered() {
    leader.beginCheckpoint(1, assignedSegments);
    first.acknowledge(1, Map.of(left, RowOffset.of(10)));
    assertThat(leader.positionsAt(1)).isEmpty();

    second.acknowledge(1, Map.of(right, RowOffset.of(20)));
    assertThat(leader.positionsAt(1))
        .contains(Map.of(left, RowOffset.of(10), right, RowOffset.of(20)));
  }

  @Test
  void rowsInsideEventsReachTheLeaderWhileTheGroupShowsOnlyOffsets() {
    RowOffset inside = RowOffset.of(10, 7_000, 16_384);
    leader.beginCheckpoint(1, assignedSegments);
    first.acknowledge(1, Map.of(left, inside));
    second.acknowledge(1, Map.of(right, RowOffset.of(20)));
    assertThat(leader.positionsAt(1)).contains(Map.of(left, inside, right, RowOffset.of(20)));
    assertThat(new ReaderGroupAdmin(connection).resumePoint(stream, group.name()))
        .contains(new Cut(stream, Map.of(0L, 10L, 1L, 20L)));

    leader.beginCheckpoint(2, assignedSegments);
    first.acknowledge(2, Map.of(left, RowOffset.of(30)));
    second.acknowledge(2, Map.of(right, RowOffset.of(20)));
    assertThat(leader.positionsAt(2))
        .contains(Map.of(left, RowOffset.of(30), right, RowOffset.of(20)));
  }

  @Test
  void lateAnswerDoesNotCountForTheNextCheckpoint() {
    leader.beginCheckpoint(1, assignedSegments);
    leader.beginCheckpoint(2, assignedSegments);
    first.acknowledge(1, Map.of(left, RowOffset.of(10)));
    second.acknowledge(2, Map.of(right, RowOffset.of(20)));
    assertThat(leader.positionsAt(2)).isEmpty();

    first.acknowledge(2, Map.of(left, RowOffset.of(30)));
    assertThat(leader.positionsAt(2))
        .contains(Map.of(left, RowOffset.of(30), right, RowOffset.of(20)));
  }

  /** The enumerator then sends it nothing, which would be lost and hide its task's failure. */
  @Test
  void readerThatLeftIsNamedDuringACheckpointAndBeforeTheNext() {
    leader.beginCheckpoint(1, assignedSegments);
    first.acknowledge(1, Map.of(left, RowOffset.of(10)));
    second.leave();

    assertThatThrownBy(() -> leader.positionsAt(1))
        .isInstanceOfSatisfying(
            ReadersLeftException.class, e -> assertThat(e.subtasks()).containsExactly(1));
    first.leave();
    assertThatThrownBy(() -> leader.beginCheckpoint(2, assignedSegments))
        .isInstanceOfSatisfying(
            ReadersLeftException.class, e -> assertThat(e.subtasks()).containsOnly(0, 1));
  }
}
