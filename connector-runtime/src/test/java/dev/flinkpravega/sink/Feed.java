package dev.flinkpravega.sink;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.source.legacy.SourceFunction;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.jspecify.annotations.Nullable;

/** A replayable source of {@link Rows} that a test steers. A row's number is also its time. */
final class Feed implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final Map<UUID, Controls> CONTROLS = new ConcurrentHashMap<>();

  private final UUID id = UUID.randomUUID();

  DataStream<String> into(StreamExecutionEnvironment env) {
    return env.addSource(new Function(this)).uid("feed").keyBy(Rows::keyOf);
  }

  /** Lets the rows before this number through. */
  void release(long rows) {
    controls().released = rows;
  }

  /** Ends the input after the released rows. */
  void end() {
    controls().ending = true;
  }

  void failOnce() {
    controls().failing.set(true);
  }

  long position() {
    return controls().position;
  }

  int starts() {
    return controls().starts.get();
  }

  int completedCheckpoints() {
    return controls().checkpoints.get();
  }

  private Controls controls() {
    return CONTROLS.computeIfAbsent(id, key -> new Controls());
  }

  private static final class Controls {
    final AtomicBoolean failing = new AtomicBoolean();
    final AtomicInteger starts = new AtomicInteger();
    final AtomicInteger checkpoints = new AtomicInteger();
    volatile long released;
    volatile long position;
    volatile boolean ending;
  }

  private static final class Function
      implements SourceFunction<String>, CheckpointedFunction, CheckpointListener {
    private static final long serialVersionUID = 1L;

    private final Feed feed;
    private transient @Nullable ListState<Long> state;
    private long next;
    private volatile boolean cancelled;

    Function(Feed feed) {
      this.feed = feed;
    }

    @Override
    public void run(SourceContext<String> out) throws InterruptedException {
      Controls controls = feed.controls();
      controls.position = next;
      controls.starts.incrementAndGet();
      while (!cancelled && !(controls.ending && next >= controls.released)) {
        if (controls.failing.getAndSet(false)) {
          throw new IllegalStateException("The test fails the source.");
        }
        if (next >= controls.released) {
          Thread.sleep(2);
          continue;
        }
        synchronized (out.getCheckpointLock()) {
          out.collectWithTimestamp(Rows.row(next), next);
          if (next % 100 == 99) {
            out.emitWatermark(new Watermark(next));
          }
          controls.position = ++next;
        }
      }
    }

    @Override
    public void cancel() {
      cancelled = true;
    }

    @Override
    public void initializeState(FunctionInitializationContext context) throws Exception {
      state =
          context
              .getOperatorStateStore()
              .getListState(new ListStateDescriptor<>("next", Long.class));
      state.get().forEach(restored -> next = restored);
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) throws Exception {
      Objects.requireNonNull(state).update(List.of(next));
    }

    @Override
    public void notifyCheckpointComplete(long checkpointId) {
      feed.controls().checkpoints.incrementAndGet();
    }
  }
}
