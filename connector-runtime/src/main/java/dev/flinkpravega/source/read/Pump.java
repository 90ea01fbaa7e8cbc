package dev.flinkpravega.source.read;

import dev.flinkpravega.client.PravegaConnection;
import dev.flinkpravega.client.SegmentStores;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.source.EventTime;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.split.Floor;
import dev.flinkpravega.source.split.JobTraits;
import dev.flinkpravega.source.split.Messages;
import dev.flinkpravega.source.split.PravegaSplit;
import dev.flinkpravega.source.split.SegmentSplit;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.jspecify.annotations.Nullable;

/**
 * Moves events from a reader's segments to Flink; both assignments' readers are built on it.
 *
 * <p>It belongs to the task's thread. There is no fetcher thread and no hand-over of single events:
 * a reply from a segment store puts its cursor in a queue, and the task's thread takes it from
 * there. So a position is always that of the last event emitted.
 */
@Internal
public final class Pump<T> implements AutoCloseable {
  private static final long DEFAULT_TICK_MILLIS = 200;
  // Without event time, a tick only tells the enumerator which segments are worth moving.
  private static final long SLOW_TICK_MILLIS = 1000;

  private final SourceReaderContext context;
  private final ScanSettings settings;
  private final EventTime<T> eventTime;
  private final JobTraits job;
  private final @Nullable HostTask task;
  private final ReadMetrics metrics;
  private final Decoding<T> decoding;
  private final PravegaConnection connection;
  private final SegmentStores stores;
  private final Outputs<T> outputs;
  private final Holdings<T> holdings;
  private final Reporter reporter;
  private final @Nullable BookmarkWait bookmarkWait;
  private final Map<StreamName, MarkFollower> marks = new HashMap<>();

  private final Queue<Cursor<T>> ready = new ConcurrentLinkedQueue<>();
  private final Wakeup wakeup = new Wakeup();
  private volatile boolean choresDue = true;
  private volatile boolean tickDue;

  private @Nullable Cursor<T> current;
  private long lastTickNanos = System.nanoTime();
  private long emitted;
  private boolean stopped;
  private boolean noMoreSplits;
  private boolean awaitsGathering;

  public Pump(
      SourceReaderContext context,
      ScanSettings settings,
      EventDecoder<T> decoder,
      EventTime<T> eventTime,
      JobTraits job,
      @Nullable HostTask task)
      throws Exception {
    this.context = context;
    this.settings = settings;
    this.eventTime = eventTime;
    this.job = job;
    this.task = task;
    metrics = new ReadMetrics(context.metricGroup());
    outputs = new Outputs<>(eventTime, settings, context.metricGroup());
    decoding = new Decoding<>(decoder, settings, context, metrics);
    connection = PravegaConnection.open(settings.connection());
    stores = new SegmentStores(connection);
    holdings = new Holdings<>(connection, stores, settings, outputs, metrics, this::enqueue);
    reporter =
        new Reporter(
            context, holdings, settings, new CommitWatch(task != null && task.holdsTheSinks()));
    String bookmark = settings.commitBookmark();
    bookmarkWait = bookmark == null ? null : new BookmarkWait(settings.connection(), bookmark);
    context.metricGroup().setPendingBytesGauge(holdings::pendingBytes);
    scheduleTick();
  }

  /** Call it once the restored splits have been added. */
  public void start() {
    // Flink deals restored splits out anew at a change of parallelism. They must come together
    // again before any of them gives a row.
    awaitsGathering = settings.confinesStreams(job) && !holdings.splits().isEmpty();
  }

  public PravegaConnection connection() {
    return connection;
  }

  /** Emits at most one event. */
  public InputStatus poll(ReaderOutput<T> output) {
    if (choresDue) {
      doChores(output);
    }
    Cursor<T> cursor = current;
    if (cursor != null) {
      if (!cursor.paused && !cursor.closed && !isSatisfied() && emitNext(cursor)) {
        return InputStatus.MORE_AVAILABLE;
      }
      // A segment gives way after each chunk, so that all advance together.
      current = null;
      if (cursor.feed.isReady()) {
        enqueue(cursor);
      }
    }
    wakeup.clear();
    if (isSatisfied() && !stopped) {
      stopped = true;
      choresDue = true;
    }
    if (choresDue || (!stopped && !awaitsGathering && pickNext())) {
      return InputStatus.MORE_AVAILABLE;
    }
    if (noMoreSplits && (stopped || holdings.isDrained())) {
      return end(output);
    }
    return InputStatus.NOTHING_AVAILABLE;
  }

  /** What a reader returns as it ends. */
  public InputStatus end(ReaderOutput<T> output) {
    decoding.flush();
    // The idle timeout may have passed, and Flink drops an idle task's final watermark.
    output.markActive();
    return InputStatus.END_OF_INPUT;
  }

  private boolean isSatisfied() {
    return stopped || emitted >= settings.limit();
  }

  private boolean emitNext(Cursor<T> cursor) {
    long offset = cursor.feed.offset();
    byte[] payload = cursor.feed.next();
    if (payload == null) {
      return false;
    }
    metrics.events.inc();
    metrics.bytes.inc(payload.length);
    List<T> records = decoding.decode(new Event(cursor.split.segment(), offset, payload));
    for (int i = 0; i < records.size(); i++) {
      metrics.eventTime = cursor.output.collect(records.get(i));
    }
    emitted += records.size();
    return true;
  }

