package dev.flinkpravega.source.plan;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.group.ReaderGroupAdmin;
import java.util.function.Predicate;
import org.apache.flink.annotation.Internal;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Deletes the reader groups that a job's earlier enumerators left on the server. */
@Internal
public final class GroupSweeper {
  private static final Logger LOG = LoggerFactory.getLogger(GroupSweeper.class);

  private GroupSweeper() {}

  /**
   * Deletes the groups, and blocks. A failure is only logged, because a leftover group costs the
   * server a small stream and loses no row.
   */
  public static void sweep(
      PravegaConnection connection, StreamName family, Predicate<String> keep) {
    try {
      ReaderGroupAdmin groups = new ReaderGroupAdmin(connection);
      groups.list(family.scope()).stream()
          .filter(name -> name.startsWith(family.name() + "-") && !keep.test(name))
          .forEach(name -> groups.delete(family.scope(), name));
    } catch (PravegaException e) {
      if (!connection.isClosed()) {
        LOG.warn(
            "Could not delete the old reader groups {}-*. Call sys.drop_reader_group to "
                + "delete them.",
            family,
            e);
      }
    }
  }
}
