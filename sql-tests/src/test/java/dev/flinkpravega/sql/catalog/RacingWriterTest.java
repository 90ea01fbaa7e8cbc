package dev.flinkpravega.sql.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.arrow.Bytes;
import dev.flinkpravega.arrow.Compression;
import dev.flinkpravega.arrow.Field;
import dev.flinkpravega.arrow.Packing;
import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.EventSink;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.history.KeyedTable;
import dev.flinkpravega.client.history.NewRows;
import dev.flinkpravega.client.history.Operation;
import dev.flinkpravega.client.history.Rewrite;
import dev.flinkpravega.client.history.RewriteCommit;
import dev.flinkpravega.client.history.RewritePlan;
import dev.flinkpravega.client.history.RewriteStart;
import dev.flinkpravega.client.write.KeyHasher;
import dev.flinkpravega.client.write.Packer;
import dev.flinkpravega.client.write.StoredRow;
import dev.flinkpravega.source.EventCheck;
import dev.flinkpravega.sql.rewrite.KeyedStatement;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A writer changes a statement's keys at each moment that the statement cannot rule out. */
@Tag("extended")
class RacingWriterTest {
  @RegisterExtension final CatalogSession session = new CatalogSession();

  private static final Packing COLUMNS =
      new Packing(
          Field.of(
              "",
              Field.Kind.STRUCT,
              Field.of("k", Field.Kind.INT32),
              Field.of("n", Field.Kind.INT32)),
          Compression.ZSTD);

  private boolean packed;

  private StoredRow row(int key, int value) {
    Bytes fields = new Bytes(16);
    fields.add(1, 1);
    for (int field : List.of(key, value)) {
      fields.add(1, 1);
      fields.add(field, Integer.BYTES);
    }
    byte[] json = ("{\"k\":" + key + ",\"n\":" + value + "}").getBytes(UTF_8);
    return (packed ? StoredRow.of(COLUMNS, fields.copy()) : StoredRow.of(null, json))
        .routedBy(new KeyHasher().hash("" + key));
  }

  private static List<byte[]> eventsOf(List<StoredRow> rows) {
    return new Packer(1 << 20).events(rows);
  }

  /** A packed row shares its event with one of a key that no statement writes. */
  private void write(int key, int value) {
    List<StoredRow> rows =
        packed && key > 1 && value != 10 * key
            ? List.of(row(9, value), row(key, value))
            : List.of(row(key, value));
    byte[] event = eventsOf(rows).get(0);
    session.pravega().writeBytes("t", 1, any -> "" + key, any -> event);
  }

  /**
   * Sets keys 1 to 4 to their number times 11. The actions run after the first look and the last.
   */
  private void commit(Operation operation, Runnable early, Runnable late) throws Exception {
    session.run(
        "CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, n INT) DISTRIBUTED BY (k) INTO "
            + (packed ? "1 BUCKETS WITH ('format' = 'pravega-arrow')" : "2 BUCKETS"));
    IntStream.rangeClosed(1, 4).forEach(key -> write(key, 10 * key));
    KeyedTable table = new KeyedStatement(Disturbed.eventsOf(session), EventCheck.NONE);
    Queue<Runnable> actions = new ArrayDeque<>(List.of(early, late));
    KeyedTable disturbed =
        (connection, statement, found, rows) ->
            new Disturbed(table.begin(connection, statement, found, rows), actions);
    ConnectionSettings settings =
        ConnectionSettings.of(session.pravega().controllerUri().toString());
    Rewrite statement =
        new RewriteStart(
                settings,
                StreamName.of(session.scope(), "t"),
                null,
                new RewritePlan(operation, disturbed, false, true))
            .get();
    List<StoredRow> own =
        IntStream.rangeClosed(1, 4)
            .mapToObj(key -> row(key, 11 * key))
            .collect(Collectors.toList());
    NewRows rows =
        new NewRows() {
          @Override
          public void writeTo(EventSink out) {
            own.forEach(out::add);
          }

          @Override
          public void forEach(Consumer<byte[]> action) {
            eventsOf(own).forEach(action);
          }
        };
    try (PravegaConnection connection = PravegaConnection.open(settings)) {
      RewriteCommit.run(connection, statement, null, rows, History.LEASE);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void changeBetweenTheLastLookAndTheCommitSurvivesAnUpdate(boolean inColumns) throws Exception {
    packed = inColumns;
    commit(
        Operation.UPDATE,
        () -> {},
        () -> {
          write(2, 98);
          write(2, 99);
          // The very event that the statement found, as a compaction copies it.
          write(3, 30);
        });

    assertThat(session.rows("SELECT * FROM t WHERE k < 9"))
        .containsExactlyInAnyOrder("+I[1, 11]", "+I[2, 99]", "+I[3, 33]", "+I[4, 44]");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void changesAtAnyMomentSurviveAnOverwrite(boolean inColumns) throws Exception {
    packed = inColumns;
    commit(
        Operation.OVERWRITE,
        () -> List.of(1, 2).forEach(key -> write(key, 77)),
        () -> List.of(2, 3).forEach(key -> write(key, 99)));

    assertThat(session.rows("SELECT * FROM t /*+ OPTIONS('scan.snapshot-id' = '2') */ WHERE k < 9"))
        .containsExactlyInAnyOrder("+I[1, 77]", "+I[2, 99]", "+I[3, 99]", "+I[4, 44]");
  }
}
