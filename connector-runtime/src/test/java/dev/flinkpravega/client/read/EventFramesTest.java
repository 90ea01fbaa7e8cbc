package dev.flinkpravega.client.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.stream.SegmentId;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class EventFramesTest {
  private static final SegmentId SEGMENT = new SegmentId(StreamName.of("scope", "stream"), 7);

  @Test
  void eventsAndOffsetsAreTheSameWhereverTheChunksBreak() {
    for (int seed = 0; seed < 500; seed++) {
      Random random = new Random(seed);
      ByteBuffer wire = ByteBuffer.allocate(2000);
      Map<Long, String> expected = new LinkedHashMap<>();
      for (int n = 0; n < 20; n++) {
        String event = Character.toString('a' + n).repeat(random.nextInt(3) * random.nextInt(20));
        wire.putInt(0).putInt(event.length()).put(event.getBytes(StandardCharsets.US_ASCII));
        expected.put(100L + wire.position(), event);
      }

      EventFrames frames = new EventFrames(SEGMENT, 100, 1000, bytes -> true);
      Map<Long, String> actual = new LinkedHashMap<>();
      for (wire.flip(); wire.hasRemaining(); ) {
        byte[] chunk = new byte[Math.min(wire.remaining(), random.nextInt(30))];
        wire.get(chunk);
        frames.append(chunk);
        for (byte[] event = frames.next(); event != null; event = frames.next()) {
          actual.put(frames.offset(), new String(event, StandardCharsets.US_ASCII));
        }
      }
      assertThat(actual).containsExactlyEntriesOf(expected);
      assertThat(frames.isInsideEvent()).isFalse();
    }
  }

  @Test
  void bytesThatAreNoEventAreRefusedWithTheirPosition() {
    EventFrames frames = new EventFrames(SEGMENT, 100, 1000, bytes -> true);
    frames.append("{\"not\": \"an event\"}".getBytes(StandardCharsets.US_ASCII));
    assertThatThrownBy(frames::next)
        .hasMessageContaining("scope/stream/7 has no whole event at offset 100");
  }
}
