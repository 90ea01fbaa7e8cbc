package dev.flinkpravega.client.group;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import io.pravega.client.admin.impl.ReaderGroupManagerImpl.ReaderGroupStateInitSerializer;
import io.pravega.client.admin.impl.ReaderGroupManagerImpl.ReaderGroupStateUpdatesSerializer;
import io.pravega.client.connection.impl.ConnectionPool;
import io.pravega.client.control.impl.Controller;
import io.pravega.client.security.auth.DelegationTokenProvider;
import io.pravega.client.security.auth.DelegationTokenProviderFactory;
import io.pravega.client.segment.impl.ConditionalOutputStreamFactoryImpl;
import io.pravega.client.segment.impl.Segment;
import io.pravega.client.segment.impl.SegmentInputStreamFactoryImpl;
import io.pravega.client.segment.impl.SegmentMetadataClientFactoryImpl;
import io.pravega.client.segment.impl.SegmentOutputStreamFactoryImpl;
import io.pravega.client.state.StateSynchronizer;
import io.pravega.client.state.impl.RevisionedStreamClientImpl;
import io.pravega.client.state.impl.StateSynchronizerImpl;
import io.pravega.client.state.impl.UpdateOrInitSerializer;
import io.pravega.client.stream.EventWriterConfig;
import io.pravega.client.stream.impl.ReaderGroupState;
import io.pravega.shared.NameUtils;
import io.pravega.shared.security.auth.AccessOperation;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One client's view of a reader group's shared state. It is opened at first use. */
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

  /**
   * Names the second checkpoint, which carries the row numbers of positions inside events. A
   * Pravega checkpoint holds only one number for each segment. The suffix keeps Pravega from
   * treating the row numbers as offsets.
   */
  static String rowsCheckpointName(long checkpointId) {
    return checkpointName(checkpointId) + "_SILENT_";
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

  /**
   * Builds the synchronizer without a {@code ClientFactoryImpl}, which starts a thread that ends
   * only when the factory closes the whole connection.
   */
  private StateSynchronizer<ReaderGroupState> open() {
    Controller controller = connection.controller();
    ConnectionPool pool = connection.pool();
    Segment segment = stateSegment();
    EventWriterConfig writing =
        // By default the client's backoff grows to 20 s. The deadline of call() ends the retries.
        EventWriterConfig.builder().maxBackoffMillis(1000).retryAttempts(Integer.MAX_VALUE).build();
    DelegationTokenProvider tokens =
        DelegationTokenProviderFactory.create(controller, segment, AccessOperation.READ_WRITE);
    return new StateSynchronizerImpl<>(
        segment,
        new RevisionedStreamClientImpl<>(
            segment,
            new SegmentInputStreamFactoryImpl(controller, pool)
                .createEventReaderForSegment(segment, READ_BUFFER_BYTES),
            new SegmentOutputStreamFactoryImpl(controller, pool),
            new ConditionalOutputStreamFactoryImpl(controller, pool)
                .createConditionalOutputStream(segment, tokens, writing),
            new SegmentMetadataClientFactoryImpl(controller, pool)
                .createSegmentMetadataClient(segment, tokens),
            new UpdateOrInitSerializer<>(
                new ReaderGroupStateUpdatesSerializer(), new ReaderGroupStateInitSerializer()),
            writing,
            tokens,
            connection.config()));
  }

  private Segment stateSegment() {
    return connection
        .controller()
        .getCurrentSegments(group.scope(), NameUtils.getStreamForReaderGroup(group.name()))
        .join() // The deadline of call() covers this wait.
        .getSegments()
        .stream()
        .findAny()
        .orElseThrow(() -> new PravegaException("Reader group '" + group + "' is being deleted."));
  }

  /**
   * Closes the synchronizer unless a call is using it. A stuck call holds the client's locks, and
   * ends only when the connection is closed.
   */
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
