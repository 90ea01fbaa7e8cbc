package dev.flinkpravega.source.read;

import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.read.Gaps;
import dev.flinkpravega.client.read.SegmentFeed;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.flink.HostTask;
import dev.flinkpravega.flink.JobTraits;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.source.EventTime;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.scan.SplitCursor;
import dev.flinkpravega.source.scan.StreamScanner;
import dev.flinkpravega.source.split.GlobalWatermark;
import dev.flinkpravega.source.split.PravegaSplit;
import dev.flinkpravega.source.split.SegmentSplit;
import dev.flinkpravega.source.split.SourceEvents;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.jspecify.annotations.Nullable;

/**
 * Connects a {@link StreamScanner} to Flink: it decodes and emits the events, and handles the
 * enumerator's source events. The readers of both assignments are built on it. It runs on the
 * task's thread.
 */
@Internal
public final class ReaderCore<T> implements AutoCloseable {
  private static final int READ_AHEAD_BYTES = 16 << 20;
  private static final int LIMITED_READ_AHEAD_BYTES = 256 << 10;

  private final SourceReaderContext context;
  private final ScanSettings settings;
  private final EventTime<T> eventTime;
  private final JobTraits job;
  private final ReadMetrics metrics;
  private final EventDecoding<T> decoding;
  private final EventSkipping<T> skipping;
  private final PravegaConnection connection;

  private final SplitOutputs<T> outputs;
  private final GapFinder gaps;
  private final @Nullable BatchFinder batches;
  private final StreamScanner<SegmentOutput<T>> scanner;
  private final SplitReporter<T> reporter;
  private final WatermarkTimer timer;
  private final @Nullable Throttle throttle;
  private final RowEmitter<T> emitter;

  private final Wakeup wakeup = new Wakeup();
  private volatile boolean choresDue = true;

  private long emitted;
  private boolean stopped;
  private boolean noMoreSplits;
  private boolean awaitsGathering;

  public ReaderCore(
      SourceReaderContext context,
      ScanSettings settings,
      EventDecoder<T> decoder,
      EventTime<T> eventTime,
      JobTraits job,
      HostTask task)
      throws Exception {
    this.context = context;
    this.settings = settings;
    this.eventTime = eventTime;
    this.job = job;
    metrics = new ReadMetrics(context.metricGroup());
    if (eventTime.isEnabled()) {
      FlinkInternals.measureWatermarkLagByTheClock(context.metricGroup());
    }
    outputs = new SplitOutputs<>(eventTime, settings, context.metricGroup());
    decoding =
        new EventDecoding<>(
            decoder,
            settings,
            context.metricGroup(),
            context.getUserCodeClassLoader(),
            metrics.errors);
    skipping = new EventSkipping<>(decoder, settings, metrics.skippedRows);
    connection = PravegaConnection.open(settings.connection());
    gaps =
        new GapFinder(
            connection,
            settings.index(),
            eventTime.isEnabled() && settings.end() == null,
            metrics.skippedBytes,
            skipping::addUnread);

    // Pravega's watermarks are tied to positions, so unordered rows are never late for them.
    batches =
        eventTime.isEnabled() && !eventTime.isFromPravega() && !task.isBatch()
            ? new BatchFinder(connection, this::wake)
            : null;
    scanner =
        new StreamScanner<>(
            connection,
            settings.isLimited() ? LIMITED_READ_AHEAD_BYTES : READ_AHEAD_BYTES,
            new Splits());
    reporter = new SplitReporter<>(context, scanner, settings, task);
    context.metricGroup().setPendingBytesGauge(scanner::pendingBytes);
    timer = new WatermarkTimer(connection, eventTime, this::wake);
    throttle =
        settings.rateLimit() == 0
            ? null
            : new Throttle(settings.rateLimit(), context.currentParallelism(), connection, wakeup);
    emitter = new RowEmitter<>(decoding, skipping, settings.eventRows(), metrics, throttle);
  }

  /** Call it once the restored splits have been added. */
  public void start() {
    // Flink redistributes restored splits when the parallelism changes. A stream's splits must be
    // gathered in one subtask again before any of them emits a row.
    awaitsGathering = settings.confinesStreams(job) && !scanner.splits().isEmpty();
  }

  public PravegaConnection connection() {
    return connection;
  }

  /** Emits at most one event, or one run of its rows. */
  public InputStatus poll(ReaderOutput<T> output) {
    if (choresDue) {
      doChores(output);
    }
    if (!isSatisfied()) {
      boolean hasRows = emitter.hasRows();
      if (emitter.isThrottled()) {
        return choresDue ? InputStatus.MORE_AVAILABLE : InputStatus.NOTHING_AVAILABLE;
      }
      if (hasRows || beginEvent()) {
        emitted += emitter.emit(settings.limit() - emitted);
        return InputStatus.MORE_AVAILABLE;
      }
    }
    wakeup.clear();
    if (isSatisfied() && !stopped) {
      stopped = true;
      choresDue = true;
    }
    if (choresDue || (!stopped && !awaitsGathering && advance())) {
      return InputStatus.MORE_AVAILABLE;
    }
    if (noMoreSplits && (stopped || scanner.isDrained())) {
      return end(output);
    }
    return InputStatus.NOTHING_AVAILABLE;
  }

  /** Emits what was kept for the end of input, and returns the status that ends the reader. */
  public InputStatus end(ReaderOutput<T> output) {
    skipping.end(decoding, output);
    decoding.flush();
    // The idle timeout may have passed, and Flink drops an idle task's final watermark.
    output.markActive();
    return InputStatus.END_OF_INPUT;
  }

