package dev.flinkpravega.source.split;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.RowOffset;
import dev.flinkpravega.client.stream.SegmentId;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.zip.CRC32C;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.junit.jupiter.api.Test;

/** The bytes here were released. A new version adds its own beside them, and these stay. */
class StoredSourceFormatsTest {
  private static final String SPLIT_V1 =
      "AQAAAAAOcGxhbnQvcmVhZGluZ3MAAAABAAAAAgAAAAAAAATSAAAAAQAAAAAAAAABAAAAAQAAAAIAAAADAAAAAAAAAGMAAAAAAAAAB93xSQI=";
  private static final String SPLIT_V2 =
      "AgAAAAAOcGxhbnQvcmVhZGluZ3MAAAABAAAAAgAAAAAAAATSAAAAAQAAAAAAAAABAAAAAQAAAAIAAAADAAAAAAAAAGMAAAAAAAAABwAAAAAAAAPoSCYNlw==";
  private static final String SPLIT_V3 =
      "AwAAAAAOcGxhbnQvcmVhZGluZ3MAAAABAAAAAgAAAAAAAATSAAAAAQAAAAAAAAABAAAAAQAAAAIAAAADAAAAAAAAAGMAAAAAAAAABwAAAAAAAAPoAAABLAAAABQAAAABAAAAAgAAAAMAAAAGAAAABY/18GE=";
  private static final String STATE_V1 =
      "AQEBAAAAAgAAAA5wbGFudC9yZWFkaW5ncwAAAAAAAAADAQAAAAIAAAAAAAAAAwAAAAAAAAAKAAAAAAAAAAQAAAAAAAAAAAAAAAAMcGxhbnQvYWxlcnRzAAAAAAAAAAAAAQAAAAEAAAAAAAAAAAAAAAAAAAAFAQAAABBwbGFudC9mbGluay0wMTIzUeSFZA==";

  private static final String STATE_V2 =
      "AgEAAAAAAQAAAA5wbGFudC9yZWFkaW5ncwAAAAAAAAADAAAAAAAAAAkBAAAAAgAAAAAAAAADAAAAAAAAAAoAAAAAAAAABAAAAAAAAAAAAABu2SKL";
  private static final String STATE_V3 =
      "AwEAAAAAAQAAAA5wbGFudC9yZWFkaW5ncwAAAAAAAAADAAAAAAAAAAkBAAAAAgAAAAAAAAADAAAAAAAAAAoAAAAAAAAABAAAAAAAAAAAAAAAAQAAAAAAAAADAAABLAAAABQBAAAAAgAAAAAAAAADAAAAAAAAADIAAAAAAAAABAAAAAAAAAAAAAAAAQAAAAAAAAAEAAAABgAAAAUAFyfMyQ==";
  private static final StreamName STREAM = StreamName.of("plant", "readings");
  private static final SegmentSplit SPLIT =
      new SegmentSplit(
              new SegmentId(STREAM, 4294967298L),
              RowOffset.of(1234, 20, 300),
              Set.of(1L),
              Map.of(8589934595L, RowOffset.of(99, 5, 6)))
          .withRecordsEmitted(7);
  private static final SourceState STATE =
      SourceState.of(
          List.of(
              new StreamState(STREAM, 3, 0, new Cut(STREAM, Map.of(3L, 10L, 4L, 0L)), null),
              new StreamState(
                  StreamName.of("plant", "alerts"),
                  0,
                  0,
                  null,
                  new Cut(StreamName.of("plant", "alerts"), Map.of(0L, 5L)))),
          true,
          StreamName.of("plant", "flink-0123"));

  private static byte[] bytes(String base64) {
    return Base64.getDecoder().decode(base64);
  }

  @Test
  void splitOfVersion3IsWrittenAndRead() throws IOException {
    byte[] written = new SplitSerializer().serialize(SPLIT.inRangeFrom(1000));
    assertThat(Base64.getEncoder().encodeToString(written)).isEqualTo(SPLIT_V3);
    assertThat(new SplitSerializer().deserialize(3, bytes(SPLIT_V3)))
        .hasToString(
            "plant/readings/4294967298@1234 row 20 of 300 after [1] until {8589934595=99 row 5 of 6}");
  }

  @Test
  void splitOfVersion2IsRead() throws IOException {
    SegmentSplit split = (SegmentSplit) new SplitSerializer().deserialize(2, bytes(SPLIT_V2));
    assertThat(split).hasToString("plant/readings/4294967298@1234 after [1] until {8589934595=99}");
    assertThat(split.splitId()).isEqualTo("plant/readings/4294967298+1000");
    assertThat(split.recordsEmitted()).isEqualTo(7);
  }

