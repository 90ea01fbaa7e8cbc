package dev.flinkpravega.examples;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.sink.PravegaSink;
import dev.flinkpravega.source.PravegaSource;
import java.util.List;
import java.util.Locale;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * A DataStream job for {@code flink run}: copies a stream's lines in capitals, exactly once and in
 * the order of their first word. The arguments are the controller and two streams as scope/name.
 */
public final class ShoutingCopy {
  private ShoutingCopy() {}

  public static void main(String[] args) throws Exception {
    if (args.length != 3) {
      throw new IllegalArgumentException(
          "Give the controller and two streams, as in: tcp://localhost:9090 plant/notes plant/shouts");
    }
    ConnectionSettings pravega = ConnectionSettings.of(args[0]);
    StreamCreation ifMissing = StreamCreation.withSegments(2);
    PravegaSource<String> source =
        PravegaSource.<String>builder()
            .connection(pravega)
            .streams(List.of(StreamName.parse(args[1], null)))
            .autoCreate(ifMissing)
            .deserializer(new SimpleStringSchema())
            .build();
    PravegaSink<String> sink =
        PravegaSink.<String>builder().connection(pravega).stream(StreamName.parse(args[2], null))
            .autoCreate(ifMissing)
            .serializer(new SimpleStringSchema())
            .routingKey(line -> line.split(" ", 2)[0])
            .build();

    StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
    env.enableCheckpointing(1000);
    env.fromSource(source, WatermarkStrategy.noWatermarks(), "notes")
        .uid("notes")
        .map(line -> line.toUpperCase(Locale.ROOT))
        .sinkTo(sink)
        .uid("shouts");
    env.execute("Shouting copy");
  }
}
