package dev.flinkpravega.sql.merging;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.history.KeyedTable;
import dev.flinkpravega.client.history.NewRows;
import dev.flinkpravega.client.history.Operation;
import dev.flinkpravega.client.history.Rewrite;
import dev.flinkpravega.client.history.RewriteCommit;
import dev.flinkpravega.client.history.RewritePlan;
import dev.flinkpravega.client.history.RewriteStart;
import dev.flinkpravega.client.write.KeyHasher;
import dev.flinkpravega.client.write.StoredRow;
import dev.flinkpravega.source.EventCheck;
import dev.flinkpravega.sql.catalog.CatalogSession;
import dev.flinkpravega.sql.catalog.Disturbed;
import dev.flinkpravega.sql.rewrite.KeyedStatement;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A writer adds to a statement's sums at each moment that the statement cannot rule out. */
@Tag("extended")
class RacingPartsTest {
  @RegisterExtension final CatalogSession session = new CatalogSession();

  private static String event(int key, int value, boolean whole) {
    return String.format("{\"k\":%d,\"n\":%d,\"__whole\":%b}", key, value, whole);
  }

  private void write(int key, int value, boolean whole) {
    session.pravega().write("t", 1, any -> "" + key, any -> event(key, value, whole));
  }

  /**
   * Sets keys 1 to 4, which have 1, to 100. The actions run before the first look, and after it and
   * the last.
   */
  private void commit(Operation operation, Runnable... moments) throws Exception {
    session.run(
        "CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, n INT) WITH ('stream.segments' = '2', 'merge-engine' = 'aggregation', 'fields.n.aggregate-function' = 'sum')");
    IntStream.rangeClosed(1, 4).forEach(key -> write(key, 1, false));
    KeyedTable table = new KeyedStatement(Disturbed.eventsOf(session), EventCheck.NONE);
    Queue<Runnable> actions = new ArrayDeque<>(List.of(moments));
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
    actions.remove().run();
    NewRows rows =
        out -> {
          for (int key = 1; key <= 4; key++) {
            byte[] event = event(key, 100, operation == Operation.UPDATE).getBytes(UTF_8);
            out.add(StoredRow.of(null, event).routedBy(new KeyHasher().hash("" + key)));
          }
        };
    try (PravegaConnection connection = PravegaConnection.open(settings)) {
      RewriteCommit.run(connection, statement, null, rows, History.LEASE);
    }
  }

  @Test
  void partsAtAnyMomentAreAddedOnceToAnOverwrite() throws Exception {
    commit(
        Operation.OVERWRITE,
        () -> {
          write(1, 2, false);
          // As a compaction copies them.
          write(1, 3, true);
          write(4, 1, true);
        },
        () -> List.of(1, 2).forEach(key -> write(key, 4, false)),
        () -> List.of(2, 3, 3, 5).forEach(key -> write(key, 8, false)));
    assertThat(session.rows("SELECT * FROM t"))
        .containsExactlyInAnyOrder(
            "+I[1, 106]", "+I[2, 112]", "+I[3, 116]", "+I[4, 100]", "+I[5, 8]");
  }

  @Test
  void updatePassesOverACopyAndKeepsTheLastMomentsPart() throws Exception {
    commit(
        Operation.UPDATE,
        () -> write(1, 1, true),
        () -> write(5, 4, false),
        () -> write(2, 8, false));
    assertThat(session.rows("SELECT * FROM t"))
        .containsExactlyInAnyOrder(
            "+I[1, 100]", "+I[2, 108]", "+I[3, 100]", "+I[4, 100]", "+I[5, 4]");
  }

  @Test
  void earlierPartFailsAnUpdate() {
    assertThat(failureOf(() -> commit(Operation.UPDATE, () -> write(1, 1, false))))
        .contains("changed nothing", "its row of key '1'");
  }
}
