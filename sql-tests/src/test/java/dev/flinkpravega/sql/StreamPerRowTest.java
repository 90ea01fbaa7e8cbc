package dev.flinkpravega.sql;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.PlainClient;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("extended")
@ResourceLock(FailOnce.LOCK)
class StreamPerRowTest {
  private static final String INSERT =
      "INSERT INTO fan SELECT n, 'out-' || CAST(MOD(n, %d) AS STRING), 'k' FROM numbers";

  @RegisterExtension final SqlSession sql = new SqlSession();

  private void tables(int rows, String... options) {
    sql.pravega().createStream("numbers", 1);
    sql.pravega().write("numbers", rows, i -> "", i -> "{\"n\":" + i + "}");
    sql.table("numbers", "n INT", "scan.bounded.mode=latest");
    fan("n INT, `stream` STRING METADATA, k STRING", options);
  }

  private void fan(String columns, String... options) {
    sql.table(
        "fan",
        columns,
        Stream.concat(
                Stream.of(
                    "stream",
                    "sink.stream-pattern=out-\\d+",
                    "stream.auto-create=true",
                    "sink.routing-key.field.name=k"),
                Stream.of(options))
            .toArray(String[]::new));
  }

  private void assertSpread(int rows, int streams) {
    for (int stream = 0; stream < streams; stream++) {
      assertThat(sql.pravega().readAll("out-" + stream))
          .containsExactlyElementsOf(
              IntStream.iterate(stream, n -> n < rows, n -> n + streams)
                  .mapToObj(StreamPerRowTest::event)
                  .collect(Collectors.toList()));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"at-least-once", "best-effort"})
  void eachRowGoesToItsStreamInOrder(String semantic) throws Exception {
    tables(300, "sink.semantic=" + semantic);
    sql.run(String.format(INSERT, 3));

    assertSpread(300, 3);
    assertThat(sql.batch().rows("SELECT `stream` FROM fan WHERE n = 7"))
        .containsExactly("+I[out-1]");
  }

  @Tag("every-flink")
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void exactlyOnceHoldsThroughFailures(boolean batch) throws Exception {
    tables(600, "sink.write-ahead.buffer-size=2 kb", "scan.rate-limit=600");
    (batch ? sql.batch() : sql.checkpointing()).restarts(5);
    FailOnce.arm(sql, 200, 500);
    sql.run(String.format(INSERT, 4).replace("SELECT n", "SELECT fail_once(n)"));

    assertThat(FailOnce.remaining()).isZero();
    assertSpread(600, 4);
  }

  @Tag("every-flink")
  @ParameterizedTest
  @CsvSource({
    "exactly-once, false",
    "exactly-once, true",
    "at-least-once, false",
    "at-least-once, true"
  })
  void jobGoesOnWhenAScaledStreamIsDeletedAndMadeAgain(String semantic, boolean autoCreate)
      throws Exception {
    PlainClient pravega = sql.pravega();
    List.of("numbers", "out-0", "out-1").forEach(name -> pravega.createStream(name, 1));
    pravega.scale("out-1", 2);
    sql.checkpointing().table("numbers", "n INT");
    fan(
        "n INT, `stream` STRING METADATA, k STRING",
        "sink.semantic=" + semantic,
        "stream.auto-create=" + autoCreate);
    RunningJob job = sql.start(String.format(INSERT, 2));
    writeAndAwait(job, 0, "out-0", "out-1");

    // No row comes while the stream is away.
    pravega.delete("out-1");
    pravega.createStream("out-1", 2);
    pravega.scale("out-1", 3);
    writeAndAwait(job, 2, "out-0", "out-1");

    // Now one does, together with a row for the other stream.
    pravega.delete("out-1");
    writeAndAwait(job, 4, "out-0");
    if (!autoCreate) {
      pravega.createStream("out-1", 1);
    }
    job.awaitThat("the stream is there", () -> pravega.streams().contains("out-1"));
    writeAndAwait(job, 6, "out-0", "out-1");

    assertThat(pravega.readAll("out-0")).containsExactly(event(0), event(2), event(4), event(6));
    assertThat(pravega.readAll("out-1")).containsExactly(event(5), event(7));
  }

