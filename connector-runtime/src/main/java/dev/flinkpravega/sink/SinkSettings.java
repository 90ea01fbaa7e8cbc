package dev.flinkpravega.sink;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.client.StreamName;
import java.io.Serializable;
import java.time.Duration;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.core.fs.Path;
import org.jspecify.annotations.Nullable;

/** What the program asked of a sink; nothing here depends on its job or the type of its rows. */
final class SinkSettings implements Serializable {
  private static final long serialVersionUID = 1L;

  final ConnectionSettings connection;
  final StreamName stream;
  final @Nullable StreamCreation creation;

  /** Null to leave it to the job. */
  final @Nullable Semantic semantic;

  final OnRewind onRewind;
  final MemorySize buffer;
  final @Nullable Path spillDirectory;
  final Duration lease;
  final boolean propagateWatermarks;

  SinkSettings(ConnectionSettings connection, StreamName stream, PravegaSinkBuilder<?> from) {
    this.connection = connection;
    this.stream = stream;
    creation = from.creation;
    semantic = from.semantic;
    onRewind = from.onRewind;
    buffer = from.bufferSize;
    spillDirectory = from.spillDirectory;
    lease = from.lease;
    propagateWatermarks = from.propagateWatermarks;
  }
}
