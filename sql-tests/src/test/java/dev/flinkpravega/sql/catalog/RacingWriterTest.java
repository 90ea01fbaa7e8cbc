package dev.flinkpravega.sql.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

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
import dev.flinkpravega.source.EventCheck;
import dev.flinkpravega.sql.PravegaTableFactory;
import dev.flinkpravega.sql.rewrite.KeyedStatement;
import dev.flinkpravega.sql.rewrite.TableEvents;
import dev.flinkpravega.sql.schema.RowKey;
import dev.flinkpravega.sql.source.PravegaTableSource;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.stream.IntStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.factories.FactoryUtil;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A writer changes a statement's keys at each moment that the statement cannot rule out. */
@Tag("extended")
class RacingWriterTest {
  @RegisterExtension final CatalogSession session = new CatalogSession();

  private static String event(int key, int value) {
    return "{\"k\":" + key + ",\"n\":" + value + "}";
  }

  private void write(int key, int value) {
    session.pravega().write("t", List.of(event(key, value)), event -> Integer.toString(key));
  }

  /**
   * Sets keys 1 to 4 to their number times 11. The actions run after the first look and the last.
   */
  private void commit(Operation operation, Runnable early, Runnable late) throws Exception {
    session.run(
        "CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, n INT) DISTRIBUTED BY (k) INTO 2 BUCKETS");
    IntStream.rangeClosed(1, 4).forEach(key -> write(key, 10 * key));
    KeyedTable table = new KeyedStatement(events(), EventCheck.NONE);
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
    NewRows rows =
        out ->
            IntStream.rangeClosed(1, 4)
                .forEach(
                    key ->
                        out.add(
                            new KeyHasher().hash("" + key), event(key, 11 * key).getBytes(UTF_8)));
    try (PravegaConnection connection = PravegaConnection.open(settings)) {
      RewriteCommit.run(connection, statement, null, rows, History.LEASE);
    }
  }

  private TableEvents events() throws Exception {
    TableEnvironment tables = session.sql().tables();
    CatalogTable table =
        (CatalogTable)
            tables.getCatalog("p").orElseThrow().getTable(new ObjectPath(session.scope(), "t"));
    PravegaTableSource source =
        (PravegaTableSource)
            new PravegaTableFactory()
                .createDynamicTableSource(
                    new FactoryUtil.DefaultDynamicTableContext(
                        ObjectIdentifier.of("p", session.scope(), "t"),
                        new ResolvedCatalogTable(table, tables.from("t").getResolvedSchema()),
                        Map.of(),
                        new Configuration(),
                        getClass().getClassLoader(),
                        false));
    RowKey key = source.decoding().shape().routingKey(Optional.empty()).orElseThrow();
    return new TableEvents(source.decoding(), row -> fail("Every row has its event."), key, false);
  }

  @Test
  void changeBetweenTheLastLookAndTheCommitSurvivesAnUpdate() throws Exception {
    commit(
        Operation.UPDATE,
        () -> {},
        () -> {
          write(2, 98);
          write(2, 99);
          // The very event that the statement found, as a compaction copies it.
          write(3, 30);
        });

    assertThat(session.rows("SELECT * FROM t"))
        .containsExactlyInAnyOrder("+I[1, 11]", "+I[2, 99]", "+I[3, 33]", "+I[4, 44]");
  }

  @Test
  void changesAtAnyMomentSurviveAnOverwrite() throws Exception {
    commit(
        Operation.OVERWRITE,
        () -> List.of(1, 2).forEach(key -> write(key, 77)),
        () -> List.of(2, 3).forEach(key -> write(key, 99)));

    assertThat(session.rows("SELECT * FROM t /*+ OPTIONS('scan.snapshot-id' = '2') */"))
        .containsExactlyInAnyOrder("+I[1, 77]", "+I[2, 99]", "+I[3, 99]", "+I[4, 44]");
  }

  private static final class Disturbed implements KeyedTable.Change {
    private final KeyedTable.Change change;
    private final Queue<Runnable> actions;

    Disturbed(KeyedTable.Change change, Queue<Runnable> actions) {
      this.change = change;
      this.actions = actions;
    }

    @Override
    public boolean writeDifferences(EventSink out) {
      return change.writeDifferences(out);
    }

    @Override
    public void beforeCommit(EventSink out) {
      change.beforeCommit(out);
      actions.remove().run();
    }

    @Override
    public void afterCommit(long ownBytes) {
      change.afterCommit(ownBytes);
    }

    @Override
    public void close() {
      change.close();
    }
  }
}
