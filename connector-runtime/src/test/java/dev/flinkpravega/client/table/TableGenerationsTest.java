package dev.flinkpravega.client.table;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import io.pravega.client.control.impl.Controller;
import io.pravega.client.tables.KeyValueTableConfiguration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** All users of a name agree on one table, whichever of its generations Pravega has finished. */
class TableGenerationsTest {
  private static final KeyValueTableConfiguration LAYOUT =
      KeyValueTableConfiguration.builder()
          .partitionCount(1)
          .primaryKeyLength(EntryTable.KEY_BYTES)
          .build();
  private static final byte[] VALUE = {1};

  private final PlainClient pravega = new PlainClient(LocalPravega.shared());
  private final PravegaConnection connection =
      PravegaConnection.open(ConnectionSettings.of(pravega.controllerUri().toString()));
  private final StreamName name = StreamName.of(pravega.scope(), "t");

  @AfterEach
  void close() {
    connection.close();
    pravega.close();
  }

  private void finish(String table) {
    pravega.controller().createKeyValueTable(pravega.scope(), table, LAYOUT).join();
  }

  private void write(StreamName table) {
    try (EntryTable entries = EntryTable.create(connection, table)) {
      assertThat(entries.insert("key", VALUE)).isPresent();
    }
  }

  private void assertKept(StreamName table) {
    try (EntryTable found = EntryTable.find(connection, table).orElseThrow();
        EntryTable created = EntryTable.create(connection, table)) {
      assertThat(found.list()).map(EntryTable.Entry::value).containsExactly(VALUE);
      assertThat(created.get("key")).isPresent();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"t t.2 t.3", "t t.3 t.2", "t.2 t t.3", "t.2 t.3 t", "t.3 t.2 t"})
  void tableThatIsInUseStaysWhenOthersAreFinishedLate(String order) {
    String[] tables = order.split(" ");
    finish(tables[0]);
    write(name);

    finish(tables[1]);
    finish(tables[2]);

    assertKept(name);
  }

  /** Looks at tables as they are made, until Pravega leaves one unfinished. */
  @Test
  @Tag("slow")
  void tableThatPravegaNeverFinishesIsReplaced() {
    Controller controller = pravega.controller();
    StreamName dead = null;
    for (int round = 0; dead == null && round < 3000; round++) {
      String table = "t" + round;
      CompletableFuture<Boolean> made =
          controller.createKeyValueTable(pravega.scope(), table, LAYOUT);
      for (long start = System.nanoTime(); !made.isDone() && System.nanoTime() - start < 6e9; ) {
        CompletableFuture.allOf(
                Stream.generate(
                        () ->
                            controller
                                .getCurrentSegmentsForKeyValueTable(pravega.scope(), table)
                                .exceptionally(failure -> null))
                    .limit(9)
                    .toArray(CompletableFuture[]::new))
            .join();
      }
      dead = made.isDone() ? null : StreamName.of(pravega.scope(), table);
    }
    Assumptions.assumeTrue(dead != null, "Pravega finished every table");

    assertThat(EntryTable.find(connection, dead)).isEmpty();
    write(dead);

    assertKept(dead);
  }
}
