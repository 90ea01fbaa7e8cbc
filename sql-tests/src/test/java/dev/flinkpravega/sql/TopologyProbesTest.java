package dev.flinkpravega.sql;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.flink.FlinkRelease;
import dev.flinkpravega.flink.SinkInput;
import dev.flinkpravega.flink.Topology;
import dev.flinkpravega.flink.UnionOrder;
import dev.flinkpravega.sink.PravegaSink;
import dev.flinkpravega.source.Position;
import dev.flinkpravega.source.PravegaSource;
import dev.flinkpravega.source.PravegaSourceBuilder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.runtime.jobgraph.JobType;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.graph.StreamNode;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each question about a job that is being built gets both its answers on this Flink. */
@Tag("every-flink")
class TopologyProbesTest {
  @RegisterExtension final SqlSession sql = new SqlSession();

  private final StreamExecutionEnvironment env = sql.execution();

  @ParameterizedTest
  @CsvSource({
    "BATCH, false, true",
    "STREAMING, false, false",
    "AUTOMATIC, false, true",
    "AUTOMATIC, true, false"
  })
  void sinkSeesTheRuntimeModeThatFlinkChooses(
      RuntimeExecutionMode mode, boolean endlessElsewhere, boolean batch) {
    env.setRuntimeMode(mode);
    DataStream<String> rows = bounded();
    rows.sinkTo(new DiscardingSink<>());
    if (endlessElsewhere) {
      endless().sinkTo(new DiscardingSink<>());
    }

    assertThat(input(rows).isBatch(env.getConfiguration())).isEqualTo(batch);
    assertThat(env.getStreamGraph().getJobGraph().getJobType() == JobType.BATCH).isEqualTo(batch);
  }

  @Test
  void sinkSeesWhetherItsInputEnds() {
    DataStream<?> values = sql.tables().toDataStream(sql.tables().sqlQuery("VALUES (1), (2)"));
    DataStream<String> endless = bounded().union(endless()).map(row -> row);

    for (DataStream<?> ending : List.of(bounded(), values)) {
      assertThat(input(ending).isEndless()).isFalse();
      assertThat(Topology.isSurelyEndless(ending)).isFalse();
    }
    assertThat(input(endless).isEndless()).isTrue();
    assertThat(Topology.isSurelyEndless(endless)).isTrue();
    assertThat(Topology.sourcesOf(endless, PravegaSource.class)).hasSize(2);
    assertThat(Topology.sourcesOf(values, PravegaSource.class)).isEmpty();
  }

  @Test
  void rowsArePartitionedByKeyJustWhereFlinkWouldDealThemOut() {
    env.enableCheckpointing(100);
    endless().sinkTo(sink()).name("chained");
    endless().sinkTo(sink()).name("apart").disableChaining();
    endless().sinkTo(sink()).name("wider").setParallelism(3);
    endless().sinkTo(new DiscardingSink<>()).name("another's").setParallelism(3);
    endless().union(endless()).sinkTo(sink()).name("even union");
    endless().union(endless().setParallelism(3)).sinkTo(sink()).name("uneven union");
    endless().rescale().sinkTo(sink()).name("partitioned").setParallelism(4);

    Map<String, String> inputs = new HashMap<>();
    for (StreamNode node : env.getStreamGraph().getStreamNodes()) {
      node.getInEdges()
          .forEach(edge -> inputs.put(node.getOperatorName(), edge.getPartitioner().toString()));
    }
    assertThat(inputs)
        .containsEntry("chained: Writer", "FORWARD")
        .containsEntry("apart: Writer", "FORWARD")
        .containsEntry("wider: Writer", "HASH")
        .containsEntry("another's: Writer", "REBALANCE")
        .containsEntry("even union: Writer", "FORWARD")
        .containsEntry("uneven union: Writer", "HASH")
        .containsEntry("partitioned: Writer", "RESCALE");
  }

  @Test
  void sinkThatIsNotInTheJobPartitionsByKeyOrIsRefused() {
    DataStream<String> rows = endless();

    assertThat(sink().addPreWriteTopology(rows).getTransformation().getInputs())
        .containsExactly(rows.getTransformation());
    assertThat(failureOf(() -> sink().createWriter((WriterInitContext) null)))
        .contains("has not seen its job", "Give it to sinkTo() itself");
  }

  @Test
  void operatorsAfterAUnionRunAsOneSubtaskOnlyIfItsInputsDiffer() {
    DataStream<String> even = endless().union(endless()).map(row -> row);
    DataStream<String> uneven = endless().union(endless().setParallelism(3)).map(row -> row);

    UnionOrder.keep(even);
    UnionOrder.keep(uneven);

    assertThat(List.of(even.getParallelism(), uneven.getParallelism())).containsExactly(2, 1);
  }

  @Test
  @Tag("extended")
  void scanOnBothSidesOfAJoinIsRefusedOnlyWhereFlinkCannotWriteIt() throws Exception {
    List.of("src", "out").forEach(name -> sql.pravega().createStream(name, 1));
    Numbered.write(sql.pravega(), "src", 0, 3);
    sql.batch().table("src", Numbered.COLUMNS);
    sql.table("out", Numbered.COLUMNS);
    String insert = "INSERT INTO `out` SELECT * FROM src WHERE n IN (SELECT MIN(n) FROM src)";

    if (FlinkRelease.running().mayBeOneOf("1.20.1", "2.0.0")) {
      String option = "table.optimizer.reuse-sub-plan-enabled";
      assertThat(failureOf(() -> sql.run(insert))).contains(option);
      sql.set(option, "false");
    }
    sql.run(insert);

    Numbered.assertCopied(sql.pravega(), "out", 1);
  }

  private static <T> SinkInput<T> input(DataStream<T> rows) {
    return new SinkInput<>(rows, 2);
  }

  private SingleOutputStreamOperator<String> endless() {
    return read(StringSources.of(sql.pravega(), "src"));
  }

  private SingleOutputStreamOperator<String> bounded() {
    return read(StringSources.of(sql.pravega(), "src").endAt(Position.latest()));
  }

  private SingleOutputStreamOperator<String> read(PravegaSourceBuilder<String> source) {
    sql.pravega().createStream("src", 1);
    return env.fromSource(source.build(), WatermarkStrategy.noWatermarks(), "src");
  }

  private PravegaSink<String> sink() {
    return PravegaSink.<String>builder()
        .connection(ConnectionSettings.of(sql.pravega().controllerUri().toString()))
        .stream(StreamName.of(sql.pravega().scope(), "out"))
        .serializer(new SimpleStringSchema())
        .routingKey(row -> row)
        .build();
  }
}
