package dev.flinkpravega.source.group;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class FinalCheckpointsTest {
  private final FinalCheckpoints ending = new FinalCheckpoints();

  @Test
  void abortOfACheckpointThatAReaderEndedInRestartsTheJob() {
    ending.readerEnded(7);
    assertThatThrownBy(() -> ending.checkpointAborted(7))
        .hasMessageContaining("final checkpoint was aborted");
  }

  @Test
  void newsOfTheEndMayComeAfterTheAbort() {
    ending.checkpointAborted(7);
    assertThatThrownBy(() -> ending.readerEnded(7))
        .hasMessageContaining("final checkpoint was aborted");
  }

  @Test
  void stragglersWaitUntilTheEndedReadersAreGone() {
    ending.readerEnded(7);
    ending.checkpointAborted(8);
    assertThat(ending.isQuiet()).isFalse();
    ending.checkpointCompleted(7);
    await().atMost(Duration.ofSeconds(30)).until(ending::isQuiet);
    ending.readerClosed();
    assertThat(ending.isQuiet()).isFalse();
  }
}
