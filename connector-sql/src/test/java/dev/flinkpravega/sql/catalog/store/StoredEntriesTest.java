package dev.flinkpravega.sql.catalog.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.zip.CRC32C;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.CatalogView;
import org.apache.flink.table.catalog.TableDistribution;
import org.junit.jupiter.api.Test;

/** The constants are bytes that have been released. They never change; a new version adds more. */
class StoredEntriesTest {
  private static final String DIRECTORY_1 =
      "AQEAAAAEb3VycwAAAAEAAAABYQAAAAExAAAAAgAAAAF0AAAAA2lkMQABAAAAAXMBAAAAAgAAAAFyAAAA"
          + "AXMAAAABdgAAAANpZDIBAAAAAAAAAAAAAQAAAANvbGQAAAAAAAAABQAAAAEAAAAAAAAAB7QG9io=";
  private static final String DIRECTORY_2 =
      "AgAAAAAAAAAAAAAAAAAAAAAAAAAAAQAAAAN0LTEAAAADaWQzAAAAAXQAAAAHRklMTElORwAAAAAAAAAFoUOoWg==";
  private static final String DIRECTORY_3 =
      "AwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAEAAAABZgAAAANhLkIAAAAESkFWQQAAAAEAAAADSkFSAAAAC2ZpbGU6L2IuamFyAAAAAIBzi5M=";
  private static final String DIRECTORY_4 =
      "BAAAAAAAAAAAAgAAAAFtAAAAA2lkNAABAAAAAW0BAAAAAQAAAAFtAQAAAAF0AAAAA2lkNQABAAAAAXQBAAAAAQAAAAF0AAAAAAAAAAAAAAAAAAAAAADuuuEz";
  private static final String STATISTICS_1 =
      "AQAAAAAAAAAl//////////////////////////8AAAAAAAAAAQAAAAFuAAAABGxvbmcBAAAAAAAAAAABAAAAAAAAACQBAAAAAAAAACUAAAAAAAAAAADX7w6Z";
  private static final String REFRESH_1 =
      "AQAAAAhTRUxFQ1QgMQAAAAAAAAA8AAAACUFVVE9NQVRJQwAAAARGVUxMAAAACUFDVElWQVRFRAEAAAADam9iAQAAAAEHL5VmNw==";
  private static final String TABLE_1 =
      "AQAAAAQAAAABawAAAAAAAAAMSU5UIE5PVCBOVUxMAQAAAANrZXkAAAACdHMAAAAAAAAADFRJTUVTVEFN"
          + "UCgzKQAAAAABYwAAAAEAAAAHYGtgICsgMQAAAAABbwAAAAIAAAAGQklHSU5UAQAAAAZvZmZzZXQBAAAA"
          + "AAEAAAACdHMAAAAEYHRzYAEAAAACcGsAAAABAAAAAWsBAAAABXRhYmxlAAAAAQAAAAFhAAAAATEAAAAA"
          + "AQAAAAFrAQAAAARIQVNIAAAAAgAAAAEAAAABayx0YmM=";
  private static final String VIEW_1 =
      "AQAAAAEAAAABbgAAAAAAAAADSU5UAAAAAAAAAAAAAAABAAAACG9yaWdpbmFsAAAACGV4cGFuZGVkkt2K" + "GQ==";

  @Test
  void directoryOfVersionOneLoads() throws IOException {
    Directory directory = Directory.fromBytes(bytes(DIRECTORY_1));

    assertThat(directory.database().getComment()).isEqualTo("ours");
    assertThat(directory.database().getProperties()).isEqualTo(Map.of("a", "1"));
    assertThat(directory.slot("t").orElseThrow().definitionId()).isEqualTo("id1");
    assertThat(directory.slot("t").orElseThrow().namedStream()).hasValue("s");
    assertThat(directory.slot("v").orElseThrow().isView()).isTrue();
    assertThat(directory.users("r")).containsExactly("t");
    assertThat(directory.isBeingDeleted("old")).isTrue();
    assertThat(directory.has(7)).isTrue();
    assertThat(directory.toBytes()).isEqualTo(bytes(DIRECTORY_1));
  }

  @Test
  void directoryOfVersionTwoLoads() throws IOException {
    Directory directory = Directory.fromBytes(bytes(DIRECTORY_2));

    Stage stage = directory.stage("t-1").orElseThrow();
    assertThat(List.of(stage.id, stage.table, stage.phase, stage.since.toEpochMilli()))
        .isEqualTo(List.of("id3", "t", Stage.Phase.FILLING, 5L));
    assertThat(directory.isBare("t-1")).isFalse();
    assertThat(directory.toBytes()).isEqualTo(bytes(DIRECTORY_2));
  }

