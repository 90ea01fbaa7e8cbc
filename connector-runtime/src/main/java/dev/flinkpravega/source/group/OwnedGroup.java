package dev.flinkpravega.source.group;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.group.GroupLeader;
import dev.flinkpravega.client.group.ReaderGroupAdmin;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.source.plan.Closing;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One reader group on the server, from its creation to its deletion. */
final class OwnedGroup implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(OwnedGroup.class);

  private final PravegaConnection connection;
  private final StreamName name;
  private final CompletableFuture<GroupLeader> leader = new CompletableFuture<>();

  OwnedGroup(PravegaConnection connection, StreamName family) {
    this.connection = connection;
    name =
        StreamName.of(
            family.scope(), family.name() + "-" + UUID.randomUUID().toString().substring(0, 8));
  }

  StreamName name() {
    return name;
  }

  /**
   * Creates the group, and blocks. Readers need not wait for it, because they use the group only at
   * checkpoints.
   */
  void create(Set<StreamName> streams, List<Map<SegmentId, Long>> assignedSegments) {
    try {
      leader.complete(GroupLeader.create(connection, name, streams, assignedSegments));
    } catch (RuntimeException e) {
      leader.completeExceptionally(e);
      throw e;
    }
  }

  GroupLeader leader() {
    return connection.await("create reader group '" + name + "'", leader);
  }

  /**
   * Deletes the group. If that fails, the job's next attempt deletes it. May be called from any
   * thread.
   */
  @Override
  public void close() {
    try {
      // Waits for a creation in progress, which could otherwise finish after the deletion.
      connection.await("create reader group '" + name + "'", leader, Closing.STEP_WAIT).close();
    } catch (PravegaException e) {
      LOG.debug("Reader group '{}' may not exist.", name, e);
    }
    // Uses a new connection, because the main one is closed after a call that timed out.
    try (PravegaConnection own = connection.another(Closing.STEP_WAIT)) {
      new ReaderGroupAdmin(own).delete(name.scope(), name.name());
    } catch (PravegaException e) {
      LOG.warn(
          "Could not delete reader group '{}'. A restart of this job deletes it; "
              + "otherwise call sys.drop_reader_group.",
          name,
          e);
    }
  }
}
