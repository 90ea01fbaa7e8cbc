package dev.flinkpravega.client.index;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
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

  private void assertFindsEachBlock(int blocks) throws InterruptedException {
    IndexReader reader = indexes.open(stream, "json").orElseThrow();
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
        "json",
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
