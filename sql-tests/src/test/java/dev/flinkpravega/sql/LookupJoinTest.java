package dev.flinkpravega.sql;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LookupJoinTest {
  private static final String JOIN =
      "SELECT o.n, p.name FROM orders o LEFT JOIN products FOR SYSTEM_TIME AS OF o.now p ON ";

  @RegisterExtension final SqlSession sql = new SqlSession().set("parallelism.default", 1);
  private int orders;

  private void tables(String... options) {
    sql.pravega().createStream("orders", 1);
    sql.pravega().createStream("products", 2);
    sql.table("orders", "n INT, id BIGINT, now AS PROCTIME()");
    sql.table(
        "products",
        "name STRING, id BIGINT PRIMARY KEY NOT ENFORCED, price DECIMAL(10, 2)",
        options);
  }

  @Tag("every-flink")
  @ParameterizedTest
  @ValueSource(strings = {"64 mb", "0"})
  void startsWithTheWholeTableAndFollowsItsChanges(String memory) throws Exception {
    tables("lookup.max-memory=" + memory, "scan.startup.mode=latest");
    sql.pravega()
        .write("products", 5000, i -> "" + i % 2500, i -> product(i % 2500, "v" + i / 2500));
    order(2499);
    order(7777);
    RunningJob job = sql.start(JOIN + "o.id = p.id");
    assertThat(job.take(2)).containsExactly("+I[1, v1]", "+I[2, null]");

    assertThat(JobMetrics.names(job.id()))
        .contains(
            "pravega.lookupRows",
            "pravega.lookupMemoryBytes",
            "pravega.lookupDiskBytes",
            "pravega.lookupLag",
            "pravega.numDecodeErrors",
            "pravega.numDeadLetters");
    sql.pravega().scale("products", 3);
    sql.pravega().write("products", List.of(product(7777, "new")), event -> "7777");
    sql.pravega().write("products", List.of("{\"id\":1,\"__deleted\":true}"), event -> "1");
    awaitAnswer(job, 7777, "new");
    awaitAnswer(job, 1, "null");

    sql.batch().run("INSERT OVERWRITE products VALUES ('only', 3, 1)");
    awaitAnswer(job, 3, "only");
    order(2499);
    assertThat(job.take(1).get(0)).endsWith(", null]");
  }

  @Test
  @Tag("every-flink")
  void everyEqualityOfTheConditionHolds() {
    tables("format=debezium-json");
    sql.pravega()
        .write(
            "products",
            "{\"op\":\"c\",\"after\":{\"id\":1,\"name\":\"old\",\"price\":1}}",
            "{\"op\":\"u\",\"after\":{\"id\":1,\"name\":\"pen\",\"price\":1.5}}",
            "{\"op\":\"c\",\"after\":{\"id\":2,\"name\":\"ink\",\"price\":2}}",
            "{\"op\":\"c\",\"after\":{\"id\":3,\"name\":\"cap\",\"price\":1.5}}",
            "{\"op\":\"d\",\"before\":{\"id\":3}}");
    Stream.of(1, 2, 3, null).forEach(this::order);
    sql.batch();

    assertThat(sql.rows(JOIN + "o.id = p.id AND p.price = 1.5"))
        .containsExactly("+I[1, pen]", "+I[2, null]", "+I[3, null]", "+I[4, null]");
    assertThat(sql.rows(JOIN + "p.id = 2 WHERE o.n = 1")).containsExactly("+I[1, ink]");
    assertThat(sql.rows(JOIN + "p.price = 1.5 WHERE o.n = 1")).containsExactly("+I[1, pen]");
    assertThat(failureOf(() -> sql.rows(JOIN + "o.id + 1 = p.id * 2")))
        .contains("no value to look up");
  }

  @Test
  @Tag("extended")
  void anOutageFailsTheJob() throws Exception {
    try (LocalPravega away = LocalPravega.builder().behindProxy().start();
        PlainClient there = new PlainClient(away)) {
      tables(
          "controller-uri=" + there.controllerUri(),
          "scope=" + there.scope(),
          "connection.timeout=5 s");
      there.createStream("products", 1);
      there.write("products", product(1, "pen"));
      sql.table("sink", "n INT, name STRING", "stream.auto-create=true");
      order(1);
      RunningJob job = sql.start("INSERT INTO sink " + JOIN + "o.id = p.id").awaitRunning();
      job.awaitThat("an answer", () -> !sql.pravega().readAll("sink").isEmpty());

      away.proxy().cut();
      assertThat(failureOf(() -> job.awaitThat("the end", () -> order(1) < 0)))
          .contains("cannot answer lookups", "connection.timeout");
    }
  }

  @Test
  @Tag("extended")
  @Tag("every-flink")
  void valueWiderThanTheKeyMatchesOnlyItsOwnRow() {
    tables();
    sql.table("products", "name STRING, id INT PRIMARY KEY NOT ENFORCED");
    sql.pravega().write("products", product(1, "pen"));
    order(1);
    // As an INT, this one is 1 too.
    sql.pravega().write("orders", "{\"n\":2,\"id\":4294967297}");
    sql.pravega().seal("orders");

    assertThat(sql.rows(JOIN + "o.id = p.id")).containsExactly("+I[1, pen]", "+I[2, null]");
    String cast = JOIN + "CAST(o.id AS INT) = p.id AND CAST(o.id AS INT) = o.id";
    assertThat(sql.batch().rows(cast)).containsExactly("+I[1, pen]", "+I[2, null]");
  }

  private void awaitAnswer(RunningJob job, int id, String name) {
    job.awaitThat(
        "product " + id + " is " + name,
        () -> {
          int number = order(id);
          return job.take(1).equals(List.of("+I[" + number + ", " + name + "]"));
        });
  }

  private int order(Integer id) {
    sql.pravega().write("orders", "{\"n\":" + ++orders + ",\"id\":" + id + "}");
    return orders;
  }

  private static String product(int id, String name) {
    return "{\"id\":" + id + ",\"name\":\"" + name + "\"}";
  }
}
