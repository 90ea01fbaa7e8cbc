package dev.flinkpravega.source;

import org.apache.flink.annotation.PublicEvolving;

/** How a source keeps its position, and so how it recovers. */
@PublicEvolving
public enum Assignment {
  /**
   * Chooses {@link #READER_GROUP} for an unbounded read that has {@code checkpointing(true)} and no
   * watermark alignment, and {@link #SEGMENTS} otherwise.
   */
  AUTO,
  /**
   * Keeps the position in a Pravega reader group, with externally induced checkpoints. A failure
   * restarts the whole job.
   */
  READER_GROUP,
  /**
   * Keeps the position in each subtask's state. It creates nothing on the server, and a failover
   * region can restart alone.
   */
  SEGMENTS
}