  @Test
  void splitOfVersion1IsRead() throws IOException {
    SegmentSplit split = (SegmentSplit) new SplitSerializer().deserialize(1, bytes(SPLIT_V1));
    assertThat(split).hasToString("plant/readings/4294967298@1234 after [1] until {8589934595=99}");
    assertThat(split.splitId()).isEqualTo("plant/readings/4294967298");
    assertThat(split.recordsEmitted()).isEqualTo(7);
  }

  @Test
  void stateOfVersion3IsWrittenAndRead() throws IOException {
    Cut position = Cut.at(STREAM, Map.of(3L, RowOffset.of(10, 20, 300), 4L, RowOffset.START));
    Cut end = Cut.at(STREAM, Map.of(3L, RowOffset.of(50), 4L, RowOffset.of(0, 5, 6)));
    SourceState state =
        SourceState.of(List.of(new StreamState(STREAM, 3, 9, position, end)), false, null);
    assertThat(Base64.getEncoder().encodeToString(new SourceStateSerializer().serialize(state)))
        .isEqualTo(STATE_V3);
    StreamState read = new SourceStateSerializer().deserialize(3, bytes(STATE_V3)).streams().get(0);
    assertThat(read.position()).isEqualTo(position);
    assertThat(read.end()).isEqualTo(end);
  }

  @Test
  void stateOfVersion2IsRead() throws IOException {
    SourceState state =
        SourceState.of(List.of(STATE.streams().get(0).withOverwrites(9)), false, null);

    assertThat(new SourceStateSerializer().deserialize(2, bytes(STATE_V2)))
        .hasToString(state.toString());
  }

  @Test
  void stateOfVersion1IsRead() throws IOException {
    assertThat(new SourceStateSerializer().deserialize(1, bytes(STATE_V1)))
        .hasToString(STATE.toString());
  }

  @Test
  void sourceThatHadNotStartedIsRestoredAsSuch() throws IOException {
    SourceStateSerializer serializer = new SourceStateSerializer();
    assertThat(serializer.deserialize(1, serializer.serialize(SourceState.UNSTARTED)).isStarted())
        .isFalse();
  }

  @Test
  void damagedAndNewerBytesAreRefused() {
    checkRefusals(new SplitSerializer(), bytes(SPLIT_V1));
    checkRefusals(new SplitSerializer(), bytes(SPLIT_V2));
    checkRefusals(new SourceStateSerializer(), bytes(STATE_V1));
    checkRefusals(new SplitSerializer(), bytes(SPLIT_V3));
    checkRefusals(new SourceStateSerializer(), bytes(STATE_V3));
  }

  private static void checkRefusals(SimpleVersionedSerializer<?> serializer, byte[] good) {
    assertThatThrownBy(() -> serializer.deserialize(4, good))
        .hasMessageContaining("format version 4");
    assertThatThrownBy(() -> serializer.deserialize(1, signed(changed(good, 0, 4))))
        .hasMessageContaining("format version 4");
    for (int at = 0; at < good.length; at++) {
      for (byte[] bad : List.of(Arrays.copyOf(good, at), changed(good, at, ~good[at]))) {
        assertThatThrownBy(() -> serializer.deserialize(1, bad))
            .isInstanceOf(IOException.class)
            .hasMessageContaining("truncated or corrupt");
      }
    }
    // With a matching checksum the damage reaches the parser, which may accept it or say so.
    Random random = new Random(1);
    for (int round = 0; round < 20_000; round++) {
      byte[] bad =
          signed(
              changed(
                  good,
                  1 + random.nextInt(good.length - 1),
                  random.nextBoolean() ? 0x7f : random.nextInt()));
      try {
        assertThat(serializer.deserialize(1, bad)).isNotNull();
      } catch (IOException refusal) {
        assertThat(refusal).hasMessageContaining("truncated or corrupt");
      }
    }
  }

  private static byte[] changed(byte[] bytes, int at, int value) {
    byte[] copy = bytes.clone();
    copy[at] = (byte) value;
    return copy;
  }

  private static byte[] signed(byte[] bytes) {
    CRC32C crc = new CRC32C();
    crc.update(bytes, 0, bytes.length - 4);
    return ByteBuffer.wrap(bytes).putInt(bytes.length - 4, (int) crc.getValue()).array();
  }
}
