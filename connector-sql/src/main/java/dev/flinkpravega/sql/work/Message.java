package dev.flinkpravega.sql.work;

import org.apache.flink.api.connector.source.SourceEvent;
import org.jspecify.annotations.Nullable;

/** A message between a job's leader and a subtask. It is never stored. */
final class Message implements SourceEvent {
  private static final long serialVersionUID = 1L;

  enum Kind {
    /** To a subtask, with its part. */
    START,
    /** To a subtask, with the answer. */
    ANSWER,
    /** To a subtask, after another part has failed. */
    ABORT,
    /** To the leader, with a question. */
    ASK,
    /** To the leader, with the text of the failure if there was one. */
    END
  }

  final Kind kind;

  /**
   * Counts the calls of {@link Workers#run}, so that a late message of an earlier one is ignored.
   */
  final long round;

  final @Nullable Object content;

  Message(Kind kind, long round, @Nullable Object content) {
    this.kind = kind;
    this.round = round;
    this.content = content;
  }
}
