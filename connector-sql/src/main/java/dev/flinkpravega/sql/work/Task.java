package dev.flinkpravega.sql.work;

import dev.flinkpravega.client.connection.PravegaConnection;
import java.io.Serializable;
import org.apache.flink.annotation.Internal;

/**
 * Work that is led from one place. It stores no state in Flink, so it must be safe to run again.
 */
@Internal
public interface Task extends Serializable {
  /** Blocks, and ends soon after an interrupt. */
  void run(PravegaConnection connection, Workers workers) throws Exception;
}
