package dev.flinkpravega.client.index;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.table.EntryTable;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Stores the summaries of a long segment on a real server. Each event is one block. */
class IndexWriterTest {
  private static final long BLOCK = 1 << 20;

  private final PlainClient client = new PlainClient(LocalPravega.shared());
  private final PravegaConnection connection =
      PravegaConnection.open(ConnectionSettings.of(client.controllerUri().toString()));
  private final Indexes indexes = new Indexes(connection);
  private final StreamName stream = StreamName.of(client.scope(), "t");

  @AfterEach
  void close() {
    indexes.close();
    connection.close();
    client.close();
  }

  @ParameterizedTest
  @ValueSource(ints = {14, 32})
  void manyColumnsOfLongStringsAreIndexed(int columns) throws Exception {
    IndexWriter writer = new IndexWriter(indexes, stream, index(columns));

    extend(writer, columns, 400);
    extend(writer, columns, 1100);

    assertFindsEachBlock(1100);
  }

  @Test
  void storedPageWithNoRoomForAnotherBlockIsFollowedByANewOne() throws Exception {
    // Such a page is not marked as full if it was stored before pages had a limit in bytes.
    PageBuilder builder = new PageBuilder(0, 0, index(32).hashed);
    while (builder.end() < 439 * BLOCK) {
      addBlock(builder, 32);
    }
    List<byte[]> entries = new ArrayList<>();
    Page built = builder.build(7, entries);
    Page stored = new Page(7, 0, built.summary, built.blocks, false, built.shards);
    assertThat(entries.get(0)).hasSize(9 + 439 * Summary.mostStoredBytes(32));
    IndexWriter writer = new IndexWriter(indexes, stream, index(32));
    indexes.putEntries(stream, stored, entries);
    indexes.change(stream, record -> record.indexes.get(0).pages.add(stored));

    extend(writer, 32, 445);

    assertFindsEachBlock(445);
  }

  @Test
  void smallBlocksOfAnEarlierReleaseAreMergedAndKeepTheirValues() throws Exception {
    long small = BLOCK / 4;
    List<Summary> blocks = new ArrayList<>();
    Postings postings = new Postings();
    for (int n = 0; n < 10; n++) {
      PageBuilder one = new PageBuilder(0, n * small, List.of(true));
      add(one, n, small);
      one.build(0, new ArrayList<>());
      blocks.addAll(one.blocks);
      postings.add(OrderKeys.hashOf(valueIn(n)), n);
    }
    Summary whole = new Summary(0, 1);
    blocks.forEach(whole::append);
    Page stored = new Page(7, 0, whole, 10, false, new int[] {1});
    IndexWriter writer = new IndexWriter(indexes, stream, index(1));
    indexes.putEntries(
        stream, stored, List.of(Page.blocksToBytes(blocks), postings.toShards().get(0)));
    indexes.change(stream, record -> record.indexes.get(0).pages.add(stored));

    writer.extend(0, 0, 11 * small, page -> add(page, 10, small));

    assertThat(writer.index().blocks()).isEqualTo(3);
    assertThat(writer.index().rows()).isEqualTo(11);
    for (int n = 0; n < 11; n++) {
      assertThat(blocksWith(n)).containsExactly(n / 4 * BLOCK);
    }
  }

  @Test
  void whatIsStoredDoesNotGrowWithTheCallsOnAStreamThatIsTruncated() throws Exception {
    long step = BLOCK / 2;
    List<Integer> sizes = new ArrayList<>();
    for (int call = 10; call < 40; call++) {
      int n = call;
      long head = Math.max(10, n - 3) * step;
      IndexWriter writer = new IndexWriter(indexes, stream, index(1));
      writer.trim(new TreeMap<>(Map.of(0L, head)));
      writer.extend(0, head, (n + 1) * step, page -> add(page, n, step));
      assertThat(blocksWith(n)).containsExactly(n / 2 * BLOCK);
      assertThat(storedEntries()).hasSize(3);
      sizes.add(storedEntries().stream().mapToInt(entry -> entry.value().length).sum());
    }
    assertThat(sizes.get(29)).isLessThan(sizes.get(5) + 10);
    assertThat(blocksWith(37)).containsExactly(18 * BLOCK);
    assertThat(blocksWith(35)).isEmpty();
  }

  @Test
  void aFirstPageThatAnExpiryOvertakesIsNotListed() throws Exception {
    IndexWriter writer = new IndexWriter(indexes, stream, index(1));

    assertThatThrownBy(
            () ->
                writer.extend(
                    0,
                    0,
                    100,
                    page -> {
                      if (!writer.index().forgotten.isEmpty()) {
                        throw new IOException("truncated");
                      }
                      add(page, 1, 100);
                      assertThatNoException()
                          .isThrownBy(() -> indexes.forgetBefore(new Cut(stream, Map.of(0L, 50L))));
                    }))
        .hasMessage("truncated");

    assertThat(writer.index().pages).isEmpty();
    assertThat(storedEntries()).hasSize(1);
  }

  private List<EntryTable.Entry> storedEntries() {
    try (EntryTable table =
        EntryTable.create(connection, StreamName.of(client.scope(), Indexes.TABLE))) {
      return table.list();
    }
  }

  private static void add(PageBuilder page, int n, long bytes) {
    page.addValue(0, OrderKeys.ofText(valueIn(n)), valueIn(n));
    page.addEvent(page.end() + bytes, 1);
  }

  /** Their starts, by the hashes alone. */
  private List<Long> blocksWith(int n) {
    return open().cover(0, 0, Long.MAX_VALUE).stream()
        .flatMap(page -> page.parts().stream())
        .filter(block -> block.mayHold(RowTest.between("c0", null, null, valueIn(n))))
        .map(block -> block.start)
        .collect(Collectors.toList());
  }

  private IndexReader open() {
    return indexes.open(stream, Decoding.named("json"), List.of(), true).orElseThrow();
  }

  private void assertFindsEachBlock(int blocks) throws InterruptedException {
    IndexReader reader = open();
    assertThat(reader.index().blocks()).isEqualTo(blocks);
    assertThat(reader.index().pages).hasSizeGreaterThan(1);
    List<IndexRange> parts =
        reader.cover(0, 0, blocks * BLOCK).stream()
            .flatMap(page -> page.parts().stream())
            .collect(Collectors.toList());
    for (int block = 0; block < blocks; block++) {
      byte[] key = OrderKeys.ofText(valueIn(block));
      RowTest test = RowTest.between("c13", key, key, null);
      assertThat(parts.stream().filter(part -> part.mayHold(test)).map(part -> part.start))
          .containsExactly(block * BLOCK);
    }
  }

  private static StreamIndex index(int columns) {
    return new StreamIndex(
        Decoding.named("json"),
        "db.t",
        IntStream.range(0, columns).mapToObj(column -> "c" + column).collect(Collectors.toList()),
        Collections.nCopies(columns, true));
  }

  private static void extend(IndexWriter writer, int columns, int blocks) throws Exception {
    writer.extend(
        0,
        0,
        blocks * BLOCK,
        page -> {
          boolean full = false;
          while (!full && page.end() < blocks * BLOCK) {
            full = addBlock(page, columns);
          }
        });
  }

  private static boolean addBlock(PageBuilder page, int columns) {
    byte[] value = valueIn(page.end() / BLOCK);
    for (int column = 0; column < columns; column++) {
      page.addValue(column, OrderKeys.ofText(value), value);
    }
    return page.addEvent(page.end() + BLOCK, 1);
  }

  private static byte[] valueIn(long block) {
    return (block + "-" + "x".repeat(40)).getBytes(UTF_8);
  }
}
