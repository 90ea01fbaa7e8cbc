package dev.flinkpravega.sql;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.PlainClient;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.table.api.PlanReference;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("every-flink")
class ChangeCaptureTest {
  private static final String KEYED = "id INT PRIMARY KEY NOT ENFORCED, price INT NOT NULL";
  private static final String DEBEZIUM = "format=debezium-json";
  private static final String BOUNDED = "scan.bounded.mode=latest";
  private static final String ALL = "scan.changelog-mode=all";
  private static final String SUM = "SELECT SUM(price) FROM t";
  private static final String[] FROM_POSTGRES = {
    "{'op':'r','before':null,'after':{'id':1,'price':10}}",
    "{'schema':{'type':'struct'},'payload':{'op':'c','after':{'id':2,'price':20}}}",
    "{'op':'u','before':null,'after':{'id':1,'price':11}}",
    "{'op':'d','before':{'id':2,'price':null},'after':null}",
    "null",
    "{'schema':null,'payload':null}",
    ""
  };

  @RegisterExtension final SqlSession sql = new SqlSession().set("parallelism.default", 1);
  private final PlainClient pravega = sql.pravega();

  @BeforeEach
  void createStream() {
    pravega.createStream("t", 1);
  }

  @Test
  void whatPostgresSendsByDefaultIsReadByItsKey() {
    write(FROM_POSTGRES);
    sql.table("t", KEYED, DEBEZIUM, BOUNDED);
    assertThat(sql.rows(SUM)).last().asString().endsWith("[11]");

    write("{'op':'u','before':{'id':1},'after':{'id':3,'price':12}}");
    assertThat(sql.rows("SELECT * FROM t")).endsWith("-D[1, 11]", "+I[3, 12]");
    assertThat(sql.batch().rows(SUM)).containsExactly("+I[12]");
  }

  @Test
  void whatIsNoWholeChangeIsADecodeError() {
    write(
        "{'id':1}",
        "{'op':'t'}",
        "{'op':'d','before':{}}",
        "{'op':'u','after':{'id':1,'price':1,'note':'__debezium_unavailable_value'}}",
        "{'op':'u','after':{'id':1,'price':1}}",
        "{'op':'c','after':{'id':1,'price':1}}\n{'op':'c','after':{'id':2,'price':2}}");
    pravega.createStream("dead", 1);
    sql.table(
        "t",
        KEYED + ", note STRING",
        DEBEZIUM,
        BOUNDED,
        "scan.changelog-mode= ALL",
        "scan.on-decode-error=dead-letter",
        "scan.dead-letter.stream=dead");

    assertThat(sql.rows("SELECT * FROM t")).containsExactly("+I[1, 1, null]", "+I[2, 2, null]");
    assertThat(pravega.readAll("dead"))
        .zipSatisfy(
            List.of("no change of", "names no row", "PRIMARY KEY", "IDENTITY", "IDENTITY"),
            (letter, reason) -> assertThat(letter).contains(reason));
  }

  @Test
  void aModeThatTheTableCannotHaveIsRefused() {
    sql.table("t", "id INT", DEBEZIUM, "scan.changelog-mode=upsert");
    assertThat(failureOf(() -> sql.rows("SELECT * FROM t"))).contains("Declare a PRIMARY KEY");
    sql.table("t", KEYED, ALL);
    assertThat(failureOf(() -> sql.rows("SELECT * FROM t"))).contains("needs the row before");
  }

  @Test
  @Tag("extended")
  void aDeletionWithoutATimeEndsItsKeyInATemporalJoin() {
    write(
        "{'op':'c','after':{'id':1,'price':10,'ts':'2026-01-01 00:00:01'}}",
        "{'op':'c','after':{'id':2,'price':20,'ts':'2026-01-01 00:00:01'}}",
        "{'op':'d','before':{'id':2}}");
    pravega.createStream("orders", 1);
    pravega.write("orders", "1,2026-01-01 00:00:05", "2,2026-01-01 00:00:05");
    String time = ", ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND";
    sql.table("t", KEYED + time, DEBEZIUM, BOUNDED);
    sql.table("orders", "id INT" + time, "format=csv", BOUNDED);

    assertThat(
            sql.rows(
                "SELECT o.id, t.price FROM orders o"
                    + " LEFT JOIN t FOR SYSTEM_TIME AS OF o.ts ON o.id = t.id"))
        .containsExactlyInAnyOrder("+I[1, 10]", "+I[2, null]");
  }

  @Test
  @Tag("extended")
  void aStoredPlanGetsTheChangesThatItWasCompiledForOrIsRefused() throws Exception {
    sql.table("total", "total INT", DEBEZIUM, "stream.auto-create=true");
    sql.table("t", KEYED, DEBEZIUM, BOUNDED, ALL);
    // Version 0.1.0 planned so without the option.
    String old = compiled().replaceAll("\"scan.changelog-mode\"", "\"scan.uid\"");
    write(
        "{'op':'c','after':{'id':1,'price':5}}",
        "{'op':'u','before':{'id':1,'price':5},'after':{'id':1,'price':6}}");

    execute(old);
    assertThat(pravega.readAll("total")).last().asString().contains("\"after\":{\"total\":6}");
    for (String mode : List.of(BOUNDED, "scan.changelog-mode=upsert")) {
      sql.table("t", KEYED, DEBEZIUM, BOUNDED, mode);
      assertThat(failureOf(() -> execute(old))).contains("'scan.changelog-mode' = 'all'");
    }

    sql.table("t", KEYED, DEBEZIUM, BOUNDED);
    write(FROM_POSTGRES);
    execute(compiled());
    assertThat(pravega.readAll("total")).last().asString().contains("\"after\":{\"total\":11}");
  }

  private String compiled() {
    return sql.tables().compilePlanSql("INSERT INTO total " + SUM).asJsonString();
  }

  private void execute(String plan) throws Exception {
    sql.tables().loadPlan(PlanReference.fromJsonString(plan)).execute().await();
  }

  private void write(String... singleQuoted) {
    pravega.write(
        "t", Stream.of(singleQuoted).map(text -> text.replace('\'', '"')).toArray(String[]::new));
  }
}