  @Test
  void directoryOfVersionThreeLoads() throws IOException {
    Directory directory = Directory.fromBytes(bytes(DIRECTORY_3));
    StoredFunction function = directory.functions().get("f");

    assertThat(function.getClassName()).isEqualTo("a.B");
    assertThat(function.getFunctionResources().get(0).getUri()).isEqualTo("file:/b.jar");
    assertThat(directory.toBytes()).isEqualTo(bytes(DIRECTORY_3));
  }

  @Test
  void directoryOfVersionFourLoads() throws IOException {
    Directory directory = Directory.fromBytes(bytes(DIRECTORY_4));

    assertThat(directory.slot("m").orElseThrow().isMergedOrPacked()).isTrue();
    assertThat(directory.slot("t").orElseThrow().isMergedOrPacked()).isFalse();
    assertThat(directory.toBytes()).isEqualTo(bytes(DIRECTORY_4));
  }

  @Test
  void statisticsAndRefreshOfVersionOneLoad() throws IOException {
    Statistics statistics = Statistics.fromBytes(bytes(STATISTICS_1));
    Refresh refresh = Refresh.in(Map.of(Refresh.OPTION, REFRESH_1)).orElseThrow();

    assertThat(statistics.table.getRowCount()).isEqualTo(37);
    assertThat(statistics.columns.getColumnStatisticsData()).containsOnlyKeys("n");
    assertThat(statistics.toBytes()).isEqualTo(bytes(STATISTICS_1));
    assertThat(refresh.query).isEqualTo("SELECT 1");
    assertThat(refresh.freshness).hasMinutes(1);
    assertThat(refresh.toText()).isEqualTo(REFRESH_1);
  }

  @Test
  void tableAndViewOfVersionOneLoad() throws IOException {
    CatalogTable table = (CatalogTable) Definitions.fromBytes(bytes(TABLE_1));
    CatalogView view = (CatalogView) Definitions.fromBytes(bytes(VIEW_1));

    assertThat(table.getUnresolvedSchema().toString())
        .isEqualTo(
            Schema.newBuilder()
                .column("k", "INT NOT NULL")
                .withComment("key")
                .column("ts", "TIMESTAMP(3)")
                .columnByExpression("c", "`k` + 1")
                .columnByMetadata("o", "BIGINT", "offset", true)
                .watermark("ts", "`ts`")
                .primaryKeyNamed("pk", "k")
                .build()
                .toString());
    assertThat(table.getComment()).isEqualTo("table");
    assertThat(table.getOptions()).isEqualTo(Map.of("a", "1"));
    assertThat(table.getPartitionKeys()).containsExactly("k");
    assertThat(table.getDistribution()).hasValue(TableDistribution.ofHash(List.of("k"), 2));
    assertThat(List.of(view.getOriginalQuery(), view.getExpandedQuery()))
        .containsExactly("original", "expanded");
  }

  @Test
  void newerTruncatedAndCorruptEntriesAreRefused() {
    Random random = new Random(1);
    Map<String, Parser> parsers =
        Map.of(
            DIRECTORY_1,
            Directory::fromBytes,
            DIRECTORY_2,
            Directory::fromBytes,
            TABLE_1,
            Definitions::fromBytes,
            VIEW_1,
            Definitions::fromBytes);
    for (String stored : List.of(DIRECTORY_1, DIRECTORY_2, TABLE_1, VIEW_1)) {
      Parser parser = parsers.get(stored);
      byte[] newer = bytes(stored);
      newer[0] = 5;
      assertThatThrownBy(() -> parser.parse(withChecksum(newer)))
          .hasMessageContaining("format version 5");
      for (int round = 0; round < 2000; round++) {
        byte[] damaged = bytes(stored);
        int place = random.nextInt(damaged.length);
        assertThatThrownBy(() -> parser.parse(Arrays.copyOf(damaged, place)))
            .isInstanceOf(IOException.class);
        damaged[place] ^= (byte) (1 + random.nextInt(255));
        assertThatThrownBy(() -> parser.parse(damaged)).isInstanceOf(IOException.class);
        // Behind a right checksum the damage may be a valid entry, but nothing worse than refused.
        assertThat(catchThrowable(() -> parser.parse(withChecksum(damaged))))
            .matches(failure -> failure == null || failure instanceof IOException);
      }
    }
  }

  private static byte[] withChecksum(byte[] bytes) {
    CRC32C crc = new CRC32C();
    crc.update(bytes, 0, bytes.length - 4);
    return ByteBuffer.wrap(bytes).putInt(bytes.length - 4, (int) crc.getValue()).array();
  }

  private static byte[] bytes(String base64) {
    return Base64.getDecoder().decode(base64);
  }

  private interface Parser {
    Object parse(byte[] bytes) throws IOException;
  }
}