  /** Returns whether there is more to do at once. */
  private boolean pickNext() {
    for (Cursor<T> cursor = ready.poll(); cursor != null; cursor = ready.poll()) {
      cursor.queued.set(false);
      if (cursor.closed || cursor.paused) {
        continue;
      }
      if (cursor.feed.refill()) {
        metrics.fetchTime = System.currentTimeMillis();
        outputs.wakeFloor();
        current = cursor;
        return true;
      }
      if (holdings.advance(cursor)) {
        choresDue = true;
        return true;
      }
    }
    return false;
  }

  /** Any thread. */
  private void enqueue(Cursor<T> cursor) {
    if (!cursor.queued.getAndSet(true)) {
      ready.add(cursor);
    }
    wakeup.signal();
  }

  private void doChores(ReaderOutput<T> output) {
    choresDue = false;
    outputs.apply(output);
    boolean ticked = tickDue;
    if (ticked) {
      tickDue = false;
      tick();
      outputs.apply(output);
    }
    reporter.report(emitted >= settings.limit(), ticked && needsFloor());
  }

  private void tick() {
    long now = System.nanoTime();
    if (!eventTime.interval().isZero()) {
      holdings.cursors().forEach(c -> c.output.tick(now - lastTickNanos, c.feed.isCaughtUp()));
    }
    lastTickNanos = now;
    if (eventTime.isFromPravega()) {
      holdings.cursors().stream()
          .collect(Collectors.groupingBy(cursor -> cursor.split.segment().stream()))
          .forEach(
              (stream, cursors) ->
                  marks
                      .computeIfAbsent(stream, s -> new MarkFollower(connection, stores, s))
                      .advance(cursors));
    }
  }

  private void scheduleTick() {
    long interval = eventTime.isEnabled() ? eventTime.interval().toMillis() : SLOW_TICK_MILLIS;
    connection.after(
        interval > 0 ? interval : DEFAULT_TICK_MILLIS,
        () -> {
          tickDue = true;
          wake();
          scheduleTick();
        });
  }

  private boolean needsFloor() {
    return eventTime.isEnabled() && context.currentParallelism() > 1;
  }

  /** Makes Flink poll soon. Any thread. */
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
          holdings.add(segment);
        }
      }
    }
    wake();
  }

  public void handle(SourceEvent event) {
    if (event instanceof Messages.Assign) {
      ((Messages.Assign) event).splits.forEach(holdings::add);
      reporter.noteChange();
      if (!needsFloor()) {
        outputs.setFloor(null);
      }
    } else if (event instanceof Messages.Release) {
      holdings.release(((Messages.Release) event).segments);
      reporter.noteRelease(((Messages.Release) event).afterCheckpoint);
    } else if (event instanceof Messages.Forget) {
      holdings.forgetReleased();
      reporter.noteChange();
    } else if (event instanceof Messages.Proceed) {
      awaitsGathering = false;
    } else if (event instanceof Messages.Stop) {
      stopped = true;
    } else {
      outputs.setFloor((Floor) event);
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
    for (Cursor<T> cursor : holdings.cursors()) {
      if (toPause.contains(cursor.split.splitId())) {
        cursor.paused = true;
      } else if (toResume.contains(cursor.split.splitId())) {
        cursor.paused = false;
        enqueue(cursor);
      }
    }
  }

  public List<SegmentSplit> positions() {
    return holdings.splits();
  }

  /** Does a checkpoint's work, and returns the splits as they stand in it. */
  public List<PravegaSplit> snapshot(long checkpointId) {
    decoding.flush();
    reporter.noteSnapshot(checkpointId);
    reporter.reportCommits();
    holdings.cursors().forEach(Cursor::noteCheckpoint);
    List<SegmentSplit> splits = holdings.splits();
    if (bookmarkWait != null) {
      bookmarkWait.noteSnapshot(checkpointId, splits);
      context.sendSourceEventToCoordinator(new Messages.Checkpointed(checkpointId, splits));
    }
    if (settings.isLimited() && !splits.isEmpty()) {
      splits.set(0, splits.get(0).withRecordsEmitted(emitted));
    }
    return List.copyOf(splits);
  }

  public void checkpointCompleted(long checkpointId) {
    reporter.noteCheckpointComplete(checkpointId);
    if (bookmarkWait != null) {
      bookmarkWait.noteCheckpointComplete(checkpointId);
    }
    wake();
  }

  @Override
  public void close() {
    try (connection;
        decoding;
        holdings) {
      marks.values().forEach(MarkFollower::close);
      if (bookmarkWait != null
          && (task == null || !task.isFailingOrCancelled())
          && bookmarkWait.isAtLastCheckpoint(holdings.splits())) {
        reporter.reportLastCommit();
        boolean sealed = noMoreSplits && !stopped && settings.end() == null;
        bookmarkWait.await(sealed ? holdings.streamsEverHeld() : Set.of());
      }
    }
  }
}
