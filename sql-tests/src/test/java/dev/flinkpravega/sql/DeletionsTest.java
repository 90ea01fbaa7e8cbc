package dev.flinkpravega.sql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.PlainClient;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the event of a deletion holds. */
@Tag("extended")
@Tag("every-flink")
class DeletionsTest {
  private static final String MEMBERS =
      "id INT PRIMARY KEY NOT ENFORCED, email STRING, name STRING NOT NULL";

  @RegisterExtension final SqlSession sql = new SqlSession().batch();
  private final PlainClient pravega = sql.pravega();

  @ParameterizedTest
  @ValueSource(strings = {"json", "csv", "avro", "debezium-json"})
  void deletionHoldsNothingOfTheRowButItsKey(String format) throws Exception {
    pravega.createStream("t", 1);
    sql.table("t", MEMBERS, "format=" + format);
    sql.run("INSERT INTO t VALUES (1, 'ann@example.org', 'Annika'), (2, 'bo@example.org', 'Bo')");

    sql.run("DELETE FROM t WHERE id = 1");

    List<byte[]> events = pravega.readAllBytes("t");
    assertThat(events).hasSize(3);
    assertThat(new String(events.get(2), ISO_8859_1)).doesNotContain("example", "Annika");
    assertThat(sql.rows("SELECT * FROM t")).containsExactly("+I[2, bo@example.org, Bo]");
  }

  @Test
  void deletionKeepsWhatTheEventTimeIsMadeOf() throws Exception {
    pravega.createStream("t", 1);
    pravega.write("t", "{\"id\":1,\"email\":\"ann\",\"name\":\"Annika\",\"at ms\":5000}");
    sql.table(
        "t",
        MEMBERS
            + ", `at ms` BIGINT, loud AS UPPER(email), ts AS TO_TIMESTAMP_LTZ(`at ms`, 3), WATERMARK FOR ts AS ts");

    sql.run("DELETE FROM t WHERE id = 1");

    assertThat(pravega.readAll("t"))
        .last()
        .isEqualTo("{\"id\":1,\"email\":null,\"name\":\"1\",\"at ms\":5000,\"__deleted\":true}");
    pravega.seal("t");
    assertThat(sql.streaming().rows("SELECT id, loud FROM t"))
        .containsExactly("+I[1, ANN]", "-D[1, ANN]");
  }

  @Test
  void tableThatTrustsTheRowBeforeGetsAllOfIt() throws Exception {
    pravega.createStream("t", 1);
    sql.table("t", MEMBERS, "format=debezium-json", "scan.changelog-mode=all");
    sql.run("INSERT INTO t VALUES (1, 'ann', 'Annika')");

    sql.run("DELETE FROM t WHERE id = 1");

    assertThat(pravega.readAll("t")).last().asString().contains("\"d\"", "ann", "Annika");
  }

  /** Flink's normalizing would give the deletion the time of the version that it deletes. */
  @Test
  void versionsMadeOfChangesEndAtTheTimeOfTheirDeletion() {
    pravega.createStream("rates", 1);
    pravega.createStream("purchases", 1);
    pravega.write("rates", "eur,5,10", "eur,,12,true");
    pravega.write("purchases", "eur,11", "eur,13");
    List.of("rates", "purchases").forEach(pravega::seal);
    String time =
        ", h BIGINT, ts AS TO_TIMESTAMP_LTZ(h * 3600, 0), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND";
    sql.streaming().table("purchases", "currency STRING" + time, "format=csv");
    sql.table(
        "rates",
        "currency STRING NOT NULL, rate INT, row_kind STRING METADATA VIRTUAL" + time,
        "format=csv",
        "scan.changelog-as-rows=true");
    sql.tables()
        .executeSql(
            "CREATE VIEW versions AS SELECT currency, rate, row_kind, ts FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY currency ORDER BY ts DESC) AS n FROM rates) WHERE n = 1");

    assertThat(
            sql.rows(
                "SELECT p.h, CASE WHEN v.row_kind <> '-D' THEN v.rate END FROM purchases p LEFT JOIN versions FOR SYSTEM_TIME AS OF p.ts v ON p.currency = v.currency"))
        .containsExactlyInAnyOrder("+I[11, 5]", "+I[13, null]");
  }
}
