package dev.flinkpravega.faults;

import java.util.Locale;

/** The kinds of fault. {@link Injector} says what each does, and when it counts. */
enum Kind {
  TASK_MANAGER_KILLED,
  TASK_MANAGER_FROZEN,
  JOB_MANAGER_KILLED,
  PRAVEGA_PAUSED_PAST_LEASE,
  PRAVEGA_CUT_OFF_PAST_LEASE,
  CONNECTIONS_CUT,
  NETWORK_STALLED,
  REPLIES_LOST,
  CHECKPOINT_DECLINED,
  CHECKPOINT_TIMED_OUT,
  CRASH_UNDER_BACKPRESSURE,
  SOURCE_STREAM_SCALED,
  SINK_STREAM_SCALED,
  JOB_RESCALED,
  STOPPED_WITH_SAVEPOINT,
  // These and all after them need a cluster; see ClusterInjector.
  STORE_KILLED,
  STORE_FROZEN,
  CONTROLLER_KILLED,
  CONTROLLER_FROZEN,
  BOOKIE_KILLED,
  BOOKIE_FROZEN,
  JOB_MANAGER_FROZEN,
  ROLLING_RESTART,
  CLUSTER_STOPPED,
  LEDGER_COMPACTED,
  AUTO_SCALED,
  TRUNCATED_BY_RETENTION;

  boolean needsCluster() {
    return compareTo(STORE_KILLED) >= 0;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
