package dev.flinkpravega.sql;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.source.PravegaSource;
import dev.flinkpravega.source.PravegaSourceBuilder;
import java.util.List;
import org.apache.flink.api.common.serialization.SimpleStringSchema;

/** The DataStream source as the docs show it. */
final class StringSources {
  private StringSources() {}

  static PravegaSourceBuilder<String> of(PlainClient pravega, String stream) {
    return PravegaSource.<String>builder()
        .connection(ConnectionSettings.of(pravega.controllerUri().toString()))
        .streams(List.of(StreamName.of(pravega.scope(), stream)))
        .deserializer(new SimpleStringSchema());
  }
}
