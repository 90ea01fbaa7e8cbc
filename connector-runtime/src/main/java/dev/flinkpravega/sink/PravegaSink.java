package dev.flinkpravega.sink;

import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.history.RewritePlan;
import dev.flinkpravega.client.history.RewriteStart;
import dev.flinkpravega.client.stream.StreamLineage;
import dev.flinkpravega.flink.SinkInput;
import dev.flinkpravega.sink.writeahead.commit.LogCommitter;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.PendingLogSerializer;
import dev.flinkpravega.sink.writeahead.log.WriterState;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.StatefulSinkWriter;
import org.apache.flink.api.connector.sink2.SupportsCommitter;
import org.apache.flink.api.connector.sink2.SupportsWriterState;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreCommitTopology;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreWriteTopology;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.lineage.LineageVertex;
import org.apache.flink.streaming.api.lineage.LineageVertexProvider;
import org.jspecify.annotations.Nullable;

/**
 * Writes rows to a Pravega stream, as one event each unless they are packed into Arrow events.
 *
 * <p>The sink has a writer and a committer under every {@link Semantic}. A savepoint can therefore
 * be restored with another semantic or stream, and its pending rows still reach the stream that
 * they were written for.
 *
 * <p>While Flink translates the job, the sink inspects the job's checkpoint settings, its runtime
 * mode, and how rows reach the sink. So build a separate sink for each {@code sinkTo} call.
 */
@PublicEvolving
public final class PravegaSink<T>
    implements Sink<T>,
        SupportsWriterState<T, WriterState>,
        SupportsCommitter<PendingLog>,
        SupportsPreWriteTopology<T>,
        SupportsPreCommitTopology<PendingLog, PendingLog>,
        LineageVertexProvider {
  static final String METRIC_GROUP = "pravega";
  private static final long serialVersionUID = 1L;

  private final SinkSettings settings;
  private final EventSerializer<T> serializer;

  // Set when Flink translates the job, which is before it serializes the sink.
  private @Nullable SinkPlan plan;

  // The job's default parallelism, which Flink hides while it translates a sink. Only SQL leaves
  // operators at the default.
  private int defaultParallelism = ExecutionConfig.PARALLELISM_DEFAULT;

  private @Nullable RewriteStart rewrite;
  private @Nullable Updates<T> updates;

  PravegaSink(SinkSettings settings, EventSerializer<T> serializer) {
    this.settings = settings;
    this.serializer = serializer;
  }

  public static <T> PravegaSinkBuilder<T> builder() {
    return new PravegaSinkBuilder<>();
  }

  /**
   * Plans the sink before Flink translates the job, for a caller that already knows the job's
   * configuration. Returns the semantic that the job will have.
   *
   * @throws IllegalArgumentException if the job's configuration cannot give that guarantee
   */
  @Internal
  public Semantic preview(DataStream<T> rows, ReadableConfig job) {
    defaultParallelism = rows.getExecutionEnvironment().getParallelism();
    plan = planFor(rows, job);
    return plan.semantic;
  }

  /**
   * Makes the rows of an exactly-once batch job replace existing rows: either all that the stream
   * has when the job is submitted, or those with the same keys. The job's own reads of the stream
   * must end at the returned position.
   */
  @Internal
  public RewriteStart rewrite(RewritePlan statement) {
    rewrite = new RewriteStart(settings.connection, settings.stream, settings.creation, statement);
    return rewrite;
  }

  /** Skips the first row of an update when the second row follows it directly. */
  @Internal
  public void mergeUpdates(Updates<T> pairs) {
    updates = pairs;
  }

  private SinkPlan plan() {
    if (plan == null) {
      throw new UnrecoverableException(
          "The sink for stream '"
              + settings.stream
              + "' has not seen its job's configuration, so it cannot tell when to commit."
              + " Give it to sinkTo() itself, not inside another sink.");
    }
    return plan;
  }

  private SinkPlan planFor(DataStream<T> rows, ReadableConfig job) {
    SinkInput<T> input = new SinkInput<>(rows, defaultParallelism);
    return new SinkPlan(settings, job, input.isBatch(job), input.isEndless());
  }

  @Internal
  @Override
  public DataStream<T> addPreWriteTopology(DataStream<T> rows) {
    ReadableConfig job = rows.getExecutionEnvironment().getConfiguration();
    plan = planFor(rows, job);
    SinkInput<T> input = new SinkInput<>(rows, defaultParallelism);
    input.requireTranslatable();
    for (DataStream<T> other : input.othersOf(this)) {
      if (planFor(other, job).semantic != plan.semantic) {
        throw new IllegalArgumentException(
            "One sink for stream '"
                + settings.stream
                + "' takes both an input that ends and one"
                + " that does not. Build a sink for each.");
      }
    }
    return serializer.hasKey() ? input.inKeyOrder(this, new KeyOf<>(serializer)) : rows;
  }

  /**
   * Sends a batch job's logs to one committer. Streaming jobs get no extra step, because that would
   * change their operators' ids.
   */
  @Internal
  @Override
  public DataStream<CommittableMessage<PendingLog>> addPreCommitTopology(
      DataStream<CommittableMessage<PendingLog>> logs) {
    return plan().wholeJob ? logs.global() : logs;
  }

  @Internal
  @Override
  public SimpleVersionedSerializer<PendingLog> getWriteResultSerializer() {
    return new PendingLogSerializer();
  }

  @Internal
  @Override
  public SinkWriter<T> createWriter(WriterInitContext context) {
    return restoreWriter(context, List.of());
  }

  @Internal
  @Override
  public StatefulSinkWriter<T, WriterState> restoreWriter(
      WriterInitContext context, Collection<WriterState> state) {
    boolean onlyLogs = rewrite != null && rewrite.plan().writesDifferences();
    PravegaWriter<T> writer =
        PravegaWriter.open(settings, plan(), onlyLogs, serializer, context, state);
    return updates == null
        ? writer
        : new UpdateWriter<>(writer, updates, context.getProcessingTimeService());
  }

  @Internal
  @Override
  public SimpleVersionedSerializer<WriterState> getWriterStateSerializer() {
    return new WriterState.Serializer();
  }

  @Internal
  @Override
  public Committer<PendingLog> createCommitter(CommitterInitContext context) {
    return new LogCommitter(
        plan().commit(serializer.choosesStreams(), rewrite),
        settings.connection,
        settings.creation,
        settings.lease,
        context.getJobInfo(),
        context.metricGroup().addGroup(METRIC_GROUP));
  }

  @Internal
  @Override
  public SimpleVersionedSerializer<PendingLog> getCommittableSerializer() {
    return new PendingLogSerializer();
  }

  @Override
  public LineageVertex getLineageVertex() {
    return () -> List.of(new StreamLineage(settings.connection, serializer.destination()));
  }

  private static final class KeyOf<T> implements KeySelector<T, String> {
    private static final long serialVersionUID = 1L;

    private final EventSerializer<T> serializer;

    KeyOf(EventSerializer<T> serializer) {
      this.serializer = serializer;
    }

    @Override
    public String getKey(T row) {
      return Objects.requireNonNull(serializer.keyOf(row));
    }
  }
}
