package dev.flinkpravega.source.segment;

import dev.flinkpravega.source.read.Pump;
import dev.flinkpravega.source.split.PravegaSplit;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.core.io.InputStatus;

/** A reader whose splits are its state. */
@Internal
public final class SegmentReader<T> implements SourceReader<T, PravegaSplit> {
  private final Pump<T> pump;

  public SegmentReader(Pump<T> pump) {
    this.pump = pump;
  }

  @Override
  public void start() {
    pump.start();
  }

  @Override
  public InputStatus pollNext(ReaderOutput<T> output) {
    return pump.poll(output);
  }

  @Override
  public CompletableFuture<Void> isAvailable() {
    return pump.available();
  }

  @Override
  public void addSplits(List<PravegaSplit> splits) {
    pump.addSplits(splits);
  }

  @Override
  public void notifyNoMoreSplits() {
    pump.noMoreSplits();
  }

  @Override
  public void handleSourceEvents(SourceEvent event) {
    pump.handle(event);
  }

  @Override
  public void pauseOrResumeSplits(Collection<String> toPause, Collection<String> toResume) {
    pump.pauseOrResume(toPause, toResume);
  }

  @Override
  public List<PravegaSplit> snapshotState(long checkpointId) {
    return pump.snapshot(checkpointId);
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) {
    pump.checkpointCompleted(checkpointId);
  }

  @Override
  public void close() {
    pump.close();
  }
}
