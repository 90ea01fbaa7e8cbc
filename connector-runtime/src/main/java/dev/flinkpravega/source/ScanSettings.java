package dev.flinkpravega.source;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.Rewrite;
import dev.flinkpravega.client.history.RewriteStart;
import dev.flinkpravega.flink.JobTraits;
import java.io.Serializable;
import java.time.Duration;
import java.util.Optional;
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
  private final int rateLimit;
  private final EventRows eventRows;
  private final boolean resumesAtBookmark;
  private final boolean readsKeptHistory;
  private final @Nullable Boolean checkpointing;
  private final boolean unalignedCheckpoints;
  private final boolean keyOrder;
  private final boolean sharesSegments;
  private final IndexUse index;
  private final OnTruncation onTruncation;
  private final OnDecodeError onDecodeError;
  private final @Nullable StreamName deadLetterStream;
  private final @Nullable String commitBookmark;
  private final boolean holdRetention;
  private final String groupPrefix;
  private final Duration markerTimeout;
  private final boolean createsDeadLetterStream;
  private @Nullable RewriteStart rewrite;
  private EventCheck rewriteCheck = EventCheck.NONE;

  ScanSettings(
      ConnectionSettings connection, StreamSelection streams, PravegaSourceBuilder<?> from) {
    this.connection = connection;
    this.streams = streams;
    creation = from.creation;
    start = from.start;
    end = from.end;
    limit = from.limit;
    rateLimit = from.rateLimit;
    eventRows = from.eventRows;
    resumesAtBookmark = from.resumesAtBookmark;
    readsKeptHistory = from.readsKeptHistory;
    checkpointing = from.checkpointing;
    unalignedCheckpoints = from.unalignedCheckpoints;
    keyOrder = from.keyOrder;
    // Bookmarks and Pravega's watermarks need a single position in each segment.
    sharesSegments =
        !keyOrder
            && end != null
            && limit == Long.MAX_VALUE
            && from.commitBookmark == null
            && !from.pravegaWatermarks;
    index = from.index;
    onTruncation = from.onTruncation;
    onDecodeError = from.onDecodeError;
    deadLetterStream = from.deadLetterStream;
    createsDeadLetterStream = from.createsDeadLetterStream;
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

  public EventRows eventRows() {
    return eventRows;
  }

  /**
   * The most events, or {@linkplain EventRows#PACKED rows}, that the whole source reads per second.
   * Zero means no limit.
   */
  public int rateLimit() {
    return rateLimit;
  }

  /** Whether the read starts at its {@link #commitBookmark}, where that exists. */
  public boolean resumesAtBookmark() {
    return resumesAtBookmark;
  }

  /** Whether the read includes events that compactions and overwrites have made obsolete. */
  public boolean readsKeptHistory() {
    return readsKeptHistory;
  }

  /** Whether more streams may turn up while the job runs. */
  public boolean discovers() {
    return end == null && !streams.discoveryInterval().isZero();
  }

  public boolean isLimited() {
    return limit != Long.MAX_VALUE;
  }

  /**
   * Returns the traits to assume when no reader reports them: in a batch job, or inside another
   * source. A bounded read is then planned so that it needs no checkpoint.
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

  /** Whether the read is split into byte ranges, regardless of segments and their order. */
  public boolean sharesSegments() {
    return sharesSegments;
  }

  public IndexUse index() {
    return index;
  }

  /**
   * Returns the statement that this read belongs to, if it replaces rows of this stream. May block.
   */
  public Optional<Rewrite> rewriteOf(PravegaConnection server, StreamName stream) {
    return Optional.ofNullable(rewrite)
        .filter(own -> own.stream().equals(stream) && own.isAt(server))
        .map(RewriteStart::get);
  }

  /** Lets the statement that this read is part of refuse an event of its stream. */
  public void checkForRewrite(Event event) {
    if (rewrite != null && rewrite.stream().equals(event.stream())) {
      rewriteCheck.check(event);
    }
  }

  void feed(RewriteStart statement, EventCheck check) {
    if (end != null && streams.contains(statement.stream())) {
      if (rewrite != null) {
        throw new IllegalArgumentException(
            "One scan feeds two statements that replace rows of the streams that it reads. Run them one after the other.");
      }
      rewrite = statement;
      rewriteCheck = check;
    }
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

  /** How to create the dead-letter stream if it is missing. Null means that it must exist. */
  public @Nullable StreamCreation deadLetterCreation() {
    return creation == null && createsDeadLetterStream ? StreamCreation.withSegments(1) : creation;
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