  /** Writes this number and the next, and waits until these streams have theirs. */
  private void writeAndAwait(RunningJob job, int even, String... streams) {
    sql.pravega().write("numbers", "{\"n\":" + even + "}", "{\"n\":" + (even + 1) + "}");
    for (String stream : streams) {
      String event = event(stream.equals("out-0") ? even : even + 1);
      job.awaitThat(stream + " has " + event, () -> sql.pravega().readAll(stream).contains(event));
    }
  }

  private static String event(int n) {
    return "{\"n\":" + n + ",\"k\":\"k\"}";
  }

  @Test
  void aBadNameIsAnErrorThatHoldsIt() {
    tables(0);
    Map.of(
            "CAST(NULL AS STRING)",
            "'stream' is NULL",
            "'out_1'",
            "'out_1', which is no name",
            "'numbers'",
            "'numbers', which 'sink.stream-pattern' does not allow",
            "'other/out-1'",
            "'other/out-1', which")
        .forEach(
            (name, error) ->
                assertThat(
                        failureOf(() -> sql.run("INSERT INTO fan VALUES (1, " + name + ", 'k')")))
                    .contains(error));
    assertThat(failureOf(() -> sql.batch().run("TRUNCATE TABLE fan")))
        .contains("changes one stream");
    fan("k STRING, `stream` STRING METADATA", "stream.auto-create=false");
    assertThat(failureOf(() -> sql.run("INSERT INTO fan VALUES ('k', 'out-9')")))
        .contains("/out-9' does not exist");
    fan("k STRING, `stream` STRING METADATA VIRTUAL");
    assertThat(failureOf(() -> sql.run("INSERT INTO fan VALUES ('k')"))).contains("not VIRTUAL");
    assertThat(sql.pravega().streams()).containsExactly("numbers");
  }

  @Test
  void anUpdateThatMovesARowDeletesItFromItsOldStream() throws Exception {
    tables(2);
    fan("k STRING PRIMARY KEY NOT ENFORCED, `stream` STRING METADATA");
    sql.run("INSERT INTO fan SELECT 'k', 'out-' || CAST(COUNT(*) AS STRING) FROM numbers");

    assertThat(sql.pravega().readAll("out-1"))
        .containsExactly("{\"k\":\"k\",\"__deleted\":false}", "{\"k\":\"k\",\"__deleted\":true}");
    assertThat(sql.pravega().readAll("out-2")).containsExactly("{\"k\":\"k\",\"__deleted\":false}");
  }

  @Test
  @Tag("slow")
  @Timeout(value = 20, unit = TimeUnit.MINUTES)
  void aThousandStreamsTakeNoMoreSocketsOrThreads() throws Exception {
    tables(20_000);
    sql.checkpointing();
    for (String semantic : List.of("at-least-once", "exactly-once")) {
      fan("n INT, `stream` STRING METADATA, k STRING", "sink.semantic=" + semantic);
      var system =
          (com.sun.management.UnixOperatingSystemMXBean)
              ManagementFactory.getOperatingSystemMXBean();
      sql.rows("SELECT 1");
      long files = system.getOpenFileDescriptorCount();
      int threads = Thread.activeCount();
      long start = System.nanoTime();
      long moreFiles = 0;
      int moreThreads = 0;
      var end =
          sql.tables()
              .executeSql(String.format(INSERT, 1000))
              .getJobClient()
              .orElseThrow()
              .getJobExecutionResult();
      for (; !end.isDone(); Thread.sleep(100)) {
        moreFiles = Math.max(moreFiles, system.getOpenFileDescriptorCount() - files);
        moreThreads = Math.max(moreThreads, Thread.activeCount() - threads);
      }
      end.get();
      System.out.printf(
          "%s: %d s, %d more files, %d more threads%n",
          semantic, (System.nanoTime() - start) / 1_000_000_000, moreFiles, moreThreads);
      assertThat(moreFiles).isLessThan(200);
      assertThat(moreThreads).isLessThan(200);
    }
    assertThat(IntStream.range(0, 1000))
        .allMatch(stream -> sql.pravega().readAll("out-" + stream).size() == 40);
  }
}
