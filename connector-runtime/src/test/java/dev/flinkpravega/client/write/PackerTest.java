package dev.flinkpravega.client.write;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.arrow.ArrowEvent;
import dev.flinkpravega.arrow.Bytes;
import dev.flinkpravega.arrow.Compression;
import dev.flinkpravega.arrow.Field;
import dev.flinkpravega.arrow.Packing;
import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * Rows that share events reach their own segments once and in order, wherever they were packed for.
 */
class PackerTest {
  private static final int KEYS = 40;
  private static final List<Packing> PACKINGS =
      Stream.of("n", "other")
          .map(name -> Field.of("", Field.Kind.STRUCT, Field.of(name, Field.Kind.INT32)))
          .map(schema -> new Packing(schema, Compression.ZSTD))
          .collect(Collectors.toList());

  private final PlainClient pravega = new PlainClient(LocalPravega.shared());
  private final PravegaConnection connection =
      PravegaConnection.open(ConnectionSettings.of(pravega.controllerUri().toString()));
  private final StreamName stream = StreamName.of(pravega.scope(), "s");

  @AfterEach
  void close() {
    connection.close();
    pravega.close();
  }

  /** Now and then a row has other columns, or is a whole event. */
  private static List<StoredRow> rows(int count) {
    Random random = new Random(1);
    KeyHasher hasher = new KeyHasher();
    List<StoredRow> rows = new ArrayList<>();
    for (int n = 0; n < count; n++) {
      int kind = random.nextInt(200);
      Bytes row = new Bytes(6);
      row.add(0x0101, 2);
      row.add(n, Integer.BYTES);
      rows.add(
          (kind == 0
                  ? StoredRow.of(null, Integer.toString(n).getBytes(UTF_8))
                  : StoredRow.of(PACKINGS.get(kind == 1 ? 1 : 0), row.copy()))
              .routedBy(hasher.hash("k" + n % KEYS)));
    }
    return rows;
  }

  private static List<Integer> numbersIn(byte[] event) throws IOException {
    if (!ArrowEvent.isArrow(event)) {
      return List.of(Integer.parseInt(new String(event, UTF_8)));
    }
    return Arrays.stream(ArrowEvent.parse(event, 1 << 20).column(0).numbers())
        .mapToObj(n -> (int) n)
        .collect(Collectors.toList());
  }

  @Test
  void numberedRoundIsPackedAgainForTheSuccessorsAndStoredOnce() throws Exception {
    pravega.createStream("s", 2);
    StreamEpoch epoch = new RouteFinder(connection, null).currentEpoch(stream);
    List<EventBatch> logged = new ArrayList<>();
    for (EventBatch batch : new Packer(1 << 20).pack(rows(4000), epoch.route)) {
      logged.add(EventBatch.of(batch.trimmed().array()));
    }
    assertThat(logged.stream().mapToInt(EventBatch::count).sum()).isEqualTo(4000);
    pravega.scale("s", 5);

    for (int tries = 0; tries < 2; tries++) {
      try (NumberedAppender appender = new NumberedAppender(connection, null)) {
        assertThat(
                appender.append(
                    "writer", 1, Map.of(stream, epoch), Map.of(stream, logged), gone -> {}))
            .isEmpty();
      }
    }

    // Pravega's own writer shows which keys belong together, and in which order.
    pravega.createStream("twin", 2);
    pravega.scale("twin", 5);
    pravega.write("twin", 4000, n -> "k" + n % KEYS, Integer::toString);
    List<Integer> found = new ArrayList<>();
    List<byte[]> events = pravega.readAllBytes("s");
    for (byte[] event : events) {
      found.addAll(numbersIn(event));
    }
    int from = 0;
    for (List<String> segment : pravega.readBySegment("twin").values()) {
      assertThat(byKey(found.subList(from, from + segment.size()).stream()))
          .isEqualTo(byKey(segment.stream().map(Integer::parseInt)));
      from += segment.size();
    }
    assertThat(found).hasSize(4000);
    assertThat(events).hasSizeLessThan(100);
  }

  private static Map<Integer, List<Integer>> byKey(Stream<Integer> numbers) {
    return numbers.collect(Collectors.groupingBy(n -> n % KEYS));
  }
}
