package dev.flinkpravega.sql.sink;

import static dev.flinkpravega.sql.PravegaOptions.SINK_BUFFER_SIZE;
import static dev.flinkpravega.sql.PravegaOptions.SINK_DELIVERY_GUARANTEE;
import static dev.flinkpravega.sql.PravegaOptions.SINK_ON_REWIND;
import static dev.flinkpravega.sql.PravegaOptions.SINK_PARALLELISM;
import static dev.flinkpravega.sql.PravegaOptions.SINK_ROUTING_KEY;
import static dev.flinkpravega.sql.PravegaOptions.SINK_SEMANTIC;
import static dev.flinkpravega.sql.PravegaOptions.SINK_SPILL_DIR;
import static dev.flinkpravega.sql.PravegaOptions.SINK_STREAM;
import static dev.flinkpravega.sql.PravegaOptions.SINK_STREAM_PATTERN;
import static dev.flinkpravega.sql.PravegaOptions.SINK_TRANSACTION_LEASE;
import static dev.flinkpravega.sql.PravegaOptions.SINK_UID;
import static dev.flinkpravega.sql.PravegaOptions.SINK_WATERMARK_PROPAGATION;
import static dev.flinkpravega.sql.PravegaOptions.STREAM;
import static dev.flinkpravega.sql.options.OptionReader.refusal;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.NewRows;
import dev.flinkpravega.client.history.Rewrite;
import dev.flinkpravega.client.history.RewriteCommit;
import dev.flinkpravega.client.history.RewritePlan;
import dev.flinkpravega.client.history.RewriteStart;
import dev.flinkpravega.sink.OnRewind;
import dev.flinkpravega.sink.PravegaSink;
import dev.flinkpravega.sink.PravegaSinkBuilder;
import dev.flinkpravega.sink.Semantic;
import dev.flinkpravega.sink.StreamOfRow;
import dev.flinkpravega.sql.options.ConnectionOptions;
import dev.flinkpravega.sql.options.OptionReader;
import dev.flinkpravega.sql.options.UnusedOptions;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.ReadableConfig;

/** A table's options for writing, parsed and checked. */
@Internal
public final class SinkOptions {
  private static final List<String> GUARANTEES =
      List.of("exactly-once", "at-least-once", "best-effort", "none");

  private final UnusedOptions idle;
  private final ConnectionSettings connection;
  private final Optional<StreamCreation> creation;
  private final Optional<StreamName> stream;
  private final Optional<Pattern> pattern;
  private final Optional<String> scope;
  private final Optional<Semantic> semantic;
  private final OnRewind onRewind;
  private final Optional<String> routingColumns;
  private final MemorySize bufferSize;
  private final Optional<String> spillDirectory;
  private final Duration lease;
  private final boolean propagateWatermarks;
  private final Optional<Integer> parallelism;
  private final Optional<String> uid;

  public SinkOptions(ReadableConfig config) {
    OptionReader options = new OptionReader(config);
    ConnectionOptions where = new ConnectionOptions(config);
    idle = new UnusedOptions(config);
    connection = where.connection();
    creation = where.autoCreation();
    pattern = options.parse(SINK_STREAM_PATTERN, text -> Pattern.compile(text.strip()));
    scope = where.scope();
    stream =
        pattern.isPresent()
            ? Optional.empty()
            : where.stream(options.has(SINK_STREAM) ? SINK_STREAM : STREAM);
    if (pattern.isEmpty() && stream.isEmpty()) {
      throw refusal("The table names no stream to write. Set 'stream' or 'sink.stream'.");
    }
    if (pattern.isPresent() && options.has(SINK_STREAM)) {
      throw refusal("'sink.stream' and 'sink.stream-pattern' are both set. Keep one of them.");
    }
    if (pattern.isPresent() && scope.isEmpty()) {
      throw refusal("'sink.stream-pattern' matches within one scope. Set 'scope'.");
    }
    semantic = readSemantic(options);
    onRewind = options.constant(SINK_ON_REWIND, OnRewind.class);
    routingColumns = options.text(SINK_ROUTING_KEY);
    PravegaSinkBuilder<?> trial = PravegaSink.builder();
    bufferSize = options.acceptedBy(SINK_BUFFER_SIZE, trial::writeAheadBufferSize).orElseThrow();
    spillDirectory =
        options
            .acceptedBy(SINK_SPILL_DIR, path -> trial.spillDirectory(path.strip()))
            .map(String::strip);
    lease = options.acceptedBy(SINK_TRANSACTION_LEASE, trial::transactionLease).orElseThrow();
    propagateWatermarks = options.get(SINK_WATERMARK_PROPAGATION);
    parallelism = options.positive(SINK_PARALLELISM);
    uid = options.text(SINK_UID);
  }

  /** Returns a builder configured from the options. The caller adds what depends on the schema. */
  <T> PravegaSinkBuilder<T> newBuilder(StreamOfRow<T> naming) {
    PravegaSinkBuilder<T> builder =
        PravegaSink.<T>builder()
            .connection(connection)
            .onRewind(onRewind)
            .writeAheadBufferSize(bufferSize)
            .transactionLease(lease)
            .propagateWatermarks(propagateWatermarks);
    stream.ifPresentOrElse(
        builder::stream,
        () -> builder.streamPerRow(scope.orElseThrow(), pattern.orElseThrow(), naming));
    semantic.ifPresent(builder::semantic);
    creation.ifPresent(builder::autoCreate);
    spillDirectory.ifPresent(builder::spillDirectory);
    return builder;
  }

  /** The delivery guarantee that the options set; empty if it depends on the job. */
  public Optional<Semantic> semantic() {
    return semantic;
  }

  /**
   * The text of {@code sink.routing-key.field.name}. Splitting it into columns needs the schema.
   */
  Optional<String> routingColumns() {
    return routingColumns;
  }

  OnRewind onRewind() {
    return onRewind;
  }

  Optional<String> uid() {
    return uid;
  }

  /** The stream to write; empty if each row names its own stream. */
  Optional<StreamName> stream() {
    return stream;
  }

  /** Runs a statement that needs no Flink job. The new rows are looked up after it has begun. */
  void run(RewritePlan statement, Function<PravegaConnection, NewRows> rows) {
    Rewrite rewrite =
        new RewriteStart(connection, stream.orElseThrow(), creation.orElse(null), statement).get();
    try (PravegaConnection open = PravegaConnection.open(connection)) {
      RewriteCommit.run(open, rewrite, null, rows.apply(open), lease);
    }
  }

  UnusedOptions idle() {
    return idle;
  }

  Optional<Integer> parallelism() {
    return parallelism;
  }

  private static Optional<Semantic> readSemantic(OptionReader options) {
    Optional<Semantic> semantic = options.word(SINK_SEMANTIC, GUARANTEES).map(SinkOptions::named);
    Optional<Semantic> alias =
        options.word(SINK_DELIVERY_GUARANTEE, GUARANTEES).map(SinkOptions::named);
    if (semantic.isPresent() && alias.isPresent() && !semantic.equals(alias)) {
      throw refusal(
          "'sink.semantic' and 'sink.delivery-guarantee' are one option, but their values differ. Keep one of them.");
    }
    return semantic.or(() -> alias);
  }

  private static Semantic named(String word) {
    return word.equals("none")
        ? Semantic.BEST_EFFORT
        : Semantic.valueOf(word.toUpperCase(Locale.ROOT).replace('-', '_'));
  }
}
