package dev.flinkpravega.source;

import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.java.typeutils.ResultTypeQueryable;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** Reads Pravega streams. */
@PublicEvolving
public final class PravegaSource<T>
    implements Source<T, SourceSplit, Object>, ResultTypeQueryable<T> {
  private static final long serialVersionUID = 1L;
  private final ScanSettings settings;
  private final Assignment assignment;
  private final EventDecoder<T> decoder;
  private final EventTime<T> eventTime;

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

  public WatermarkStrategy<T> watermarkStrategy() {
    return eventTime.remainder();
  }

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
  public SourceReader<T, SourceSplit> createReader(SourceReaderContext c) {
    throw new UnsupportedOperationException();
  }

  @Override
  public SplitEnumerator<SourceSplit, Object> createEnumerator(
      SplitEnumeratorContext<SourceSplit> c) {
    throw new UnsupportedOperationException();
  }

  @Override
  public SplitEnumerator<SourceSplit, Object> restoreEnumerator(
      SplitEnumeratorContext<SourceSplit> c, Object s) {
    throw new UnsupportedOperationException();
  }

  @Override
  public SimpleVersionedSerializer<SourceSplit> getSplitSerializer() {
    throw new UnsupportedOperationException();
  }

  @Override
  public SimpleVersionedSerializer<Object> getEnumeratorCheckpointSerializer() {
    throw new UnsupportedOperationException();
  }
}
