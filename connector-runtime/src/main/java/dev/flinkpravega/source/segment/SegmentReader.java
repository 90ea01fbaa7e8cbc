package dev.flinkpravega.source.segment;

import dev.flinkpravega.source.read.ReaderCore;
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
  private final ReaderCore<T> core;

  public SegmentReader(ReaderCore<T> core) {
    this.core = core;
  }

  @Override
  public void start() {
    core.start();
  }

  @Override
  public InputStatus pollNext(ReaderOutput<T> output) {
    return core.poll(output);
  }

  @Override
  public CompletableFuture<Void> isAvailable() {
    return core.available();
  }

  @Override
  public void addSplits(List<PravegaSplit> splits) {
    core.addSplits(splits);
  }

  @Override
  public void notifyNoMoreSplits() {
    core.noMoreSplits();
  }

  @Override
  public void handleSourceEvents(SourceEvent event) {
    core.handle(event);
  }

  @Override
  public void pauseOrResumeSplits(Collection<String> toPause, Collection<String> toResume) {
    core.pauseOrResume(toPause, toResume);
  }

  @Override
  public List<PravegaSplit> snapshotState(long checkpointId) {
    return core.snapshot(checkpointId);
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) {
    core.checkpointCompleted(checkpointId);
  }

  @Override
  public void close() {
    core.close();
  }
}
