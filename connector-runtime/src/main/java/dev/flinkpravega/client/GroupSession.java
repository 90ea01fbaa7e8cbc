package dev.flinkpravega.client;

import io.pravega.client.admin.impl.ReaderGroupManagerImpl.ReaderGroupStateInitSerializer;
import io.pravega.client.admin.impl.ReaderGroupManagerImpl.ReaderGroupStateUpdatesSerializer;
import io.pravega.client.state.StateSynchronizer;
import io.pravega.client.state.SynchronizerConfig;
import io.pravega.client.stream.impl.ClientFactoryImpl;
import io.pravega.client.stream.impl.ReaderGroupState;
import io.pravega.shared.NameUtils;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One party's view of a reader group's shared state, opened at first use. */
final class GroupSession implements AutoCloseable {
  private static final int READ_BUFFER_BYTES = 64 << 10;

  private final PravegaConnection connection;
  private final StreamName group;
  private final ReentrantLock inUse = new ReentrantLock();
  private volatile @Nullable StateSynchronizer<ReaderGroupState> synchronizer;

  GroupSession(PravegaConnection connection, StreamName group) {
    this.connection = connection;
    this.group = group;
  }

  static String readerId(int subtask) {
    return "subtask-" + subtask;
  }

  static String checkpointName(long checkpointId) {
    return "flink-" + checkpointId;
  }

  /** Whether the group's stream is ready for {@link #call}, or was when it was first opened. */
  boolean isAvailable() {
    String stream = NameUtils.getStreamForReaderGroup(group.name());
    return synchronizer != null
        || connection.request(
            "look up reader group '" + group + "'",
            () ->
                connection
                    .controller()
                    .checkStreamExists(group.scope(), stream)
                    .thenCompose(
                        exists ->
                            exists
                                ? connection
                                    .controller()
                                    .getCurrentSegments(group.scope(), stream)
                                    .handle((segments, failure) -> failure == null)
                                : CompletableFuture.completedFuture(false)));
  }

  /** Runs idempotent work on the state, under the connection's deadline. */
  <T> T call(String verb, Function<StateSynchronizer<ReaderGroupState>, T> work) {
    return connection.call(
        verb + " reader group '" + group + "'",
        () -> {
          inUse.lock();
          try {
            if (synchronizer == null) {
              synchronizer = open();
            }
            return work.apply(synchronizer);
          } finally {
            inUse.unlock();
          }
        });
  }

  private StateSynchronizer<ReaderGroupState> open() {
    // The factory is not closed: it owns nothing, and would close the connection's pool.
    return new ClientFactoryImpl(group.scope(), connection.controller(), connection.pool())
        .createStateSynchronizer(
            NameUtils.getStreamForReaderGroup(group.name()),
            new ReaderGroupStateUpdatesSerializer(),
            new ReaderGroupStateInitSerializer(),
            SynchronizerConfig.builder().readBufferSize(READ_BUFFER_BYTES).build());
  }

  /** A call that is stuck holds the client's locks; closing the connection ends that one. */
  @Override
  public void close() {
    if (inUse.tryLock()) {
      try {
        if (synchronizer != null) {
          synchronizer.close();
        }
      } finally {
        inUse.unlock();
      }
    }
  }
}
