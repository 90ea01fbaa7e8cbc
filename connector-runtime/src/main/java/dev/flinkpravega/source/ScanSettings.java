package dev.flinkpravega.source;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.client.StreamName;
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
  private final @Nullable Boolean checkpointing;
  private final boolean unalignedCheckpoints;
  private final OnTruncation onTruncation;
  private final OnDecodeError onDecodeError;
  private final @Nullable StreamName deadLetterStream;
  private final @Nullable String commitBookmark;
  private final boolean holdRetention;
  private final String groupPrefix;
  private final Duration markerTimeout;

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

  /** Empty if the program did not say. */
  public Optional<Boolean> checkpointing() {
    return Optional.ofNullable(checkpointing);
  }

  public boolean hasUnalignedCheckpoints() {
    return unalignedCheckpoints;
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
