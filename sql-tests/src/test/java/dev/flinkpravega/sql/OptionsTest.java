package dev.flinkpravega.sql;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.sink.Semantic;
import dev.flinkpravega.sql.options.ConnectionOptions;
import dev.flinkpravega.sql.sink.SinkOptions;
import dev.flinkpravega.sql.source.ScanOptions;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Options are checked while a statement is planned, so EXPLAIN shows what a user would be told. */
@Isolated
class OptionsTest {
  private static final String READ = "EXPLAIN SELECT * FROM t";
  private static final String WRITE = "EXPLAIN INSERT INTO t (k, v) VALUES ('a', 1)";

  @RegisterExtension final SqlSession sql = new SqlSession();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "stream=my_stream | 'stream' & 'my_stream' & letters, digits",
        "scan.streams=a;my_stream | 'scan.streams' & 'my_stream' & letters, digits",
        "scope=my_scope | 'scope' & 'my_scope' & letters, digits",
        "scope | 'stream' & Write 'scope/t', or set 'scope'",
        "stream | Set 'stream', 'scan.streams' or 'scan.stream-pattern'",
        "scan.streams=; | names no stream to read",
        "scan.stream-pattern=a( | 'scan.stream-pattern' & Unclosed group",
        "scan.stream-pattern=a.* & scan.streams=a | are both set",
        "scan.stream-pattern=a.* & scope & stream | Set 'scope'",
        "controller-uri=http://localhost:9090 | 'controller-uri' & tcp, tls",
        "connection.timeout=0 s | 'connection.timeout' & at least 1 ms",
        "connection.timeout=soon | 'connection.timeout'",
        "security.auth-type=Basic | 'security.auth-token' need each other",
        "stream.segments=0 | 'stream.segments' & positive",
        "stream.retention.time=1 h & stream.retention.size=1 gb | 'stream.retention.size' & not by both",
        "scan.start-streamcuts=latest | 'scan.start-streamcuts' & StreamCut.asText() & 'scan.startup.mode'",
        "scan.startup.mode=newest | 'scan.startup.mode' & earliest, latest, stream-cut, bookmark, timestamp",
        "scan.startup.mode=bookmark | needs 'scan.startup.bookmark'",
        "scan.bounded.mode=timestamp | needs 'scan.bounded.timestamp-millis'",
        "scan.startup.mode=latest & scan.startup.bookmark=b | 'scan.startup.bookmark' is set & Keep one",
        "scan.startup.bookmark=b & scan.startup.timestamp-millis=1 | Keep one",
        "scan.startup.timestamp-millis=2026-01-01 | 'scan.startup.timestamp-millis' & since 1970",
        "scan.execution.type=batch & scan.bounded.mode=unbounded | a batch read has to end",
        "scan.assignment=reader_group & scan.bounded.mode=latest | Set 'scan.assignment'",
        "scan.on-decode-error=dead-letter | 'scan.dead-letter.stream'",
        "scan.on-truncation=ignore | 'scan.on-truncation' & fail, skip",
        "scan.commit.hold-retention=true | Set 'scan.commit.bookmark'",
        "scan.commit.bookmark=b | 'execution.checkpointing.interval'",
        "scan.reader-group.name=my_group | 'scan.reader-group.name' & letters, digits",
        "scan.parallelism=0 | 'scan.parallelism' & positive",
        "scan.stream=a | Unsupported options & scan.streams"
      })
  void badOptionForReadingIsNamedWithTheWayOut(String options, String expected) {
    sql.table("t", "k STRING, v INT", options.split(" & "));
    assertThat(failureOf(() -> sql.run(READ))).contains(expected.split(" & "));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "stream | Set 'stream' or 'sink.stream'",
        "stream=a;b | written to one stream & 'sink.stream'",
        "sink.stream=my_stream | 'sink.stream' & letters, digits",
        "sink.semantic=once | 'sink.semantic' & exactly-once, at-least-once",
        "sink.semantic=exactly-once & sink.delivery-guarantee=none | Keep one of them",
        "sink.routing-key.field.name=K | names 'K' & The table has: k, v, tags",
        "sink.routing-key.field.name=tags | 'tags' is of type ARRAY<STRING>",
        "sink.write-ahead.buffer-size=1 gb | 'sink.write-ahead.buffer-size' & at most",
        "sink.parallelism=-1 | 'sink.parallelism' & positive"
      })
  void badOptionForWritingIsNamedWithTheWayOut(String options, String expected) {
    sql.table("t", "k STRING, v INT, tags ARRAY<STRING>", options.split(" & "));
    assertThat(failureOf(() -> sql.run(WRITE))).contains(expected.split(" & "));
  }

  @ParameterizedTest
  @ValueSource(strings = {"a,b", "a; b;", " a ,, lab/b ", "lab/a;\n  b"})
  void listsSplitAtEitherMark(String list) {
    ConnectionOptions options = new ConnectionOptions(config("scope", "lab", "scan.streams", list));
    assertThat(options.streams(PravegaOptions.SCAN_STREAMS))
        .containsExactly(StreamName.of("lab", "a"), StreamName.of("lab", "b"));
  }

  @ParameterizedTest
  @CsvSource({
    "sink.semantic, EXACTLY-ONCE, EXACTLY_ONCE",
    "sink.semantic, exactly_once, EXACTLY_ONCE",
    "sink.semantic, ' Best Effort ', BEST_EFFORT",
    "sink.delivery-guarantee, exactly-once, EXACTLY_ONCE",
    "sink.delivery-guarantee, none, BEST_EFFORT",
    "sink.semantic, '',"
  })
  void semanticTakesAnySpelling(String key, String value, Semantic expected) {
    assertThat(new SinkOptions(config("stream", "lab/a", key, value)).semantic())
        .isEqualTo(Optional.ofNullable(expected));
  }

  @Test
  void controllerAndScopeFallBackOnSystemProperties() {
    System.setProperty("pravega.controller.uri", "127.0.0.1:1234");
    System.setProperty("pravega.scope", "ambient");
    try {
      ConnectionOptions unset = new ConnectionOptions(new Configuration());
      assertThat(unset.connection()).isEqualTo(ConnectionSettings.of("tcp://127.0.0.1:1234"));
      assertThat(unset.scope()).contains("ambient");
      ConnectionOptions set =
          new ConnectionOptions(config("controller-uri", "localhost:1", "scope", "own"));
      assertThat(set.connection().controllerUri()).hasToString("tcp://localhost:1");
      assertThat(set.scope()).contains("own");
    } finally {
      System.clearProperty("pravega.controller.uri");
      System.clearProperty("pravega.scope");
    }
  }

  @Test
  void batchModeAndBatchTypeEachBoundTheRead() {
    assertThat(
            new ScanOptions(
                    config("stream", "lab/a", "scan.execution.type", "streaming"), false, false)
                .isBounded())
        .isFalse();
    assertThat(
            new ScanOptions(
                    config("stream", "lab/a", "scan.execution.type", "streaming"), true, false)
                .isBounded())
        .isTrue();
    assertThat(
            new ScanOptions(config("stream", "lab/a", "scan.execution.type", "BATCH"), false, false)
                .isBounded())
        .isTrue();
    assertThat(
            new ScanOptions(
                    config("stream", "lab/a", "scan.bounded.mode", "latest-offset"), false, false)
                .isBounded())
        .isTrue();
    assertThat(
            new ScanOptions(
                    config("stream", "lab/a", "scan.end-streamcuts", "UNBOUNDED"), false, false)
                .isBounded())
        .isFalse();
  }

  @Test
  void cutsMustBeOfTheStreamsThatAreRead() {
    sql.pravega().createStream("other", 1);
    String cut = sql.pravega().tailCut("other");
    sql.table("t", "k STRING", "scan.start-streamcuts=" + cut);
    assertThat(failureOf(() -> sql.run(READ)))
        .contains("'scan.start-streamcuts' holds a cut of stream", "/other'", "Expected cuts of");

    sql.table("t", "k STRING", "stream=t;other", "scan.end-streamcuts=UNBOUNDED;" + cut);
    assertThat(failureOf(() -> sql.run(READ))).contains("'scan.end-streamcuts'", "UNION ALL");
  }

  @Test
  void keyedTablesRefuseWhatWouldBreakThem() {
    String columns = "k STRING PRIMARY KEY NOT ENFORCED, v INT";
    sql.table("t", columns, "sink.routing-key.field.name=v");
    assertThat(failureOf(() -> sql.run(WRITE)))
        .contains("'sink.routing-key.field.name' is 'v'", "PRIMARY KEY");
    sql.table("t", columns, "upsert.delete-field=v");
    assertThat(failureOf(() -> sql.run(READ))).contains("Column 'v'", "'upsert.delete-field'");
    sql.table("t", "k STRING PRIMARY KEY NOT ENFORCED", "format=raw");
    assertThat(failureOf(() -> sql.run(READ))).contains("format 'raw' has room for only one");
    sql.batch().table("t", "k STRING", "format=debezium-json");
    assertThat(failureOf(() -> sql.run(READ))).contains("Declare a PRIMARY KEY");
  }

  @Test
  void exactlyOnceOnEndlessInputNeedsCheckpoints() {
    sql.table("src", "k STRING");
    sql.table("t", "k STRING", "sink.semantic=exactly-once");
    String copy = "EXPLAIN INSERT INTO t SELECT * FROM src";
    assertThat(failureOf(() -> sql.run(copy))).contains("Set 'execution.checkpointing.interval'");

    assertThat(sql.rows("EXPLAIN INSERT INTO t VALUES ('a'), ('b')")).hasSize(1);
    assertThat(sql.rows(copy + " /*+ OPTIONS('scan.bounded.mode' = 'latest') */")).hasSize(1);
    assertThat(sql.checkpointing().rows(copy)).hasSize(1);
  }

  private static Configuration config(
      String key, String value, String otherKey, String otherValue) {
    return Configuration.fromMap(Map.of(key, value, otherKey, otherValue));
  }
}
