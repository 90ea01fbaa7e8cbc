package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.sql.catalog.store.DatabaseStore;
import dev.flinkpravega.sql.catalog.store.Directory;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.CatalogDatabase;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.catalog.exceptions.TableAlreadyExistException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Isolated;

/** Several gateways change one database at once. */
@Isolated
class ConcurrentChangesTest {
  private static final int SESSIONS = 4;

  @RegisterExtension final CatalogSession session = new CatalogSession();

  @Test
  void oneOfManyCreatorsOfANameWinsAndAllOtherNamesArrive() throws Exception {
    List<Boolean> won =
        inEachSession(
            (catalog, number) -> {
              catalog.createTable(path("own" + number), table(Map.of()), false);
              try {
                catalog.createTable(
                    path("contested"), table(Map.of("scan.uid", "" + number)), false);
                return true;
              } catch (TableAlreadyExistException e) {
                return false;
              }
            });

    assertThat(won).containsOnlyOnce(true);
    assertThat(catalog().getTable(path("contested")).getOptions())
        .containsEntry("scan.uid", "" + won.indexOf(true));
    assertThat(session.tables())
        .containsExactly("contested", "own0", "own1", "own2", "own3")
        .isEqualTo(session.pravega().streams());
  }

  @Test
  void noAlterationIsLost() throws Exception {
    catalog().createTable(path("t"), table(Map.of("scan.uid", "0")), false);

    inEachSession(
        (catalog, number) -> {
          for (int done = 0; done < 3; ) {
            int count = Integer.parseInt(catalog.getTable(path("t")).getOptions().get("scan.uid"));
            try {
              catalog.alterTable(path("t"), table(Map.of("scan.uid", "" + (count + 1))), false);
              done++;
            } catch (CatalogException e) {
              assertThat(e).hasMessageContaining("Another session changed");
            }
          }
          return true;
        });

    assertThat(catalog().getTable(path("t")).getOptions())
        .containsEntry("scan.uid", "" + 3 * SESSIONS);
  }

  @Test
  void alterationOfADefinitionThatHasSinceChangedIsRefused() throws Exception {
    session.run("CREATE TABLE t (n INT)");
    Catalog slow = catalog();
    slow.getTable(path("t"));
    session.run("ALTER TABLE t ADD m INT");

    assertThatThrownBy(() -> slow.alterTable(path("t"), table(Map.of()), false))
        .hasMessageContaining("Run it again");
    assertThat(slow.getTable(path("t")).getUnresolvedSchema().getColumns()).hasSize(2);
  }

  @Test
  void alterationOfADatabaseThatHasSinceChangedIsRefused() throws Exception {
    Catalog slow = catalog();
    CatalogDatabase stale = slow.getDatabase(session.scope());
    session.run("ALTER DATABASE `" + session.scope() + "` SET ('a' = '1')");

    assertThatThrownBy(() -> slow.alterDatabase(session.scope(), stale, false))
        .hasMessageContaining("Run it again");
    assertThat(slow.getDatabase(session.scope()).getProperties()).containsKey("a");
  }

  @Test
  void newTablesKeepOffAStreamThatIsBeingDeletedUntilItsDeleterCountsAsDead() throws Exception {
    try (PravegaConnection connection =
            PravegaConnection.open(
                ConnectionSettings.of(session.pravega().controllerUri().toString()));
        DatabaseStore store = new DatabaseStore(connection, session.scope())) {
      store.change(
          directory -> {
            directory.beginDeletion("going", Instant.now());
            directory.beginDeletion(
                "forgotten", Instant.now().minus(Directory.LONGEST_DELETION).minusSeconds(1));
            return true;
          });
    }

    assertThat(session.failure("CREATE TABLE t (n INT) WITH ('stream' = 'going')"))
        .contains("is being deleted");
    session.run("CREATE TABLE going (n INT)", "CREATE TABLE forgotten (n INT)");
    assertThat(session.pravega().streams()).containsExactly("forgotten", "going-2");
  }

  @Test
  void closedCatalogLeavesNoThread() throws Exception {
    session.run("CREATE TABLE t (n INT)");
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    Catalog catalog = catalog();
    catalog.getTable(path("t"));
    Supplier<List<String>> added =
        () ->
            Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> !before.contains(thread))
                .map(Thread::getName)
                .filter(name -> name.matches("pravega-.*|ClientSocket.*"))
                .collect(Collectors.toList());
    assertThat(added.get()).isNotEmpty();

    catalog.close();

    await().atMost(Duration.ofMinutes(1)).untilAsserted(() -> assertThat(added.get()).isEmpty());
  }

  private List<Boolean> inEachSession(Work work) throws Exception {
    List<Callable<Boolean>> tasks = new ArrayList<>();
    for (int i = 0; i < SESSIONS; i++) {
      Catalog catalog = catalog();
      int number = i;
      tasks.add(() -> work.run(catalog, number));
    }
    ExecutorService threads = Executors.newFixedThreadPool(SESSIONS);
    try {
      List<Boolean> results = new ArrayList<>();
      for (Future<Boolean> result : threads.invokeAll(tasks)) {
        results.add(result.get());
      }
      return results;
    } finally {
      threads.shutdownNow();
    }
  }

  private Catalog catalog() {
    return session.otherSession().getCatalog("p").orElseThrow();
  }

  private ObjectPath path(String table) {
    return new ObjectPath(session.scope(), table);
  }

  static ResolvedCatalogTable table(Map<String, String> options) {
    ResolvedSchema schema = ResolvedSchema.of(Column.physical("n", DataTypes.INT()));
    return new ResolvedCatalogTable(
        CatalogTable.newBuilder()
            .schema(Schema.newBuilder().fromResolvedSchema(schema).build())
            .options(options)
            .build(),
        schema);
  }

  private interface Work {
    boolean run(Catalog catalog, int number) throws Exception;
  }
}