  private boolean isSatisfied() {
    return stopped || emitted >= settings.limit();
  }

  /** Returns false if the scanner has no event at hand. */
  private boolean beginEvent() {
    Event event = scanner.next();
    if (event != null) {
      emitter.begin(event, scanner.cursor());
    }
    return event != null;
  }

  /** Returns whether there is more to do right away. */
  private boolean advance() {
    StreamScanner.Progress progress = scanner.advance();
    if (progress == StreamScanner.Progress.EVENTS) {
      metrics.fetchTime = System.currentTimeMillis();
      outputs.wakeGlobalOutput();
    } else if (progress == StreamScanner.Progress.SPLITS_CHANGED) {
      choresDue = true;
    }
    return progress != StreamScanner.Progress.NONE;
  }

  private void doChores(ReaderOutput<T> output) {
    choresDue = false;
    outputs.apply(output);
    if (batches != null) {
      scanner.cursors().forEach(cursor -> cursor.output().reach(cursor.reached()));
    }
    boolean ticked = timer.tick(scanner.cursors());
    if (ticked) {
      outputs.apply(output);
      // The slowest segment sets the watermark, so a long event must not starve the others.
      if (eventTime.isEnabled() && emitter.hasHadItsTurn() && scanner.isAnotherReady()) {
        emitter.putBack();
      }
    }
    reporter.report(emitted >= settings.limit(), ticked && needsGlobalWatermark());
  }

  private boolean needsGlobalWatermark() {
    return eventTime.isEnabled() && context.currentParallelism() > 1;
  }

  /** Makes Flink poll soon. May be called from any thread. */
  public void wake() {
    choresDue = true;
    wakeup.signal();
  }

  /** Completes when {@link #poll} may have something to do. */
  public CompletableFuture<Void> available() {
    return wakeup.future();
  }

  /** Takes splits that Flink hands over. Those of streams that are no longer read are dropped. */
  public void addSplits(List<PravegaSplit> splits) {
    for (PravegaSplit split : splits) {
      outputs.discardUnlessOpened(split.splitId());
      if (split instanceof SegmentSplit) {
        SegmentSplit segment = (SegmentSplit) split;
        emitted += segment.recordsEmitted();
        if (settings.streams().contains(segment.segment().stream())) {
          scanner.add(segment);
        }
      }
    }
    wake();
  }

  public void handle(SourceEvent event) {
    if (event instanceof SourceEvents.Assign) {
      ((SourceEvents.Assign) event).splits.forEach(scanner::add);
      reporter.noteChange();
      if (!needsGlobalWatermark()) {
        outputs.setGlobalWatermark(null);
      }
    } else if (event instanceof SourceEvents.Release) {
      scanner.release(((SourceEvents.Release) event).segments);
      reporter.noteRelease(((SourceEvents.Release) event).afterCheckpoint);
    } else if (event instanceof SourceEvents.Forget) {
      scanner.forgetReleased();
      reporter.noteChange();
    } else if (event instanceof SourceEvents.Proceed) {
      awaitsGathering = false;
    } else if (event instanceof SourceEvents.Sharers) {
      Objects.requireNonNull(throttle).shareAmong(((SourceEvents.Sharers) event).readers);
    } else if (event instanceof SourceEvents.Stop) {
      stopped = true;
    } else {
      outputs.setGlobalWatermark((GlobalWatermark) event);
    }
    wake();
  }

  public void noMoreSplits() {
    noMoreSplits = true;
    awaitsGathering = false;
    reporter.hangUp();
    outputs.noteEnding();
    wake();
  }

  public void pauseOrResume(Collection<String> toPause, Collection<String> toResume) {
    scanner.pauseOrResume(toPause, toResume);
  }

  public List<SegmentSplit> positions() {
    return scanner.splits();
  }

  /** Does a checkpoint's work, and returns the splits as they stand in it. */
  public List<PravegaSplit> snapshot(long checkpointId) {
    decoding.flush();
    reporter.noteSnapshot(checkpointId);
    reporter.reportCommits();
    scanner.cursors().forEach(SplitCursor::noteCheckpoint);
    List<SegmentSplit> splits = scanner.splits();
    // A reader that has ended does not report, because inside a hybrid source the report would
    // reach the next source's enumerator.
    boolean reading = !noMoreSplits || settings.isLimited();
    if (settings.commitBookmark() != null || (job.takesCheckpoints() && reading)) {
      context.sendSourceEventToCoordinator(new SourceEvents.Checkpointed(checkpointId, splits));
    }
    if (settings.isLimited() && !splits.isEmpty()) {
      splits.set(0, splits.get(0).withRecordsEmitted(emitted));
    }
    return List.copyOf(splits);
  }

  public void checkpointCompleted(long checkpointId) {
    reporter.noteCheckpointComplete(checkpointId);
    wake();
  }

  @Override
  public void close() {
    try (connection;
        gaps;
        batches;
        decoding;
        skipping;
        scanner) {
      timer.close();
    }
  }

  private final class Splits implements StreamScanner.Listener<SegmentOutput<T>> {
    @Override
    public SegmentOutput<T> opened(SegmentSplit split) {
      return outputs.open(split, new WatermarkHold(batches, split));
    }

    @Override
    public Gaps gapsIn(SegmentSplit split, SegmentOutput<T> output) {
      return gaps.gapsIn(split).after(output.ready());
    }

    @Override
    public void closed(String splitId) {
      outputs.close(splitId);
    }

    @Override
    public void truncated(SegmentId segment, SegmentFeed feed) {
      Truncations.handle(segment, feed, settings, connection, metrics);
    }

    @Override
    public void ready() {
      wakeup.signal();
    }
  }
}
