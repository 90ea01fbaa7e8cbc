package dev.flinkpravega.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.read.Bisection;
import dev.flinkpravega.client.read.EventFrames;
import dev.flinkpravega.client.read.SegmentStores;
import dev.flinkpravega.client.watermark.PravegaWatermark;
import io.pravega.shared.watermarks.SegmentWithRange;
import io.pravega.shared.watermarks.Watermark;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The tests write watermarks as the controller does, since it makes only one in ten seconds. */
class PravegaWatermarksTest {
  private static final String WATERMARKS = "_MARKin";

  @RegisterExtension final SourceRig rig = new SourceRig();

  private static byte[] watermark(long time, Map<Long, Long> offsets) {
    Map<SegmentWithRange, Long> cut = new HashMap<>();
    offsets.forEach((segment, offset) -> cut.put(new SegmentWithRange(segment, 0, 1), offset));
    ByteBuffer buffer = new Watermark(time, time, cut).toByteBuf();
    byte[] bytes = new byte[buffer.remaining()];
    buffer.get(bytes);
    return bytes;
  }

  private SourceJob start() {
    return rig.start(
        rig.source(Assignment.SEGMENTS, "in")
            .pravegaWatermarks()
            .watermarkInterval(Duration.ofMillis(20)),
        1);
  }

  private static void awaitWatermark(SourceJob job, long time) {
    job.until(
        "the watermark is " + time,
        () -> job.metric("currentOutputWatermark").equals(List.of(time)));
  }

  @Test
  void timeGoesOnWhileAWriterStillNamesASegmentThatHasBeenReplaced() {
    rig.pravega.createStream("in", 2);
    rig.pravega.scale("in", List.of(0L), Map.of(0.0, 0.25, 0.25, 0.5));
    rig.pravega.scale("in", List.of(1L), Map.of(0.5, 0.75, 0.75, 1.0));
    List<Long> open = rig.pravega.segments("in");
    rig.write("in", 100);
    SourceJob job = start();
    rig.expectAll(job);

    rig.pravega.writeBytes(
        WATERMARKS, watermark(7, Map.of(0L, -1L, open.get(2), -1L, open.get(3), -1L)));

    awaitWatermark(job, 7);
  }

  @Test
  void searchFindsTheLastPassedWatermarkInALongHistoryFromAFewSamples() throws Exception {
    int count = 100_000;
    rig.pravega.createStream("in", 1);
    rig.pravega.writeBytes(
        WATERMARKS, count, n -> "", n -> watermark(n, Map.of(0L, n < 90_000 ? 0L : n)));
    long eventBytes = EventFrames.HEADER + watermark(0, Map.of(0L, 0L)).length;
    AtomicInteger samples = new AtomicInteger();

    try (PravegaConnection connection = PravegaConnection.open(rig.connection());
        Bisection search =
            new Bisection(
                new SegmentStores(connection),
                PravegaWatermark.segmentOf(connection, rig.name("in")).get().orElseThrow(),
                bytes -> {
                  samples.incrementAndGet();
                  return PravegaWatermark.findIn(
                      bytes, rig.name("in"), watermark -> watermark.isPassedAt(0, 0));
                })) {
      long offset = search.offset().get();
      assertThat(offset % eventBytes).isZero();
      assertThat(offset / eventBytes).isBetween(85_000L, 89_999L);
      assertThat(samples.get()).isLessThan(8);
    }
    awaitWatermark(start(), 89_999);
  }
}
