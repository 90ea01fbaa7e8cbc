package dev.flinkpravega.source;

import org.apache.flink.annotation.PublicEvolving;

/** How a source keeps its position, and so how it recovers. */
@PublicEvolving
public enum Assignment {
  /**
   * {@link #READER_GROUP} for an unbounded read without watermark alignment whose builder got
   * {@code checkpointing(true)}; else {@link #SEGMENTS}.
   */
  AUTO,
  /** In a Pravega reader group, with externally induced checkpoints. The whole job restarts. */
  READER_GROUP,
  /** In each subtask's state. Creates nothing on the server, and a region restarts alone. */
  SEGMENTS
}
