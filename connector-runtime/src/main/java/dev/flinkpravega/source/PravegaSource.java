package dev.flinkpravega.source;

import dev.flinkpravega.client.ConnectorVersion;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.history.RewriteStart;
import dev.flinkpravega.client.stream.StreamLineage;
import dev.flinkpravega.flink.ClassPreloader;
import dev.flinkpravega.flink.HostTask;
import dev.flinkpravega.flink.JobTraits;
import dev.flinkpravega.source.group.GroupEnumerator;
import dev.flinkpravega.source.group.GroupReader;
import dev.flinkpravega.source.plan.EnumeratorCore;
import dev.flinkpravega.source.plan.FirstStart;
import dev.flinkpravega.source.plan.ScanSize;
import dev.flinkpravega.source.read.ReaderCore;
import dev.flinkpravega.source.segment.SegmentEnumerator;
import dev.flinkpravega.source.segment.SegmentReader;
import dev.flinkpravega.source.split.PravegaSplit;
import dev.flinkpravega.source.split.SourceState;
import dev.flinkpravega.source.split.SourceStateSerializer;
import dev.flinkpravega.source.split.SplitSerializer;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.DynamicParallelismInference;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.java.typeutils.ResultTypeQueryable;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.lineage.LineageDataset;
import org.apache.flink.streaming.api.lineage.LineageVertex;
import org.apache.flink.streaming.api.lineage.LineageVertexProvider;
import org.apache.flink.streaming.api.lineage.SourceLineageVertex;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads Pravega streams exactly once, and keeps the order of each routing key's events.
 *
 * <pre>{@code
 * PravegaSource<String> source = PravegaSource.<String>builder()
 *     .connection(ConnectionSettings.of("tcp://localhost:9090"))
 *     .streams(List.of(StreamName.of("plant", "readings")))
 *     .deserializer(new SimpleStringSchema())
 *     .build();
 * env.fromSource(source, WatermarkStrategy.noWatermarks(), "readings");
 * }</pre>
 */
