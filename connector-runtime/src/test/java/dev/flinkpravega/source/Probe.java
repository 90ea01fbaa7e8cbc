package dev.flinkpravega.source;

import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.util.Collector;

/** Sits right behind the source, tells a test what passes, and misbehaves when the test says so. */
final class Probe extends ProcessFunction<String, String> implements CheckpointedFunction {
  private static final long serialVersionUID = 1L;
  private static final Map<String, Shared> ALL = new ConcurrentHashMap<>();

  private final String id = UUID.randomUUID().toString();

  /** The part that the test and all subtasks share. */
  static final class Shared {
    /** Every row that was emitted, also those that a failure took back. */
    final Queue<String> seen = new ConcurrentLinkedQueue<>();

    final Map<String, Integer> lastSubtaskOfKey = new ConcurrentHashMap<>();
    final Map<Integer, Integer> starts = new ConcurrentHashMap<>();
    final AtomicInteger late = new AtomicInteger();
    final AtomicInteger failures = new AtomicInteger();
    final AtomicReference<Predicate<String>> failOnce = new AtomicReference<>();
    final AtomicInteger slowSnapshots = new AtomicInteger();
    volatile Consumer<String> onRow = row -> {};
  }

  Shared shared() {
    return ALL.computeIfAbsent(id, key -> new Shared());
  }

  void discard() {
    ALL.remove(id);
  }

  @Override
  public void open(OpenContext context) {
    shared().starts.merge(subtask(), 1, Integer::sum);
  }

  @Override
  public void processElement(String row, Context context, Collector<String> out) {
    Shared shared = shared();
    Predicate<String> trap = shared.failOnce.get();
    if (trap != null && trap.test(row) && shared.failOnce.compareAndSet(trap, null)) {
      shared.failures.incrementAndGet();
      throw new IllegalStateException("The test fails this task at " + row);
    }
    shared.onRow.accept(row);
    if (context.timestamp() != null
        && context.timestamp() > 0
        && context.timestamp() <= context.timerService().currentWatermark()) {
      shared.late.incrementAndGet();
    }
    shared.lastSubtaskOfKey.put(row.split(":", -1)[0], subtask());
    shared.seen.add(row);
    out.collect(row);
  }

  private int subtask() {
    return getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
  }

  @Override
  public void snapshotState(FunctionSnapshotContext context) throws InterruptedException {
    if (subtask() == 0 && shared().slowSnapshots.getAndUpdate(left -> Math.max(0, left - 1)) > 0) {
      Thread.sleep(700); // The fault itself: longer than the test's checkpoint timeout.
    }
  }

  @Override
  public void initializeState(FunctionInitializationContext context) {}
}
