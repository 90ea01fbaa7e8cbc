package dev.flinkpravega.sql.work;

import dev.flinkpravega.client.connection.PravegaConnection;
import java.io.Serializable;
import org.apache.flink.annotation.Internal;

/**
 * Work that one thread coordinates and distributes to {@link Workers}. It stores no state in Flink,
 * so it must be safe to run again.
 */
@Internal
public interface Task extends Serializable {
  /** Runs the task. It blocks, and must end soon after an interrupt. */
  void run(PravegaConnection connection, Workers workers) throws Exception;
}
