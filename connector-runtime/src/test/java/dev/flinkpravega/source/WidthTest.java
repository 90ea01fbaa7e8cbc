package dev.flinkpravega.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.Footprint;
import java.time.Duration;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Reads many segments and many streams, and prints what that costs beside a tenth of each. */
@Tag("slow")
class WidthTest {
  @RegisterExtension final SourceRig rig = new SourceRig();

  /** The first case only warms the JVMs up. */
  @ParameterizedTest
  @CsvSource({"2, 50", "1, 100", "1, 1000", "50, 1", "500, 1"})
  @Timeout(900)
  void everyRowComesOnce(int streams, int segments) {
    for (int i = 0; i < streams; i++) {
      rig.pravega.createStream("in-" + i, segments);
      int stream = i;
      rig.pravega.write("in-" + i, 10 * segments, Integer::toString, n -> stream + "-" + n + ":0");
    }
    rig.checkpointEvery("500 ms");
    long heapBefore = Footprint.liveHeap();
    long begun = System.nanoTime();

    SourceJob job =
        rig.start(
            rig.source(Assignment.AUTO)
                .streamPattern(
                    rig.pravega.scope(), Pattern.compile("in-.*"), Duration.ofMinutes(1)),
            2);

    job.until("the first row", () -> !rig.seen().seen.isEmpty());
    Duration firstRow = Duration.ofNanos(System.nanoTime() - begun);
    job.until("all rows", () -> rig.committed.count() >= 10 * streams * segments);
    long settled = job.completedCheckpoints() + 11;
    job.until("checkpoints complete", () -> job.completedCheckpoints() >= settled);
    assertThat(rig.committed.rows()).hasSize(10 * streams * segments).doesNotHaveDuplicates();
    System.out.printf(
        "%d streams of %d segments: first row %d ms, checkpoint %d ms, heap %d KB%n",
        streams,
        segments,
        firstRow.toMillis(),
        job.medianCheckpointMillis(),
        (Footprint.liveHeap() - heapBefore) >> 10);
  }
}
