package dev.flinkpravega.sql;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Mixin;
import dev.flinkpravega.local.PlainClient;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("extended")
class FormatsTest {
  private static final String BOUNDED = "scan.bounded.mode=latest";

  @RegisterExtension final SqlSession sql = new SqlSession();
  private final PlainClient pravega = sql.pravega();

  @ParameterizedTest
  @ValueSource(strings = {"json", "csv", "avro", "debezium-json"})
  void rowsComeBackWholeAndProjected(String format) throws Exception {
    sql.table(
        "t",
        "id INT, name STRING, price DECIMAL(6, 2), seen TIMESTAMP(3)",
        "format=" + format,
        "stream.auto-create=true",
        BOUNDED);
    sql.run(
        "INSERT INTO t VALUES (1, 'Zoë', 1.5, TIMESTAMP '2026-01-02 03:04:05.678'), (2, 'b', CAST(NULL AS DECIMAL), CAST(NULL AS TIMESTAMP))");

    assertThat(pravega.readAll("t")).hasSize(2);
    assertThat(sql.rows("SELECT * FROM t"))
        .containsExactlyInAnyOrder(
            "+I[1, Zoë, 1.50, 2026-01-02T03:04:05.678]", "+I[2, b, null, null]");
    assertThat(sql.rows("SELECT price, name FROM t"))
        .containsExactlyInAnyOrder("+I[1.50, Zoë]", "+I[null, b]");
  }

  @Test
  void protobufEventsAreThoseOfTheMessageClass() throws Exception {
    // Any generated class would do; this one comes with the protobuf library.
    pravega.createStream("t", 1);
    pravega.writeBytes("t", Mixin.newBuilder().setName("a").setRoot("x").build().toByteArray());
    sql.table(
        "t",
        "name STRING, root STRING",
        "format=protobuf",
        "protobuf.message-class-name=" + Mixin.class.getName(),
        BOUNDED);
    sql.run("INSERT INTO t VALUES ('b', 'y')");

    assertThat(Mixin.parseFrom(pravega.readAllBytes("t").get(1)))
        .isEqualTo(Mixin.newBuilder().setName("b").setRoot("y").build());
    assertThat(sql.rows("SELECT root FROM t")).containsExactly("+I[x]", "+I[y]");
    assertThat(failureOf(() -> sql.run("INSERT INTO t (name) VALUES ('c')")))
        .contains("cannot write NULL in column 'root'");
  }

  @ParameterizedTest
  @ValueSource(strings = {"json", "csv"})
  void batchQueryCountsEveryEvent(String format) {
    pravega.createStream("t", 4);
    sql.batch().table("t", Numbered.COLUMNS, "format=" + format);
    assertThat(sql.rows("SELECT COUNT(*) FROM t")).containsExactly("+I[0]");

    pravega.write(
        "t", 1000, i -> "k" + i, i -> format.equals("json") ? Numbered.event(i) : "k," + i);
    assertThat(sql.rows("SELECT COUNT(*) FROM t")).containsExactly("+I[1000]");
  }

  @Test
  void jsonDecodesOnlyTheColumnsThatAreRead() {
    pravega.createStream("t", 1);
    pravega.write("t", "{\"k\":\"a\",\"n\":\"not a number\"}");
    sql.table("t", Numbered.COLUMNS, BOUNDED);
    assertThat(sql.rows("SELECT k FROM t")).containsExactly("+I[a]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"json", "csv"})
  @Tag("every-flink")
  void byteOrderMarkAndLineEndChangeNothingAndEachRecordIsARow(String format) {
    String event = format.equals("json") ? Numbered.event(1) : "k1,1";
    pravega.createStream("t", 1);
    pravega.write(
        "t", event, "\uFEFF" + event, event + "\r\n", event + "\n" + event.replace('1', '2'));
    sql.table("t", Numbered.COLUMNS, "format=" + format, BOUNDED);
    assertThat(sql.rows("SELECT * FROM t"))
        .containsExactly("+I[k1, 1]", "+I[k1, 1]", "+I[k1, 1]", "+I[k1, 1]", "+I[k2, 2]");
  }

  @EachAssignment
  void emptyEventsAreEmptyValuesEvenWhenLast(String assignment) {
    pravega.createStream("t", 1);
    pravega.write("t", "a", "", "b", "");
    sql.checkpointing().table("t", "v STRING", "format=raw", assignment);
    assertThat(sql.start("SELECT * FROM t").take(4))
        .containsExactly("+I[a]", "+I[]", "+I[b]", "+I[]");
  }

  @Test
  void emptyValuesAreWrittenAndReadInBatchMode() throws Exception {
    sql.batch()
        .table("t", "v STRING", "format=raw", "stream.auto-create=true", "sink.parallelism=1");
    sql.run("INSERT INTO t VALUES (CAST('a' AS STRING)), (CAST('' AS STRING))");
    assertThat(pravega.readAll("t")).containsExactlyInAnyOrder("a", "");
    assertThat(sql.rows("SELECT * FROM t")).containsExactlyInAnyOrder("+I[a]", "+I[]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"at-least-once", "exactly-once"})
  void nullIntoRawFailsTheJobWithoutRestarts(String semantic) {
    sql.restarts(Integer.MAX_VALUE)
        .table(
            "t", "v STRING", "format=raw", "stream.auto-create=true", "sink.semantic=" + semantic);
    assertThat(failureOf(() -> sql.start("INSERT INTO t VALUES (CAST(NULL AS STRING))").awaitEnd()))
        .contains("Format 'raw' has no bytes for NULL", "COALESCE");
  }

  @EachAssignment
  void garbageFailsWithItsPositionOrIsSkippedOrDeadLettered(String assignment) {
    pravega.createStream("t", 1);
    pravega.write("t", Numbered.event(1), "garbage", Numbered.event(2));
    int offset = Numbered.event(1).length() + 8;
    sql.checkpointing().table("t", Numbered.COLUMNS, assignment);
    assertThat(failureOf(() -> sql.start("SELECT n FROM t").awaitEnd()))
        .contains(
            pravega.scope() + "/t", "segment 0", "offset " + offset, "'scan.on-decode-error'");

    sql.table("t", Numbered.COLUMNS, assignment, "scan.on-decode-error=skip");
    assertThat(sql.start("SELECT n FROM t").take(2)).containsExactly("+I[1]", "+I[2]");

    sql.table(
        "t",
        Numbered.COLUMNS,
        assignment,
        "scan.on-decode-error=dead_letter",
        "scan.dead-letter.stream=dead",
        "stream.auto-create=true");
    assertThat(sql.start("SELECT n FROM t").take(2)).containsExactly("+I[1]", "+I[2]");
    assertThat(pravega.readAll("dead")).singleElement().asString().contains(String.valueOf(offset));
  }

  @Test
  @Tag("every-flink")
  void aBadAvroEventDoesNotSpoilTheNext() throws Exception {
    sql.table(
        "t",
        Numbered.COLUMNS,
        "format=avro",
        "stream.auto-create=true",
        "scan.on-decode-error=skip",
        BOUNDED);
    sql.run("INSERT INTO t VALUES ('a', 1)");
    byte[] good = pravega.readAllBytes("t").get(0);
    byte[] twoRecords = {2, 2, 'b', 2, 4, 2, 2, 'c', 2, 14};
    pravega.writeBytes("t", "garbage".getBytes(UTF_8), twoRecords, good, new byte[0], good);
    assertThat(sql.rows("SELECT * FROM t")).isEqualTo(List.of("+I[a, 1]", "+I[a, 1]", "+I[a, 1]"));
  }
}
