package dev.flinkpravega.dist;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.localflink.Flink;
import dev.flinkpravega.localflink.Session;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Flink hands a session's jars to queries, but neither to a procedure's thread nor to its job. */
@Tag("extended")
class AddedJarTest {
  @Test
  void proceduresWorkWithTheJarThatTheSessionAdded() {
    try (PlainClient pravega = new PlainClient(LocalPravega.shared());
        Deployment flink = new Deployment(Deployment.withoutJar(Flink.fromMaven()));
        Session session = flink.openCatalog(Jars.connector(), pravega.scope())) {
      session.execute("CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, v INT)");
      pravega.write("t", 100, n -> "1", n -> "{\"k\":1,\"v\":" + n + "}");
      String table = "('" + pravega.scope() + ".t')";
      String last = "{\"k\":1,\"v\":99}";

      assertThat(session.execute("CALL sys.index_table" + table).get(0)).startsWith("1,100,");
      session.execute("CALL sys.compact_table" + table);
      assertThat(pravega.readAll("t")).hasSize(101).endsWith(last, last);
      long before = pravega.retainedBytes("t");
      session.execute("ALTER TABLE t SET ('history.retention' = '0 s')");
      session.submit("CALL sys.maintain('" + pravega.scope() + "')");

      Deployment.await().until(() -> pravega.retainedBytes("t") < before);
      assertThat(pravega.readAll("t")).containsExactly(last);
    }
  }
}
