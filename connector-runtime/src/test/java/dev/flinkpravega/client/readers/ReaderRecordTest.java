package dev.flinkpravega.client.readers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.stream.Cut;
import java.time.Instant;
import java.util.Base64;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ReaderRecordTest {
  private static final String VERSION_1 =
      "AQAAAANqb2IAAAAEbmFtZQAAAAZzb3VyY2UAAAADYS9iAAAAAAAAAAMAAAAAAAAD6AEAAAABAAAAAAAAAAQAAAAAAAAAMgEAAAAHYS9ncm91cBodDSE=";

  @Test
  void versionOneKeepsItsBytes() throws Exception {
    StreamName stream = StreamName.of("a", "b");
    byte[] stored = Base64.getDecoder().decode(VERSION_1);
    ReaderRecord record =
        new ReaderRecord(
            "job",
            "name",
            "source",
            stream,
            3,
            new Cut(stream, Map.of(4L, 50L)),
            StreamName.of("a", "group"),
            Instant.ofEpochMilli(1000));

    assertThat(record.toBytes()).isEqualTo(stored);
    assertThat(ReaderRecord.fromBytes(stored)).usingRecursiveComparison().isEqualTo(record);
  }
}
