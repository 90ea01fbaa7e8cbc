package dev.flinkpravega.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.PlainClient;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UpsertTest {
  private static final String KEYED = "k STRING PRIMARY KEY NOT ENFORCED, n INT";
  private static final String BOUNDED = "scan.bounded.mode=latest";

  @RegisterExtension final SqlSession sql = new SqlSession();
  private final PlainClient pravega = sql.pravega();

  @ParameterizedTest
  @ValueSource(strings = {"json", "debezium-json", "avro"})
  void groupByReadsBackAsTheLatestRowOfEachKey(String format) throws Exception {
    pravega.createStream("src", 4);
    pravega.createStream("t", 4);
    // Keys k0 to k7 get a 63rd row, which deletes them from the result.
    Numbered.write(pravega, "src", 0, 1000);
    sql.table("src", Numbered.COLUMNS, BOUNDED);
    sql.table(
        "t",
        "total BIGINT, k STRING PRIMARY KEY NOT ENFORCED",
        "format=" + format,
        "sink.parallelism=3",
        BOUNDED);
    sql.run("INSERT INTO t SELECT COUNT(*), k FROM src GROUP BY k HAVING COUNT(*) < 63");

    List<String> expected =
        IntStream.range(8, 16).mapToObj(k -> "[62, k" + k + "]").collect(Collectors.toList());
    assertThat(pravega.readBySegment("t").values())
        .filteredOn(events -> !events.isEmpty())
        .hasSizeGreaterThan(1);
    assertThat(applied(sql.rows("SELECT * FROM t"))).containsExactlyInAnyOrderElementsOf(expected);
    assertThat(applied(sql.batch().rows("SELECT * FROM t")))
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  @Tag("every-flink")
  void keyMayFollowColumnsThatAreNotStored() throws Exception {
    pravega.createStream("t", 1);
    pravega.write("t", "{\"k\":\"a\",\"n\":1}", "{\"k\":\"b\",\"n\":1}", "{\"k\":\"a\",\"n\":2}");
    sql.batch().table("t", "twice AS n * 2, " + KEYED);

    assertThat(sql.rows("SELECT * FROM t")).containsExactlyInAnyOrder("+I[4, a, 2]", "+I[2, b, 1]");
  }

  @Test
  void eventsAreTheRowAndTheDeleteField() throws Exception {
    pravega.createStream("src", 1);
    pravega.write("src", "{\"k\":\"a\",\"n\":1}", "{\"k\":\"a\",\"__deleted\":true}");
    sql.table("src", KEYED, BOUNDED);
    sql.table("t", KEYED, "upsert.delete-field=gone", "stream.auto-create=true");
    sql.run("INSERT INTO t SELECT * FROM src");
    assertThat(pravega.readAll("t"))
        .containsExactly(
            "{\"k\":\"a\",\"n\":1,\"gone\":false}", "{\"k\":\"a\",\"n\":null,\"gone\":true}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"csv", "avro"})
  void eventsWithoutTheDeleteFieldAreUpserts(String format) throws Exception {
    sql.batch()
        .table(
            "plain",
            "k STRING NOT NULL, n INT",
            "stream=t",
            "format=" + format,
            "stream.auto-create=true");
    sql.table("t", KEYED, "format=" + format);
    sql.run("INSERT INTO plain VALUES ('a', 1), ('b', 1)");
    sql.run("INSERT INTO t VALUES ('b', 2), ('c', 2)");
    sql.run("INSERT INTO plain VALUES ('c', 3)");
    assertThat(sql.rows("SELECT * FROM t"))
        .containsExactlyInAnyOrder("+I[a, 1]", "+I[b, 2]", "+I[c, 3]");
  }

  @Test
  void batchQueryKeepsTheLatestAcrossScalingWhateverItSelects() {
    pravega.createStream("t", 1);
    Numbered.write(pravega, "t", 0, 1600);
    pravega.scale("t", 4);
    Numbered.write(pravega, "t", 1600, 1760);
    pravega.scale("t", 2);
    Numbered.write(pravega, "t", 1760, 1776);
    pravega.write("t", List.of("{\"k\":\"k0\",\"__deleted\":true}"), event -> "k0");
    sql.batch().table("t", KEYED + ", `offset` BIGINT METADATA VIRTUAL", "scan.parallelism=3");

    assertThat(sql.rows("SELECT n FROM t"))
        .containsExactlyInAnyOrderElementsOf(Numbered.selected(1761, 1776));
    assertThat(sql.rows("SELECT COUNT(*) FROM t")).containsExactly("+I[15]");
    assertThat(sql.rows("SELECT n FROM t LIMIT 3"))
        .hasSize(3)
        .isSubsetOf(Numbered.selected(1761, 1776));
    assertThat(sql.rows("SELECT n FROM t WHERE `offset` = 0"))
        .isNotEmpty()
        .isSubsetOf(Numbered.selected(1761, 1776));
  }

  @Test
  void batchQueryFollowsAnUpdateThatChangesTheKey() {
    pravega.createStream("t", 1);
    pravega.write(
        "t",
        "{\"op\":\"c\",\"after\":{\"k\":\"a\",\"n\":1}}",
        "{\"op\":\"u\",\"before\":{\"k\":\"a\",\"n\":1},\"after\":{\"k\":\"b\",\"n\":1}}",
        "{\"op\":\"u\",\"before\":{\"k\":\"b\",\"n\":1},\"after\":{\"k\":\"b\",\"n\":2}}");
    sql.batch().table("t", KEYED, "format=debezium-json");
    assertThat(sql.rows("SELECT * FROM t")).containsExactly("+I[b, 2]");
  }

  @Test
  void changesWithoutAKeyShareOneSegment() throws Exception {
    pravega.createStream("src", 1);
    pravega.createStream("t", 4);
    Numbered.write(pravega, "src", 0, 100);
    sql.table("src", Numbered.COLUMNS, BOUNDED);
    sql.table("t", "total BIGINT", "format=debezium-json", BOUNDED);
    sql.run("INSERT INTO t SELECT COUNT(*) FROM src");
    assertThat(pravega.readBySegment("t").values())
        .filteredOn(events -> !events.isEmpty())
        .hasSize(1);
    assertThat(applied(sql.rows("SELECT * FROM t"))).containsExactly("[100]");
  }

  @EachAssignment
  void temporalJoinSeesTheVersionOfEachOrdersTime(String assignment) {
    pravega.createStream("rates", 1);
    pravega.createStream("orders", 1);
    pravega.write(
        "rates", "eur,10,1000", "usd,5,1000", "eur,20,3000", "usd,5,3000,true", "end,0,9000");
    pravega.write("orders", "eur,2000", "eur,4000", "usd,4001", "end,9000");
    String time =
        ", ms BIGINT, ts AS TO_TIMESTAMP_LTZ(ms, 3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND";
    sql.checkpointing()
        .table(
            "rates",
            "currency STRING PRIMARY KEY NOT ENFORCED, rate INT" + time,
            "format=csv",
            assignment);
    sql.table("orders", "currency STRING" + time, "format=csv", assignment);

    assertThat(
            sql.start(
                    "SELECT o.ms, r.rate FROM orders o LEFT JOIN rates FOR SYSTEM_TIME AS OF o.ts r ON o.currency = r.currency")
                .take(3))
        .containsExactlyInAnyOrder("+I[2000, 10]", "+I[4000, 20]", "+I[4001, null]");
  }

  /** The rows that a changelog leaves. It must not take away a row that is not there. */
  private static List<String> applied(List<String> changes) {
    List<String> rows = new ArrayList<>();
    for (String change : changes) {
      if (change.startsWith("+")) {
        rows.add(change.substring(2));
      } else {
        assertThat(rows.remove(change.substring(2))).as("a row for %s", change).isTrue();
      }
    }
    return rows;
  }
}
