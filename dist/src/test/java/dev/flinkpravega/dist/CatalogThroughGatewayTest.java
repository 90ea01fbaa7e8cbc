package dev.flinkpravega.dist;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.Loopback;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.localflink.Flink;
import dev.flinkpravega.localflink.Operation;
import dev.flinkpravega.localflink.Session;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** A gateway's user needs nothing but SQL. */
@Tag("extended")
class CatalogThroughGatewayTest {
  @Test
  void tableAndBookmarkOutliveTheGatewayAndSplitTheRowsInTwo() {
    backfillThenFollow(Deployment.shared());
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void tableIsReplacedAtomicallyAndEveryProcessListensOnLoopbackOnly() {
    Deployment deployment = Deployment.shared();
    String scope = "swap" + Long.toHexString(System.nanoTime());
    try (Session session = inCatalog(deployment)) {
      session.execute("CREATE DATABASE " + scope);
      session.execute("USE " + scope);
      session.execute("CREATE TABLE orders (n INT)");
      insert(session, 0, 5);
      session.set("execution.runtime-mode", "batch");
      session.set("table.rtas-ctas.atomicity-enabled", "true");
      session
          .submit("REPLACE TABLE orders AS SELECT n FROM orders WHERE n > 1")
          .awaitStatus("FINISHED", Deployment.PATIENCE);

      session.set("execution.runtime-mode", "streaming");
      try (Operation live = session.start("SELECT n FROM orders")) {
        assertThat(live.take(3)).containsExactlyInAnyOrderElementsOf(numbers(2, 5));
        assertThat(Loopback.listeners(ProcessHandle.current()))
            .anyMatch(address -> address.getPort() == deployment.cluster().rest().port())
            .allMatch(address -> address.getAddress().isLoopbackAddress());
      }
    }
  }

  @Test
  void catalogStoreHandsTheCatalogToTheNextSession(@TempDir Path store) {
    String scope = "kept" + Long.toHexString(System.nanoTime());
    try (Deployment deployment =
        new Deployment(
            Deployment.withJar(Flink.fromMaven())
                .config("table.catalog-store.kind", "file")
                .config("table.catalog-store.file.path", store.toString()))) {
      try (Session session = inCatalog(deployment)) {
        session.execute("CREATE DATABASE " + scope);
        session.execute("CREATE TABLE " + scope + ".orders (n INT)");
      }
      try (Session session = deployment.openSession()) {
        session.execute("USE CATALOG pravega");
        session.execute("USE " + scope);
        assertThat(session.execute("SHOW TABLES")).containsExactly("orders");
      }
    }
  }

  static void backfillThenFollow(Deployment deployment) {
    String scope = "shop" + Long.toHexString(System.nanoTime());
    String stream = "'" + scope + "/orders'";
    try (Session session = inCatalog(deployment)) {
      session.execute("CREATE DATABASE " + scope);
      session.execute("USE " + scope);
      session.execute("CALL sys.create_stream(" + stream + ", 3)");
      session.execute("CREATE TABLE orders (n INT) WITH ('sink.semantic' = 'exactly-once')");
      insert(session, 0, 40);
      session.execute("CALL sys.create_bookmark(" + stream + ", 'handover')");
      insert(session, 40, 70);
    }

    deployment.restartGateway();

    try (Session session = inCatalog(deployment);
        PlainClient pravega = new PlainClient(LocalPravega.shared(), scope)) {
      session.execute("USE " + scope);
      assertThat(session.execute("SHOW TABLES")).containsExactly("orders");

      session.set("execution.runtime-mode", "batch");
      assertThat(session.execute(select("bounded")))
          .containsExactlyInAnyOrderElementsOf(numbers(0, 40));

      session.set("execution.runtime-mode", "streaming");
      try (Operation live = session.start(select("startup"))) {
        assertThat(live.take(30)).containsExactlyInAnyOrderElementsOf(numbers(40, 70));
        insert(session, 70, 100);
        session.execute("CALL sys.seal_stream(" + stream + ")");
        assertThat(live.take(Integer.MAX_VALUE))
            .containsExactlyInAnyOrderElementsOf(numbers(70, 100));
      }
      assertThat(pravega.readAll("orders")).hasSize(100);
    }
  }

  private static Session inCatalog(Deployment deployment) {
    Session session = deployment.openSession();
    session.execute("CREATE CATALOG pravega WITH ('type' = 'pravega')");
    session.execute("USE CATALOG pravega");
    return session;
  }

  private static String select(String end) {
    return String.format(
        "SELECT n FROM orders /*+ OPTIONS('scan.%s.mode' = 'bookmark',"
            + " 'scan.%s.bookmark' = 'handover') */",
        end, end);
  }

  private static void insert(Session session, int from, int to) {
    session
        .submit("INSERT INTO orders VALUES (" + String.join("), (", numbers(from, to)) + ")")
        .awaitStatus("FINISHED", Deployment.PATIENCE);
  }

  private static List<String> numbers(int from, int to) {
    return IntStream.range(from, to).mapToObj(Integer::toString).collect(Collectors.toList());
  }
}
