package dev.flinkpravega.source;

import dev.flinkpravega.client.StreamLineage;
import dev.flinkpravega.source.group.GroupEnumerator;
import dev.flinkpravega.source.group.GroupReader;
import dev.flinkpravega.source.plan.Enumeration;
import dev.flinkpravega.source.plan.FirstStart;
import dev.flinkpravega.source.read.Pump;
import dev.flinkpravega.source.segment.SegmentEnumerator;
import dev.flinkpravega.source.segment.SegmentReader;
import dev.flinkpravega.source.split.PravegaSplit;
import dev.flinkpravega.source.split.SourceState;
import dev.flinkpravega.source.split.SourceStateSerializer;
import dev.flinkpravega.source.split.SplitSerializer;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Boundedness;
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

/**
 * Reads Pravega streams exactly once, each key in its order.
 *
 * <pre>{@code
 * PravegaSource<String> source = PravegaSource.<String>builder()
 *     .connection(ConnectionSettings.of("tcp://localhost:9090"))
 *     .streams(List.of(StreamName.of("plant", "readings")))
 *     .deserializer(new SimpleStringSchema())
 *     .checkpointing(env.getCheckpointConfig().isCheckpointingEnabled())
 *     .build();
 * env.fromSource(source, source.watermarkStrategy(), "readings");
 * }</pre>
 */
@PublicEvolving
public final class PravegaSource<T>
    implements Source<T, PravegaSplit, SourceState>, ResultTypeQueryable<T>, LineageVertexProvider {
  private static final long serialVersionUID = 1L;

  private final ScanSettings settings;
  private final Assignment assignment;
  private final EventDecoder<T> decoder;
  private final EventTime<T> eventTime;
  private transient @Nullable FirstStart firstStart;

  PravegaSource(
      ScanSettings settings,
      Assignment assignment,
      EventDecoder<T> decoder,
      EventTime<T> eventTime) {
    this.settings = settings;
    this.assignment = assignment;
    this.decoder = decoder;
    this.eventTime = eventTime;
  }

  public static <T> PravegaSourceBuilder<T> builder() {
    return new PravegaSourceBuilder<>();
  }

  /** The strategy to give to {@code fromSource}. The source runs the builder's own by itself. */
  public WatermarkStrategy<T> watermarkStrategy() {
    return eventTime.remainder();
  }

  /** The assignment in force; never {@link Assignment#AUTO}. */
  public Assignment assignment() {
    return assignment;
  }

  @Override
  public Boundedness getBoundedness() {
    return settings.end() == null ? Boundedness.CONTINUOUS_UNBOUNDED : Boundedness.BOUNDED;
  }

  @Override
  public TypeInformation<T> getProducedType() {
    return decoder.getProducedType();
  }

  @Override
  public SourceReader<T, PravegaSplit> createReader(SourceReaderContext context) throws Exception {
    Pump<T> pump = new Pump<>(context, settings, decoder, eventTime);
    return assignment == Assignment.READER_GROUP
        ? new GroupReader<>(context, pump, settings)
        : new SegmentReader<>(pump);
  }

  @Override
  public SplitEnumerator<PravegaSplit, SourceState> createEnumerator(
      SplitEnumeratorContext<PravegaSplit> context) {
    return restoreEnumerator(context, SourceState.UNSTARTED);
  }

  @Override
  public synchronized SplitEnumerator<PravegaSplit, SourceState> restoreEnumerator(
      SplitEnumeratorContext<PravegaSplit> context, SourceState state) {
    OwnClasses.loadIfJobOwnsThem();
    if (firstStart == null) {
      firstStart = new FirstStart();
    }
    boolean inGroup = assignment == Assignment.READER_GROUP;
    Enumeration enumeration = new Enumeration(context, settings, state, firstStart, inGroup);
    return inGroup
        ? new GroupEnumerator(context, enumeration, settings, firstStart)
        : new SegmentEnumerator(context, enumeration);
  }

  @Override
  public SimpleVersionedSerializer<PravegaSplit> getSplitSerializer() {
    return new SplitSerializer();
  }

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
}
