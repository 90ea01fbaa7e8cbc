package dev.flinkpravega.client.index;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/** The constants are bytes that users' servers hold. They never change; a new version adds more. */
class StoredIndexTest {
  private static final String RECORD_1 =
      "AQAAAAEAAAAAAAAAAwAAAAAAAAACAAAAAAAAAAEAAAAIZGVjb2RpbmcAAAAEZGIudAAAAAIAAAACdHMAAAAAAmlkAQAAAAEAAAAAAAAACQAAAAAAAAAHAAAAAAAAAGQAAAAAAAAAggAAAAAAAAABAAAAAAAAAAEAAAAACEAH////////AAAACEAH////////AAAAAAJhgAAAAAJhgAAAAAABAAAAAAAAAAAB62ZwXw==";
  private static final String RECORD_2 =
      "AgAAAAEAAAAAAAAAAwAAAAAAAAACAAAAAAAAAAEAAAAIZGVjb2RpbmcAAAAGZm9ybWF0AAAAAQAAAAJpZAAAAAdWQVJDSEFSAQAAAAEAAAAUAAAABGRiLnQAAAACAAAAAnRzAAAAAAJpZAEAAAABAAAAAAAAAAkAAAAAAAAABwAAAAAAAABkAAAAAAAAAIIAAAAAAAAAAQAAAAAAAAABAAAAAAhAB////////wAAAAhAB////////wAAAAACYYAAAAACYYAAAAAAAQAAAAAAAAAAAQAAAAAAAAAFAAAAAQAAAAAAAAAHAAAAAAAAAGSD7rQo";
  private static final String BLOCKS_1 =
      "AQAAAAEAAAAAAAAAZAAAAAAAAACCAAAAAAAAAAEAAAAAAAAAAQAAAAAIQAf///////8AAAAIQAf///////8AAAAAAmGAAAAAAmGAAOv1Z6k=";
  private static final String SHARD_1 = "AQAAAAaA+MzBxgFeQ0Ws";

  @Test
  void eachVersionLoadsAndTheLatestIsWritten() throws IOException {
    PageBuilder builder = new PageBuilder(7, 100, List.of(false, true));
    builder.addValue(0, OrderKeys.ofNumber(-1.5), new byte[0]);
    builder.addValue(1, OrderKeys.ofText("aé".getBytes(UTF_8)), "aé".getBytes(UTF_8));
    builder.addEvent(130, 1);
    List<byte[]> entries = new ArrayList<>();
    StreamIndex index =
        new StreamIndex(
            Decoding.named("decoding"), "db.t", List.of("ts", "id"), List.of(false, true));
    index.pages.add(builder.build(9, entries));
    IndexRecord record = new IndexRecord();
    record.indexes.add(index);
    record.loose.put(3L, 2L);
    assertThat(IndexRecord.fromBytes(Base64.getDecoder().decode(RECORD_1)))
        .usingRecursiveComparison()
        .isEqualTo(record);

    index.id = 5;
    index.forgotten = new TreeMap<>(Map.of(7L, 100L));
    index.decoding =
        new Decoding(
            "decoding",
            List.of("format"),
            Map.of("id", new Decoding.Field("VARCHAR", true, new int[] {20})),
            Set.of(),
            false);
    entries.add(record.toBytes());
    assertThat(entries)
        .map(Base64.getEncoder()::encodeToString)
        .containsExactly(BLOCKS_1, SHARD_1, RECORD_2);
    assertThat(IndexRecord.fromBytes(Base64.getDecoder().decode(RECORD_2)))
        .usingRecursiveComparison()
        .isEqualTo(record);
    assertThat(index.pages.get(0).blocksFromBytes(entries.get(0)))
        .usingRecursiveComparison()
        .isEqualTo(builder.blocks);
  }

  @Test
  void shardsFindEachValueInExactlyItsBlocks() throws IOException {
    Random random = new Random(1);
    Map<Integer, BitSet> expected = new HashMap<>();
    Postings written = new Postings();
    for (int block = 0; block < 1 << Postings.BLOCK_BITS; block++) {
      for (int value = 0; value < 50; value++) {
        int hash = value < 10 ? random.nextInt(5) - 2 : random.nextInt();
        written.add(hash, block);
        expected.computeIfAbsent(hash, first -> new BitSet()).set(block);
      }
      written.endBlock();
    }
    List<Postings> shards = new ArrayList<>();
    for (byte[] shard : written.toShards()) {
      shards.add(new Postings().addShard(shard));
    }

    assertThat(shards).hasSizeGreaterThan(3);
    expected.put(12_345, new BitSet());
    expected.forEach(
        (hash, blocks) ->
            assertThat(shards.get(Postings.shardOf(hash, shards.size())).blocksWith(hash))
                .isEqualTo(blocks));
  }

  @Test
  void aPageWhoseWriterDiedBecomesWaste() {
    IndexRecord record = new IndexRecord();
    record.loose.put(1L, 5L);
    record.begun.put(1L, 0L);

    assertThat(record.waste(60_000)).isEmpty();
    assertThat(record.waste(660_000)).isEqualTo(Map.of(1L, 5L));
    assertThat(record.begun).isEmpty();
  }
}
