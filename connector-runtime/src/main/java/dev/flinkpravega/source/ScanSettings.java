package dev.flinkpravega.source;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.flink.JobTraits;
import java.io.Serializable;
import java.time.Duration;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** What a source reads, and how. {@link PravegaSourceBuilder} says what each setting means. */
@Internal
public final class ScanSettings implements Serializable {
  private static final long serialVersionUID = 1L;

  private final ConnectionSettings connection;
  private final StreamSelection streams;
  private final @Nullable StreamCreation creation;
  private final Position start;
  private final @Nullable Position end;
  private final long limit;
  private final @Nullable Boolean checkpointing;
  private final boolean unalignedCheckpoints;
  private final boolean keyOrder;
  private final OnTruncation onTruncation;
  private final OnDecodeError onDecodeError;
  private final @Nullable StreamName deadLetterStream;
  private final @Nullable String commitBookmark;
  private final boolean holdRetention;
  private final String groupPrefix;
  private final Duration markerTimeout;
  private boolean movesAfterCommits;

  ScanSettings(
      ConnectionSettings connection, StreamSelection streams, PravegaSourceBuilder<?> from) {
    this.connection = connection;
    this.streams = streams;
    creation = from.creation;
    start = from.start;
    end = from.end;
    limit = from.limit;
    checkpointing = from.checkpointing;
    unalignedCheckpoints = from.unalignedCheckpoints;
    keyOrder = from.keyOrder;
    onTruncation = from.onTruncation;
    onDecodeError = from.onDecodeError;
    deadLetterStream = from.deadLetterStream;
    commitBookmark = from.commitBookmark;
    holdRetention = from.holdRetention;
    groupPrefix = from.groupPrefix;
    markerTimeout = from.markerTimeout;
  }

  public ConnectionSettings connection() {
    return connection;
  }

  public StreamSelection streams() {
    return streams;
  }

  public @Nullable StreamCreation creation() {
    return creation;
  }

  public Position start() {
    return start;
  }

  /** Null for an unbounded read. */
  public @Nullable Position end() {
    return end;
  }

  /** The number of records after which to stop, or {@code Long.MAX_VALUE}. */
  public long limit() {
    return limit;
  }

  /** Whether more streams may turn up while the job runs. */
  public boolean discovers() {
    return end == null && !streams.discoveryInterval().isZero();
  }

  public boolean isLimited() {
    return limit != Long.MAX_VALUE;
  }

  /**
   * For batch jobs, and for a source inside another, where no reader reports on the job. A bounded
   * read is then planned to need no checkpoint.
   */
  public JobTraits assumedJob(boolean inGroup) {
    boolean checkpoints = end == null && (checkpointing == null ? inGroup : checkpointing);
    return new JobTraits(checkpoints, unalignedCheckpoints, false, false);
  }

  /**
   * Whether segments that may merge have to be in one subtask, because the job could not order two
   * subtasks' rows of a key. A limited read has one subtask anyway.
   */
  public boolean confinesStreams(JobTraits job) {
    return keyOrder && !job.hasAlignedCheckpoints() && !isLimited();
  }

  /** Whether a segment changes subtask only once its rows are committed in other tasks too. */
  public boolean movesAfterCommits() {
    return movesAfterCommits;
  }

  void moveAfterCommits() {
    movesAfterCommits = true;
  }

  public OnTruncation onTruncation() {
    return onTruncation;
  }

  public OnDecodeError onDecodeError() {
    return onDecodeError;
  }

  public @Nullable StreamName deadLetterStream() {
    return deadLetterStream;
  }

  public @Nullable String commitBookmark() {
    return commitBookmark;
  }

  public boolean holdRetention() {
    return holdRetention;
  }

  public String groupPrefix() {
    return groupPrefix;
  }

  public Duration markerTimeout() {
    return markerTimeout;
  }
}
