package dev.flinkpravega.sql;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("extended")
class RateLimitTest {
  @RegisterExtension final SqlSession sql = new SqlSession();

  @Test
  void theLimitIsForAllSubtasksTogether() {
    sql.pravega().createStream("t", 2);
    sql.pravega().write("t", 300, Integer::toString, i -> "{\"n\":" + i + "}");
    sql.table("t", "n INT", "scan.rate-limit=200", "scan.bounded.mode=latest");

    List<Long> times = new ArrayList<>();
    sql.tables()
        .executeSql("SELECT n, PROCTIME() FROM t")
        .collect()
        .forEachRemaining(row -> times.add(((Instant) row.getField(1)).toEpochMilli()));

    assertThat(times).hasSize(300);
    assertThat(Collections.max(times) - Collections.min(times)).isGreaterThan(1200);
  }

  @ParameterizedTest
  @ValueSource(strings = {"reader-group", "segments"})
  void checkpointsGoOnBetweenTwoRows(String assignment) throws Exception {
    sql.pravega().createStream("t", 1);
    sql.pravega().createStream("copy", 1);
    sql.pravega().write("t", 1000, i -> "", i -> "{\"n\":" + i + "}");
    sql.checkpointing()
        .set("execution.checkpointing.interval", "20 ms")
        .table("t", "n INT", "scan.rate-limit=1", "scan.assignment=" + assignment);
    sql.table("copy", "n INT");

    RunningJob job = sql.start("INSERT INTO copy SELECT * FROM t");
    job.awaitThat(
        "checkpoints outnumber the rows",
        () -> {
          int rows = sql.pravega().readAll("copy").size();
          return rows >= 2 && job.completedCheckpoints() > 2L * rows + 2;
        });

    assertThat(sql.pravega().readAll("copy")).startsWith("{\"n\":0}", "{\"n\":1}");
  }
}
