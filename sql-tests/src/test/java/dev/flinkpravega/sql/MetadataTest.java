package dev.flinkpravega.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.PlainClient;
import io.pravega.client.stream.EventPointer;
import io.pravega.client.stream.impl.EventPointerImpl;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.flink.types.Row;
import org.apache.flink.util.CollectionUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MetadataTest {
  private static final String CHANGES =
      "id INT, origin STRING METADATA FROM 'value.source.table' VIRTUAL, v STRING,"
          + " event_pointer BYTES METADATA VIRTUAL,"
          + " old_origin STRING METADATA FROM 'from_format.source.table' VIRTUAL,"
          + " db STRING METADATA FROM 'value.source.database' VIRTUAL";
  private static final String UPDATE =
      "{\"op\":\"u\",\"before\":{\"id\":1,\"v\":\"a\"},\"after\":{\"id\":1,\"v\":\"b\"},"
          + "\"source\":{\"db\":\"shop\",\"table\":\"items\"}}";

  @RegisterExtension final SqlSession sql = new SqlSession();
  private final PlainClient pravega = sql.pravega();

  @Test
  void columnsSayWhereEachEventLies() {
    pravega.createStream("t", 1);
    pravega.write("t", "first", "second");
    pravega.scale("t", 1);
    pravega.write("t", "third");
    sql.batch()
        .table(
            "t",
            "`offset` BIGINT METADATA VIRTUAL, v STRING, event_pointer BYTES METADATA VIRTUAL,"
                + " `scope` STRING METADATA VIRTUAL, `stream` STRING METADATA VIRTUAL, segment BIGINT METADATA VIRTUAL",
            "format=raw");

    String where = pravega.scope() + ", t]";
    assertThat(sql.rows("SELECT segment, `offset`, `scope`, `stream` FROM t"))
        .containsExactly(
            "+I[0, 0, " + where,
            "+I[0, 13, " + where,
            "+I[" + pravega.segments("t").get(0) + ", 0, " + where);

    Row second =
        CollectionUtil.iteratorToList(
                sql.tables().executeSql("SELECT event_pointer FROM t WHERE v = 'second'").collect())
            .get(0);
    assertThat(EventPointer.fromBytes(ByteBuffer.wrap(second.getFieldAs(0))))
        .isEqualTo(
            EventPointerImpl.fromString(
                pravega.scope() + "/t/0.#epoch.0:13-" + ("second".getBytes(UTF_8).length + 8)));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "scan.bounded.mode=latest",
        "scan.assignment=reader-group",
        "scan.assignment=segments"
      })
  void bothHalvesOfAnUpdateCarryMetadata(String option) {
    pravega.createStream("t", 1);
    pravega.write("t", UPDATE);
    sql.checkpointing().table("t", CHANGES, "format=debezium-json", option);

    assertThat(
            sql.start(
                    "SELECT v, origin, old_origin, event_pointer IS NOT NULL AND CHAR_LENGTH(CAST(event_pointer AS STRING)) > 0 FROM t")
                .take(2))
        .containsExactly("-U[a, items, items, true]", "+U[b, items, items, true]");
  }

  @Test
  void twoScansOfOneTableEachGetTheirOwnMetadata() {
    pravega.createStream("t", 1);
    pravega.write("t", UPDATE);
    sql.table("t", CHANGES, "format=debezium-json", "scan.bounded.mode=latest");
    String query =
        "SELECT v, origin FROM t UNION ALL SELECT v, db FROM t UNION ALL SELECT v, v FROM t";
    List<String> expected =
        List.of(
            "-U[a, items]", "+U[b, items]", "-U[a, shop]", "+U[b, shop]", "-U[a, a]", "+U[b, b]");

    assertThat(sql.rows(query)).containsExactlyInAnyOrderElementsOf(expected);
    sql.set("table.optimizer.reuse-source-enabled", false);
    assertThat(sql.rows(query)).containsExactlyInAnyOrderElementsOf(expected);
  }
}
