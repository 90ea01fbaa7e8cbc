package dev.flinkpravega.source;

import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.source.split.FatalFailure;
import dev.flinkpravega.source.split.PravegaSplit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;

/**
 * Reads nothing, and asks the enumerator to fail the job; see {@link FatalFailure}. A nested source
 * needs this because its enumerator is already sending events when a reader is created.
 */
final class RefusingReader<T> implements SourceReader<T, PravegaSplit> {
  /**
   * How long to wait before failing the task instead. The outer source may already have switched to
   * another source's enumerator.
   */
  private static final long WAIT_SECONDS = 10;

  private final SourceReaderContext context;
  private final UnrecoverableException refusal;
  private final CompletableFuture<Boolean> waited =
      new CompletableFuture<Boolean>().completeOnTimeout(true, WAIT_SECONDS, TimeUnit.SECONDS);

  RefusingReader(SourceReaderContext context, UnrecoverableException refusal) {
    this.context = context;
    this.refusal = refusal;
  }

  @Override
  public void start() {
    context.sendSourceEventToCoordinator(new FatalFailure(refusal));
  }

  @Override
  public InputStatus pollNext(ReaderOutput<T> output) {
    if (waited.isDone()) {
      throw refusal;
    }
    return InputStatus.NOTHING_AVAILABLE;
  }

  @Override
  public CompletableFuture<Void> isAvailable() {
    return CompletableFuture.allOf(waited);
  }

  @Override
  public void addSplits(List<PravegaSplit> splits) {}

  /** Always throws: this reader keeps no splits, so no checkpoint may complete. */
  @Override
  public List<PravegaSplit> snapshotState(long checkpoint) {
    throw refusal;
  }

  @Override
  public void notifyNoMoreSplits() {}

  @Override
  public void close() {
    waited.complete(false);
  }
}
