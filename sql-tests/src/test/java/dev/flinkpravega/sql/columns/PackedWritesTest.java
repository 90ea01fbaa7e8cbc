package dev.flinkpravega.sql.columns;

import static dev.flinkpravega.sql.columns.Packed.FORMAT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.sql.RunningJob;
import dev.flinkpravega.sql.SqlSession;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Rows that share events keep each key's order, and lie where Pravega's own writer puts them. */
@Tag("extended")
class PackedWritesTest {
  private static final int KEYS = 200;
  private static final int STEP = 6000;

  @RegisterExtension final SqlSession sql = new SqlSession();
  private final PlainClient pravega = sql.pravega();

  private void feed(String stream, int step) {
    pravega.write(
        stream,
        STEP,
        i -> "k" + i % KEYS,
        i -> "{\"k\":\"k" + i % KEYS + "\",\"n\":" + (step * STEP + i) + "}");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sink.semantic=at-least-once",
        "sink.semantic=exactly-once",
        "sink.stream-pattern=t"
      })
  void keysKeepTheirOrderWhileTheStreamScales(String how) throws Exception {
    pravega.createStream("src", 1);
    pravega.createStream("t", 2);
    boolean named = how.contains("pattern");
    sql.checkpointing().set("parallelism.default", 1);
    sql.table("src", "k STRING, n INT");
    sql.table(
        "sink",
        "k STRING, n INT" + (named ? ", `stream` STRING METADATA" : ""),
        FORMAT,
        named ? "stream" : "stream=t",
        "sink.routing-key.field.name=k",
        how);
    sql.table(
        "t",
        "k STRING, n INT, `segment` BIGINT METADATA VIRTUAL",
        FORMAT,
        "scan.assignment=segments");
    RunningJob copy =
        sql.start("INSERT INTO sink SELECT k, n" + (named ? ", 't'" : "") + " FROM src");
    RunningJob read = sql.start("SELECT k, n, `segment` FROM t");
    List<String> rows = new ArrayList<>();
    List<Integer> segments = List.of(2, 5, 3);
    for (int step = 0; step < segments.size(); step++) {
      if (step > 0) {
        // The writer still knows the old segments, and packs for those.
        pravega.scale("t", segments.get(step));
      }
      feed("src", step);
      rows.addAll(read.take(STEP));
    }
    copy.cancel();

    pravega.createStream("twin", 2);
    for (int step = 0; step < segments.size(); step++) {
      if (step > 0) {
        pravega.scale("twin", segments.get(step));
      }
      feed("twin", step);
    }
    sql.batch().table("twin", "k STRING, n INT, `segment` BIGINT METADATA VIRTUAL");
    assertThat(byKey(rows)).isEqualTo(byKey(sorted(sql.rows("SELECT k, n, `segment` FROM twin"))));
    assertThat(pravega.retainedBytes("t")).isLessThan(pravega.retainedBytes("twin") * 3 / 4);
  }

  private static List<String> sorted(List<String> rows) {
    return rows.stream()
        .sorted(Comparator.comparingInt(row -> Integer.parseInt(row.split(", ")[1])))
        .collect(Collectors.toList());
  }

  private static Map<String, List<String>> byKey(List<String> rows) {
    return rows.stream().collect(Collectors.groupingBy(row -> row.split(", ")[0]));
  }

  @Test
  void trickleIsWrittenAsJsonWouldBe() throws Exception {
    pravega.createStream("src", 1);
    pravega.createStream("t", 2);
    sql.table("src", "k STRING, n INT");
    sql.table("t", "k STRING, n INT", FORMAT);
    RunningJob copy = sql.start("INSERT INTO t SELECT * FROM src");
    for (int n = 1; n <= 3; n++) {
      int count = n;
      pravega.write("src", "{\"k\":\"a\",\"n\":" + n + "}");
      copy.awaitThat("the row is written", () -> pravega.readAll("t").size() == count);
    }

    assertThat(pravega.readAll("t")).containsExactlyInAnyOrderElementsOf(pravega.readAll("src"));
  }
}
