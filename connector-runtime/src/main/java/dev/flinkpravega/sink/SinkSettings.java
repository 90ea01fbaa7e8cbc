package dev.flinkpravega.sink;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.client.StreamName;
import java.io.Serializable;
import java.time.Duration;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.core.fs.Path;
import org.jspecify.annotations.Nullable;

/** The settings from a sink's builder that depend on neither the job nor the row type. */
final class SinkSettings implements Serializable {
  private static final long serialVersionUID = 1L;

  final ConnectionSettings connection;
  final StreamName stream;
  final @Nullable StreamCreation creation;

  /** Null if {@link SinkPlan} chooses the semantic from the job's configuration. */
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
