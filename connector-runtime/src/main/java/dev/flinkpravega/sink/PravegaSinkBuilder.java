package dev.flinkpravega.sink;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.sink.writeahead.CommitLedger;
import java.time.Duration;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.core.fs.Path;
import org.jspecify.annotations.Nullable;

/** Builds a {@link PravegaSink}. A connection, a stream and a serializer are required. */
@PublicEvolving
public final class PravegaSinkBuilder<T> {
  // Flink serializes all pending logs of a subtask into one array.
  private static final MemorySize MAX_BUFFER = MemorySize.ofMebiBytes(512);

  private @Nullable ConnectionSettings connection;
  private @Nullable StreamName stream;
  private @Nullable SerializationSchema<T> serializer;
  private @Nullable ColumnFormat columns;
  private @Nullable RoutingKey<T> routingKey;
  private @Nullable StreamChoice<T> choice;
  @Nullable StreamCreation creation;
  @Nullable Semantic semantic;
  OnRewind onRewind = OnRewind.FAIL;
  MemorySize bufferSize = MemorySize.ofMebiBytes(16);
  @Nullable Path spillDirectory;
  Duration lease = Duration.ofSeconds(30);
  boolean propagateWatermarks;

  PravegaSinkBuilder() {}

  public PravegaSinkBuilder<T> connection(ConnectionSettings settings) {
    connection = settings;
    return this;
  }

  public PravegaSinkBuilder<T> stream(StreamName name) {
    stream = name;
    choice = null;
    return this;
  }

  /** Instead of {@link #stream}: each row names a stream of this scope that the pattern matches. */
  @Internal
  public PravegaSinkBuilder<T> streamPerRow(String scope, Pattern allowed, StreamOfRow<T> naming) {
    stream = StreamName.of(scope, CommitLedger.STREAM_PER_ROW);
    choice = new StreamChoice<>(scope, allowed, naming);
    return this;
  }

  /** Creates the scope and the stream when the job starts, if they are missing. */
  public PravegaSinkBuilder<T> autoCreate(StreamCreation how) {
    creation = how;
    return this;
  }

  /** Sets the serializer that turns each row into an event. */
  public PravegaSinkBuilder<T> serializer(SerializationSchema<T> schema) {
    serializer = schema;
    return this;
  }

  /** Packs the serializer's rows into Arrow events. */
  @Internal
  public PravegaSinkBuilder<T> columns(ColumnFormat format) {
    columns = format;
    return this;
  }

  /** Sets the routing key. Without one, rows are spread over the segments and keep no order. */
  public PravegaSinkBuilder<T> routingKey(RoutingKey<T> key) {
    routingKey = key;
    return this;
  }

  /**
   * Sets the delivery guarantee. The default is {@link Semantic#EXACTLY_ONCE}. For unbounded input
   * in a job without checkpoints, which would never commit, it is {@link Semantic#AT_LEAST_ONCE}.
   */
  public PravegaSinkBuilder<T> semantic(Semantic guarantee) {
    semantic = guarantee;
    return this;
  }

  /** Sets the {@link #semantic} with the enum that Flink's other sinks use. */
  public PravegaSinkBuilder<T> deliveryGuarantee(DeliveryGuarantee guarantee) {
    return semantic(
        guarantee == DeliveryGuarantee.NONE
            ? Semantic.BEST_EFFORT
            : Semantic.valueOf(guarantee.name()));
  }

  /** Sets what a restore from before the last commit does; {@link OnRewind#FAIL} by default. */
  public PravegaSinkBuilder<T> onRewind(OnRewind action) {
    onRewind = action;
    return this;
  }

  /** Sets how much of a write-ahead log each subtask holds in memory; 16 MiB by default. */
  public PravegaSinkBuilder<T> writeAheadBufferSize(MemorySize size) {
    if (size.compareTo(MAX_BUFFER) > 0) {
      throw new IllegalArgumentException(
          "'sink.write-ahead.buffer-size' is "
              + size.toHumanReadableString()
              + " and may be at most 512 MiB. A larger log spills to 'sink.write-ahead.spill-dir'.");
    }
    bufferSize = size;
    return this;
  }

  /**
   * Sets where a write-ahead log spills when it outgrows the buffer: a durable path that every task
   * manager can reach. The default is a folder in the job's checkpoint directory or, if the job has
   * none, a hidden stream in Pravega.
   */
  public PravegaSinkBuilder<T> spillDirectory(String path) {
    spillDirectory = directory(path);
    return this;
  }

  /** Sets how long Pravega keeps a transaction whose lease is not renewed; 30 s by default. */
  public PravegaSinkBuilder<T> transactionLease(Duration duration) {
    if (duration.toMillis() <= 0) {
      throw new IllegalArgumentException("'sink.txn-lease-renewal.interval' must be positive.");
    }
    lease = duration;
    return this;
  }

  /** Sets whether the sink reports Flink's watermark to Pravega as its writer time. */
  public PravegaSinkBuilder<T> propagateWatermarks(boolean propagate) {
    propagateWatermarks = propagate;
    return this;
  }

  public PravegaSink<T> build() {
    if (connection == null || stream == null || serializer == null) {
      throw new IllegalArgumentException("A sink needs connection(), stream() and serializer().");
    }
    if (choice != null && propagateWatermarks) {
      throw new IllegalArgumentException(
          "'sink.enable.watermark-propagation' reports a time to one stream, but"
              + " 'sink.stream-pattern' writes to many. Keep one of them.");
    }
    return new PravegaSink<>(
        new SinkSettings(connection, stream, this),
        new EventSerializer<>(stream, choice, serializer, columns, routingKey));
  }

  /** Refuses a relative path, which each task manager would resolve differently. */
  private static Path directory(String text) {
    String refusal =
        "'sink.write-ahead.spill-dir' is '"
            + text
            + "'. Expected an absolute path or a URI, such as s3://bucket/folder.";
    Path path;
    try {
      path = new Path(text);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(refusal, e);
    }
    if (!path.isAbsolute() && path.toUri().getAuthority() == null) {
      throw new IllegalArgumentException(refusal);
    }
    return path;
  }
}
