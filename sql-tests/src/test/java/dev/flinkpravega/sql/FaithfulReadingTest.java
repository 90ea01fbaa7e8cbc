package dev.flinkpravega.sql;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.source.OnDecodeError;
import dev.flinkpravega.source.PravegaSource;
import java.io.IOException;
import java.net.ConnectException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.AbstractDeserializationSchema;
import org.apache.flink.formats.avro.AvroFormatFactory;
import org.apache.flink.formats.json.JsonFormatFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A read gives what was written, or a decode error. */
@Tag("every-flink")
class FaithfulReadingTest {
  private static final String BOUNDED = "scan.bounded.mode=latest";

  @RegisterExtension final SqlSession sql = new SqlSession().set("parallelism.default", 1);
  private final PlainClient pravega = sql.pravega();

  @BeforeEach
  void createStream() {
    pravega.createStream("t", 1);
  }

  @Test
  void whatTheFormatIsToldToIgnoreIsNoRow() {
    write("{'id':1,}", "{'id':", "[1]", "[null]", "{'id':9}", "{'n':{'id':5}}");
    sql.table("t", "id INT, n INT", "json.ignore-parse-errors=true", BOUNDED);

    assertThat(sql.rows("SELECT * FROM t")).containsExactly("+I[9, null]", "+I[null, null]");
  }

  @Test
  void notNullHoldsAtAnyDepthWhateverTheQueryReads() {
    write(
        "{'other':5}",
        "{'id':1,'r':[{}]}",
        "{'id':2,'a':[1,null]}",
        "{'id':3,'m':{'k':{'x':null}}}",
        "{'id':4,'r':[{'x':1}],'a':[],'m':null}");
    // Flink 1.20 drops NOT NULL from the fields of a row that is itself nullable.
    String columns =
        "id BIGINT NOT NULL, other INT, r ARRAY<ROW<x INT NOT NULL> NOT NULL>,"
            + " a ARRAY<INT NOT NULL>, m MAP<STRING, ROW<x INT NOT NULL> NOT NULL>";
    sql.table("t", columns, BOUNDED);
    assertThat(failureOf(() -> sql.rows("SELECT id + 1 FROM t")))
        .contains("offset 0 of segment 0", "Column 'id' is NOT NULL");

    withDeadLetters(columns);
    assertThat(sql.rows("SELECT other FROM t WHERE id IS NOT NULL")).containsExactly("+I[null]");
    assertDeadLetters("'id' is NOT", "'r[].x' is NOT", "'a[]' is NOT", "'m[].x' is NOT");
  }

  @Test
  void anEventNeedsItsKeyAndItsTimeButADeletionOnlyItsKey() {
    write(
        "{'n':1,'ts':'2026-01-01 00:00:00'}",
        "{'k':'a','n':2}",
        "{'k':'b','n':3,'ts':'2026-01-01 00:00:00'}",
        "{'__deleted':true}",
        "{'k':'b','__deleted':'yes'}",
        "{'k':'b','__deleted':true}");
    withDeadLetters(
        "k STRING PRIMARY KEY NOT ENFORCED, n INT NOT NULL, ts TIMESTAMP(3),"
            + " WATERMARK FOR ts AS ts");

    assertThat(sql.rows("SELECT n, ts FROM t"))
        .containsExactly("+I[3, 2026-01-01T00:00]", "-D[3, 2026-01-01T00:00]");
    assertDeadLetters("PRIMARY KEY", "'ts' is the event time", "PRIMARY KEY", "is BOOLEAN");
  }

  @Test
  void aComputedTimeIsNeededToo() {
    write("{}", "{'at':'noon'}", "{'at':'2026-01-01 00:00:01'}", "{'spare':'2026-01-01 00:00:02'}");
    withDeadLetters(
        "`at` STRING, spare STRING, ts AS TO_TIMESTAMP(COALESCE(`at`, spare)),"
            + " WATERMARK FOR ts AS ts - INTERVAL '1' SECOND",
        "scan.watermark.idle-timeout=1 min");

    assertThat(
            sql.rows(
                "SELECT COUNT(*) FROM TABLE(TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' MINUTE))"
                    + " GROUP BY window_start, window_end"))
        .containsExactly("+I[2]");
    assertDeadLetters("'ts' is the event time", "'ts' is the event time");
  }

  @Test
  void jsonGivesEveryRecordAndNoValueThatWasNotWritten() {
    write(
        "{'i':1}\n{'i':2}\r\n{'i':3.0,'s':{'x':0.12345678901234567890}}\n",
        "[{'i':4},{'i':'5'}]",
        "{'i':6}\n{'i':",
        "{'i':6} and more",
        "{'i':1.5}",
        "{'b':'yes'}",
        "{'b':{'i':7}}",
        "{'d':1000}",
        "{'i':8,'i':9}");
    withDeadLetters("i INT, b BOOLEAN, d DECIMAL(3, 1), s STRING");

    assertThat(sql.rows("SELECT * FROM t"))
        .containsExactly(
            "+I[1, null, null, null]",
            "+I[2, null, null, null]",
            "+I[3, null, null, {\"x\":0.12345678901234567890}]",
            "+I[4, null, null, null]",
            "+I[5, null, null, null]");
    assertDeadLetters(
        "end-of-input", "'and'", "has 1.5", "yes", "has an object", "has 1000", "two values");
  }

