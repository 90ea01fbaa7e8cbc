package dev.flinkpravega.source;

import org.apache.flink.annotation.PublicEvolving;

/** How a source keeps its position, and so how it recovers. */
@PublicEvolving
public enum Assignment {
  /**
   * {@link #SEGMENTS} for bounded reads, jobs without checkpoints and watermark alignment; else
   * {@link #READER_GROUP}.
   */
  AUTO,
  /** In a Pravega reader group, with externally induced checkpoints. The whole job restarts. */
  READER_GROUP,
  /** In each subtask's state. Creates nothing on the server, and a region restarts alone. */
  SEGMENTS
}
