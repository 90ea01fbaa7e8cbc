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

/** Those who do a task's work. One thread uses it. */
@Internal
public interface Workers {
  /** What one worker does. {@code L} is the object that answers its questions. */
  interface Part<L> extends Serializable {
    void run(Worker<L> worker) throws Exception;
  }

  int count();

  /** Null for work in the caller. */
  @Nullable JobInfo job();

  /** The task's own. */
  MetricGroup metrics();

  /**
   * Runs the parts, of which there are at most {@link #count}, at the same time. The leader answers
   * their questions on this thread. The first failure interrupts the others, and is thrown.
   */
  <L> void run(L leader, List<? extends Part<L>> parts) throws Exception;

  /** Deals the items into at most that many shares of about equal size. None is empty. */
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