@PublicEvolving
public final class PravegaSource<T>
    implements Source<T, PravegaSplit, SourceState>,
        ResultTypeQueryable<T>,
        LineageVertexProvider,
        DynamicParallelismInference {
  private static final long serialVersionUID = 1L;
  private static final Logger LOG = LoggerFactory.getLogger(PravegaSource.class);

  private final ScanSettings settings;
  private final Assignment assignment;
  private final EventDecoder<T> decoder;
  private final boolean copiesRecords;
  private final EventTime<T> eventTime;
  private transient @Nullable Runnable submissionCheck;
  private transient @Nullable FirstStart firstStart;

  PravegaSource(
      ScanSettings settings,
      Assignment assignment,
      EventDecoder<T> decoder,
      boolean copiesRecords,
      EventTime<T> eventTime) {
    this.settings = settings;
    this.assignment = assignment;
    this.decoder = decoder;
    this.copiesRecords = copiesRecords;
    this.eventTime = eventTime;
  }

  public static <T> PravegaSourceBuilder<T> builder() {
    return new PravegaSourceBuilder<>();
  }

  /**
   * Returns the strategy to pass to {@code fromSource}. The source itself runs the strategy that
   * was set on the builder.
   */
  public WatermarkStrategy<T> watermarkStrategy() {
    return eventTime.remainder();
  }

  /** Returns the settings, for code that reads the same streams without a source. */
  @Internal
  public ScanSettings settings() {
    return settings;
  }

  /** The assignment in force; never {@link Assignment#AUTO}. */
  public Assignment assignment() {
    return assignment;
  }

  /**
   * Ties a bounded read to a statement that changes the rows of one of its streams. The read of
   * that stream then ends where the statement starts.
   */
  @Internal
  public void feed(RewriteStart statement, EventCheck check) {
    settings.feed(statement, check);
  }

  /** Sets a check that runs in this process when the job is submitted, and may refuse the job. */
  @Internal
  public void checkOnSubmission(Runnable check) {
    submissionCheck = check;
  }

  @Override
  public Boundedness getBoundedness() {
    return settings.end() == null ? Boundedness.CONTINUOUS_UNBOUNDED : Boundedness.BOUNDED;
  }

  @Override
  public TypeInformation<T> getProducedType() {
    return decoder.getProducedType();
  }

  @Internal
  @Override
  public SourceReader<T, PravegaSplit> createReader(SourceReaderContext context) throws Exception {
    HostTask task = HostTask.of(context);
    try {
      return createReader(context, task);
    } catch (UnrecoverableException refusal) {
      if (!task.isNested() || task.isBatch()) {
        throw refusal;
      }
      return new RefusingReader<>(context, refusal);
    }
  }

  private SourceReader<T, PravegaSplit> createReader(SourceReaderContext context, HostTask task)
      throws Exception {
    boolean inGroup = assignment == Assignment.READER_GROUP;
    JobTraits job = task.isNested() ? describedJob(task.job(), inGroup) : task.job();
    if (settings.commitBookmark() != null && !task.job().takesCheckpoints()) {
      throw new UnrecoverableException(
          "commitBookmark() moves the bookmark at completed checkpoints, and this job takes none."
              + " Call enableCheckpointing() in streaming mode, or leave commitBookmark() out.");
    }
    if (settings.commitBookmark() != null
        && job.hasUnalignedCheckpoints()
        && !task.holdsTheSinks()) {
      throw new UnrecoverableException(
          "An unaligned checkpoint overtakes rows on their way to a sink in another task, so bookmark '"
              + settings.commitBookmark()
              + "' would pass rows that are not written yet. Set 'execution.checkpointing.unaligned.enabled' = 'false' for this job.");
    }
    // Batch jobs may use speculative execution, which rejects source events from readers.
    if (!task.isNested() && !task.isBatch()) {
      context.sendSourceEventToCoordinator(job);
    }
    ExecutionConfig config = task.executionConfig();
    ReaderCore<T> core =
        new ReaderCore<>(
            context,
            settings,
            copiesRecords ? new CopyingDecoder<>(decoder, config.getSerializerConfig()) : decoder,
            task.isNested() ? eventTime : eventTime.in(task),
            job,
            task);
    return inGroup ? new GroupReader<>(context, core, job, task) : new SegmentReader<>(core);
  }

  /**
   * Returns the job as described to the builder, which is all that the enumerator of a nested
   * source knows. Throws if the job does not take the checkpoints that were described.
   */
  private JobTraits describedJob(JobTraits actual, boolean inGroup) {
    JobTraits described = settings.assumedJob(inGroup);
    if ((described.takesCheckpoints() && !actual.takesCheckpoints())
        || (described.hasAlignedCheckpoints() && !actual.hasAlignedCheckpoints())) {
      throw new UnrecoverableException(
          "A Pravega source inside another source was built for checkpoints that its job does not take, so a key's rows could lose their order. Call "
              + (actual.takesCheckpoints() ? "unalignedCheckpoints(true)" : "checkpointing(false)")
              + " on its builder.");
    }
    return described;
  }

  @Internal
  @Override
  public SplitEnumerator<PravegaSplit, SourceState> createEnumerator(
      SplitEnumeratorContext<PravegaSplit> context) {
    return restoreEnumerator(context, SourceState.UNSTARTED);
  }

  @Internal
  @Override
  public synchronized SplitEnumerator<PravegaSplit, SourceState> restoreEnumerator(
      SplitEnumeratorContext<PravegaSplit> context, SourceState state) {
    ClassPreloader.loadIfJobOwnsThem();
    LOG.info(
        "{} reads {}: assignment {}, start {}, end {}.",
        ConnectorVersion.text(),
        settings.streams(),
        assignment.name().toLowerCase(Locale.ROOT).replace('_', '-'),
        state.isStarted() ? "from the restored state" : settings.start(),
        Objects.toString(settings.end(), "unbounded"));
    FirstStart first = firstStart();
    boolean inGroup = assignment == Assignment.READER_GROUP;
    EnumeratorCore core = new EnumeratorCore(context, settings, state, first, inGroup);
    return inGroup
        ? new GroupEnumerator(context, core, settings, first)
        : new SegmentEnumerator(context, core);
  }

  private synchronized FirstStart firstStart() {
    if (firstStart == null) {
      firstStart = FirstStart.withoutLatest();
    }
    return firstStart;
  }

  /** Flink calls this in a batch job that leaves the parallelism to the scheduler. */
  @Internal
  @Override
  public int inferParallelism(DynamicParallelismInference.Context context) {
    return ScanSize.subtasks(
        settings,
        firstStart(),
        context.getParallelismInferenceUpperBound(),
        context.getDataVolumePerTask());
  }

  @Internal
  @Override
  public SimpleVersionedSerializer<PravegaSplit> getSplitSerializer() {
    return new SplitSerializer();
  }

  @Internal
  @Override
  public SimpleVersionedSerializer<SourceState> getEnumeratorCheckpointSerializer() {
    return new SourceStateSerializer();
  }

  @Override
  public LineageVertex getLineageVertex() {
    return new SourceLineageVertex() {
      @Override
      public Boundedness boundedness() {
        return getBoundedness();
      }

      @Override
      public List<LineageDataset> datasets() {
        return settings.streams().names().stream()
            .map(name -> new StreamLineage(settings.connection(), name))
            .collect(Collectors.toList());
      }
    };
  }

  /**
   * Chooses the values that must stay the same across restarts. Flink serializes a source when it
   * submits a job, and starts from those bytes again in a new job manager or execution graph. The
   * values are only written, and not kept in this object, because it may be used for more jobs.
   */
  private void writeObject(ObjectOutputStream out) throws IOException {
    if (submissionCheck != null) {
      submissionCheck.run();
    }
    out.defaultWriteObject();
    out.writeObject(firstStart == null ? FirstStart.now(settings) : firstStart);
  }

  private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
    in.defaultReadObject();
    firstStart = (FirstStart) in.readObject();
  }
}
