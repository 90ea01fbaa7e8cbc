package dev.flinkpravega.sql.work;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToLongFunction;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.JobInfo;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;

/** The workers that run a task's parts. Only one thread may use an instance. */
@Internal
public interface Workers {
  /** What one worker does. {@code L} is the object that answers its questions. */
  interface Part<L> extends Serializable {
    void run(Worker<L> worker) throws Exception;
  }

  int count();

  /** Returns the job that runs the work, or null if the work runs on the calling thread. */
  @Nullable JobInfo job();

  /** Returns the metric group of the task itself. */
  MetricGroup metrics();

  /**
   * Runs at most {@link #count} parts at the same time. The leader answers their questions on this
   * thread. The first failure interrupts the other parts, and is thrown.
   */
  <L> void run(L leader, List<? extends Part<L>> parts) throws Exception;

  /** Distributes the items into at most {@code count} non-empty shares of about equal size. */
  static <T> List<List<T>> deal(Collection<T> items, ToLongFunction<T> size, int count) {
    List<List<T>> shares = new ArrayList<>();
    List<Long> sizes = new ArrayList<>();
    List<T> largestFirst = new ArrayList<>(items);
    largestFirst.sort(Comparator.comparingLong(size).reversed());
    for (T item : largestFirst) {
      if (shares.size() < count) {
        shares.add(new ArrayList<>());
        sizes.add(0L);
      }
      int least = sizes.lastIndexOf(Collections.min(sizes));
      shares.get(least).add(item);
      sizes.set(least, sizes.get(least) + size.applyAsLong(item));
    }
    return shares;
  }
}