  @Test
  void csvGivesEveryLineAndNoValueThatWasNotWritten() {
    write(
        "a,true,1,2026-1-2\r\n\n# it's a note\n'b\n''c''',,,\nd'e,,,\n",
        "f,,,\ng",
        "h,yes,,",
        "i,,1000,",
        "j,,,2026-02-30");
    withDeadLetters(
        "s STRING, b BOOLEAN, d DECIMAL(3, 1), dt DATE", "format=csv", "csv.allow-comments=true");

    assertThat(sql.rows("SELECT * FROM t"))
        .containsExactly(
            "+I[a, true, 1.0, 2026-01-02]",
            "+I[b\n\"c\", null, null, null]",
            "+I[d\"e, null, null, null]");
    assertDeadLetters("length mismatch", "'yes'", "'1000'", "'2026-02-30'");
  }

  @Test
  void csvDropsNoItemOfARow() {
    write("1;2,a;b", "3;4;5,c", ",");
    withDeadLetters("r ROW<x INT, y INT>, list ARRAY<STRING>", "format=csv");

    assertThat(sql.rows("SELECT * FROM t")).containsExactly("+I[+I[1, 2], [a, b]]", "+I[null, []]");
    assertDeadLetters("3 items");
  }

  @Test
  void anotherAvroFormatCarriesNothingIntoTheNextEvent() {
    // 1, then 7 after its end; then 2 and 3.
    write("\u0002\u000e", "\u0004", "\u0006");
    withDeadLetters("n INT NOT NULL", "format=other-avro");

    assertThat(sql.rows("SELECT * FROM t")).containsExactly("+I[2]", "+I[3]");
    assertDeadLetters("after the end");
  }

  @Test
  void anAvroFormatThatCannotShowTheEndOfARecordIsRefused() {
    write("1");
    sql.table("t", "n INT", "format=opaque-avro", BOUNDED);
    assertThat(failureOf(() -> sql.rows("SELECT * FROM t")))
        .contains("Cannot read format 'opaque-avro' safely", "format 'raw'");
    sql.table("t", "n INT", "format=other-avro", "other-avro.encoding=json", BOUNDED);
    assertThat(failureOf(() -> sql.rows("SELECT * FROM t"))).contains("binary Avro");
  }

  /** Has no decoder of Flink's Avro in it, as if that had been renamed. */
  public static final class OpaqueAvro extends JsonFormatFactory {
    @Override
    public String factoryIdentifier() {
      return "opaque-avro";
    }
  }

  /** Built on Flink's Avro decoder, as avro-confluent is. */
  public static final class OtherAvro extends AvroFormatFactory {
    @Override
    public String factoryIdentifier() {
      return "other-avro";
    }
  }

  @Test
  void aFormatThatCannotReachItsServerFailsTheJobEvenUnderSkip() {
    write("good");
    pravega.seal("t");
    PravegaSource<String> source =
        PravegaSource.<String>builder()
            .connection(ConnectionSettings.of(pravega.controllerUri().toString()))
            .streams(List.of(StreamName.of(pravega.scope(), "t")))
            .deserializer(new Unreachable())
            .onDecodeError(OnDecodeError.SKIP)
            .build();

    assertThat(
            failureOf(
                () ->
                    sql.execution()
                        .fromSource(source, WatermarkStrategy.noWatermarks(), "t")
                        .executeAndCollect(1)))
        .contains("offset 0 of segment 0", "not the event's", "Connection refused");
  }

  private void write(String... singleQuoted) {
    pravega.write(
        "t", Stream.of(singleQuoted).map(text -> text.replace('\'', '"')).toArray(String[]::new));
  }

  private void withDeadLetters(String columns, String... options) {
    List<String> all = new ArrayList<>(List.of(options));
    all.addAll(
        List.of(BOUNDED, "scan.on-decode-error=dead-letter", "scan.dead-letter.stream=dead"));
    pravega.createStream("dead", 1);
    sql.table("t", columns, all.toArray(String[]::new));
  }

  private void assertDeadLetters(String... reasons) {
    assertThat(pravega.readAll("dead"))
        .zipSatisfy(List.of(reasons), (letter, reason) -> assertThat(letter).contains(reason));
  }

  private static final class Unreachable extends AbstractDeserializationSchema<String> {
    private static final long serialVersionUID = 1L;

    @Override
    public String deserialize(byte[] event) throws IOException {
      throw new IOException(
          "Could not find the schema.", new ConnectException("Connection refused"));
    }
  }
}
