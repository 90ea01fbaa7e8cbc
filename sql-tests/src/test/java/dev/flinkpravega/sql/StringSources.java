package dev.flinkpravega.sql;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.source.PravegaSource;
import dev.flinkpravega.source.PravegaSourceBuilder;
import java.util.List;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.api.TableDescriptor;

/** The DataStream source as the docs show it. */
final class StringSources {
  private StringSources() {}

  static PravegaSourceBuilder<String> of(PlainClient pravega, String stream) {
    return PravegaSource.<String>builder()
        .connection(ConnectionSettings.of(pravega.controllerUri().toString()))
        .streams(List.of(StreamName.of(pravega.scope(), stream)))
        .deserializer(new SimpleStringSchema());
  }

  static DataStream<String> read(SqlSession sql, PravegaSourceBuilder<String> source) {
    return sql.execution().fromSource(source.build(), WatermarkStrategy.noWatermarks(), "in");
  }

  /** Starts the stream's job, with the session's settings. */
  static RunningJob start(SqlSession sql, DataStream<String> rows) {
    return sql.watch(
        sql.tables()
            .fromDataStream(rows)
            .executeInsert(TableDescriptor.forConnector("blackhole").build()));
  }
}
