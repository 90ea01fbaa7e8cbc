package dev.flinkpravega.client.bookmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.RowOffset;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.Map;
import java.util.Random;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;

class StoredBookmarkTest {
  /** Bytes that have been released. They never change; a new version adds more. */
  private static final byte[] VERSION_1 =
      Base64.getDecoder()
          .decode(
              "AQAAAANqb2IAAAADYS9iAAAAAgAAAAAAAAADAAAAAAAAABIAAAAAAAAABP//"
                  + "////////AAAAAAAAAAMAAAAAAAAABdB7nWQ=");

  private static final byte[] VERSION_2 =
      Base64.getDecoder()
          .decode(
              "AgAAAANqb2IAAAADYS9iAAAAAgAAAAAAAAADAAAAAAAAABIAAAAAAAAABP//"
                  + "////////AAAAAAAAAAMAAAAAAAAABQAAAAAAAAAH1xIwdw==");

  private static final byte[] VERSION_3 =
      Base64.getDecoder()
          .decode(
              "AwAAAANqb2IAAAADYS9iAAAAAgAAAAAAAAADAAAAAAAAABIAAAAAAAAABP//////////AAAAAAAAAAMAAAAAAAAABQAAAAAAAAAHAAAAAQAAAAAAAAADAAABLAAAABSbsw6w");

  @Test
  void versionThreeAlsoHasRowsInsideEvents() throws IOException {
    Cut cut =
        Cut.at(
            StreamName.of("a", "b"), Map.of(3L, RowOffset.of(18, 20, 300), 4L, RowOffset.of(-1)));
    assertThat(new Bookmark("job", cut, 3, 7, Instant.ofEpochMilli(5)).toBytes())
        .isEqualTo(VERSION_3);
    assertThat(Bookmark.fromBytes(VERSION_3).cut()).isEqualTo(cut);
    assertThat(Bookmark.fromBytes(VERSION_3).overwrites()).isEqualTo(7);
  }

  @Test
  void versionTwoAlsoCountsOverwrites() throws IOException {
    Cut cut = new Cut(StreamName.of("a", "b"), Map.of(3L, 18L, 4L, -1L));
    assertThat(new Bookmark("job", cut, 3, 7, Instant.ofEpochMilli(5)).toBytes())
        .isEqualTo(VERSION_2);
    assertThat(Bookmark.fromBytes(VERSION_2).overwrites()).isEqualTo(7);
    assertThat(Bookmark.fromBytes(VERSION_2).toBytes()).isEqualTo(VERSION_2);
  }

  @Test
  void versionOneLoads() throws IOException {
    Bookmark bookmark = Bookmark.fromBytes(VERSION_1);

    assertThat(bookmark.name()).isEqualTo("job");
    assertThat(bookmark.cut())
        .isEqualTo(new Cut(StreamName.of("a", "b"), Map.of(3L, 18L, 4L, -1L)));
    assertThat(bookmark.incarnation()).isEqualTo(3);
    assertThat(bookmark.savedAt()).isEqualTo(Instant.ofEpochMilli(5));
    assertThat(bookmark.toBytes()).isEqualTo(VERSION_1);
  }

  @Test
  void newerTruncatedAndCorruptBytesAreRefused() {
    assertThatThrownBy(() -> Bookmark.fromBytes(new StoredWriter(4).finish()))
        .hasMessageContaining("format version 4");
    Random random = new Random(1);
    for (int round = 0; round < 2000; round++) {
      byte[] damaged = VERSION_1.clone();
      int place = random.nextInt(damaged.length);
      assertThatThrownBy(() -> Bookmark.fromBytes(Arrays.copyOf(damaged, place)))
          .isInstanceOf(IOException.class);
      damaged[place] ^= (byte) (1 + random.nextInt(255));
      assertThatThrownBy(() -> Bookmark.fromBytes(damaged)).isInstanceOf(IOException.class);

      // Behind a right checksum the damage may be a valid bookmark, but nothing worse than refused.
      CRC32C crc = new CRC32C();
      crc.update(damaged, 0, damaged.length - 4);
      ByteBuffer.wrap(damaged).putInt(damaged.length - 4, (int) crc.getValue());
      assertThat(catchThrowable(() -> Bookmark.fromBytes(damaged)))
          .matches(failure -> failure == null || failure instanceof IOException);
    }
  }
}
