package dev.flinkpravega.source.read;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.source.split.SegmentSplit;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class BookmarkWaitTest {
  private final BookmarkWait wait =
      new BookmarkWait(ConnectionSettings.of("tcp://127.0.0.1:1"), "b");

  @Test
  void checkpointThatBeginsAfterTheFinalOneDoesNotHideIt() {
    wait.noteSnapshot(1, at(10));
    wait.noteSnapshot(2, at(10));
    assertThat(wait.isAtLastCheckpoint(at(10))).isFalse();

    wait.noteCheckpointComplete(1);
    assertThat(wait.isAtLastCheckpoint(at(10))).isTrue();
    wait.noteSnapshot(3, at(10));
    assertThat(wait.isAtLastCheckpoint(at(10))).isTrue();
  }

  @Test
  void readerThatHasMovedNeedsAnotherCheckpoint() {
    wait.noteSnapshot(1, at(10));
    wait.noteSnapshot(2, at(20));
    wait.noteCheckpointComplete(1);
    assertThat(wait.isAtLastCheckpoint(at(20))).isFalse();

    wait.noteCheckpointComplete(2);
    assertThat(wait.isAtLastCheckpoint(at(20))).isTrue();
    assertThat(wait.isAtLastCheckpoint(at(30))).isFalse();
  }

  private static List<SegmentSplit> at(long offset) {
    SegmentId segment = new SegmentId(StreamName.of("scope", "stream"), 0);
    return List.of(new SegmentSplit(segment, offset, Set.of(), Map.of()));
  }
}
