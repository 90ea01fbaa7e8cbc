package dev.flinkpravega.client.read;

import static dev.flinkpravega.client.connection.PravegaConnection.onCompletion;

import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.Failures;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.client.stream.SegmentId;
import io.pravega.client.security.auth.DelegationTokenProvider;
import io.pravega.shared.protocol.netty.Reply;
import io.pravega.shared.protocol.netty.WireCommands;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Reads one segment's bytes from its segment store, without a thread of its own.
 *
 * <p>A read at the tail is answered only when data arrives, so it cannot have a deadline. Instead,
 * a probe asks for the segment's length every few seconds, and the probe has a deadline.
 * Thread-safe.
 */
final class SegmentChannel implements AutoCloseable {
  private static final long PROBE_MILLIS = 3000;

  private final PravegaConnection connection;
  private final SegmentId segment;
  private final String wireName;
  private final SegmentRequests requests;
  private final CompletableFuture<Void> measured = new CompletableFuture<>();
  private volatile boolean closed;
  private volatile @Nullable Read outstanding;
  private volatile long length = -1;
  private volatile boolean sealed;

  SegmentChannel(PravegaConnection connection, SegmentId segment, DelegationTokenProvider token) {
    this.connection = connection;
    this.segment = segment;
    this.wireName = segment.toPravega().getScopedName();
    requests = new SegmentRequests(connection, segment, token);
  }

  SegmentId segment() {
    return segment;
  }

  /** The length when it was last asked for, or -1 before that. */
  long length() {
    return length;
  }

  /** Completes when the length is first known, or the segment is found to be gone. */
  CompletableFuture<Void> measured() {
    return measured;
  }

  boolean isSealed() {
    return sealed;
  }

  /** Starts a read. Only one may be outstanding at a time. */
  CompletableFuture<Chunk> read(long offset, int bytes) {
    Read read = new Read(offset, bytes);
    boolean first = outstanding == null;
    outstanding = read;
    if (first) {
      sendAfterProbe(read);
      connection.after(PROBE_MILLIS, () -> watch(null));
    } else {
      send(read);
    }
    return read.result;
  }

  private void sendAfterProbe(Read read) {
    onCompletion(
        probe(),
        (exists, failure) -> {
          if (failure != null) {
            measured.completeExceptionally(failure);
            read.result.completeExceptionally(failure);
            return;
          }
          measured.complete(null);
          if (!exists) {
            read.result.complete(Chunk.truncated(Chunk.GONE));
          } else if (read.offset > length) {
            read.result.completeExceptionally(
                new UnrecoverableException(
                    String.format(
                        "Cannot read segment %s from offset %d: it has only %d bytes. The position"
                            + " belongs to another stream of this name. Start without the savepoint,"
                            + " cut or bookmark that gave it.",
                        segment, read.offset, length)));
          } else {
            send(read);
          }
        });
  }

  private void send(Read read) {
    if (closed || read.result.isDone()) {
      return;
    }
    onCompletion(
        requests
            .send(
                (id, pass) ->
                    new WireCommands.ReadSegment(wireName, read.offset, read.bytes, pass, id))
            .thenCompose(reply -> toChunk(read, reply)),
        (chunk, failure) -> {
          if (failure == null) {
            read.result.complete(chunk);
          } else if (Failures.isTransient(failure)) {
            retry(read, failure, () -> sendAfterProbe(read));
          } else {
            read.result.completeExceptionally(failure);
          }
        });
  }

  /**
   * Retries a read. It has a deadline only once its bytes are known to exist; at the tail, only the
   * probes have one.
   */
  private void retry(Read read, @Nullable Throwable failure, Runnable again) {
    Retries retries = read.retries;
    if (retries == null || (retries.isOver() && !read.hadBytes)) {
      retries = connection.retries();
      read.retries = retries;
    }
    if (!read.hadBytes && (sealed || length > read.offset)) {
      read.hadBytes = true;
      read.retries = connection.retries();
    }
    if (retries.isOver()) {
      read.result.completeExceptionally(
          connection.unreachable(
              "read the bytes at offset " + read.offset + " of segment " + segment, null, failure));
    } else {
      connection.after(retries.nextPauseMillis(), again);
    }
  }

  private CompletableFuture<Chunk> toChunk(Read read, Reply reply) {
    if (reply instanceof WireCommands.SegmentRead) {
      WireCommands.SegmentRead data = (WireCommands.SegmentRead) reply;
      byte[] bytes = new byte[Math.min(read.bytes, data.getData().readableBytes())];
      data.getData().readBytes(bytes);
      data.release();
      return data.isEndOfSegment()
          ? confirmEnd(read, bytes)
          : CompletableFuture.completedFuture(Chunk.of(bytes, false));
    }
    if (reply instanceof WireCommands.SegmentIsSealed) {
      return confirmEnd(read, new byte[0]);
    }
    if (reply instanceof WireCommands.SegmentIsTruncated) {
      // The reply's own start offset is not always filled in.
      return probeStart().thenApply(Chunk::truncated);
    }
    if (reply instanceof WireCommands.NoSuchSegment) {
      return CompletableFuture.completedFuture(Chunk.truncated(Chunk.GONE));
    }
    return CompletableFuture.failedFuture(requests.unexpected(reply));
  }

  /**
   * Confirms the end of the segment with a probe, because moving on to the successors too early
   * would skip events.
   */
  private CompletableFuture<Chunk> confirmEnd(Read read, byte[] bytes) {
    return probe()
        .thenApply(
            exists -> Chunk.of(bytes, !exists || (sealed && read.offset + bytes.length >= length)));
  }

  /**
   * Probes every few seconds, and repeats a read that is stuck. {@code overdue} is the read that
   * already had data waiting at the previous probe.
   */
  private void watch(@Nullable Read overdue) {
    if (closed) {
      return;
    }
    onCompletion(
        probe(),
        (exists, failure) -> {
          Read read = Objects.requireNonNull(outstanding);
          if (failure != null && !read.result.isDone()) {
            read.result.completeExceptionally(failure);
          }
          boolean waiting =
              failure == null
                  && !read.result.isDone()
                  && (!exists || sealed || length > read.offset);
          if (waiting && read == overdue) {
            retry(read, null, () -> send(read));
          }
          connection.after(PROBE_MILLIS, () -> watch(waiting ? read : null));
        });
  }

  /** Updates the segment's length, and returns whether the segment exists. */
  CompletableFuture<Boolean> probe() {
    return probeStart().thenApply(start -> start != Chunk.GONE);
  }

  private CompletableFuture<Long> probeStart() {
    return connection.requestAsync(
        "read segment " + segment,
        () ->
            requests
                .send((id, pass) -> new WireCommands.GetStreamSegmentInfo(id, wireName, pass))
                .thenCompose(this::noteInfo));
  }

  private synchronized CompletableFuture<Long> noteInfo(Reply reply) {
    if (reply instanceof WireCommands.NoSuchSegment) {
      return CompletableFuture.completedFuture(Chunk.GONE);
    }
    if (!(reply instanceof WireCommands.StreamSegmentInfo)) {
      return CompletableFuture.failedFuture(requests.unexpected(reply));
    }
    WireCommands.StreamSegmentInfo info = (WireCommands.StreamSegmentInfo) reply;
    length = Math.max(length, info.getWriteOffset());
    sealed = sealed || info.isSealed();
    return CompletableFuture.completedFuture(
        info.exists() && !info.isDeleted() ? info.getStartOffset() : Chunk.GONE);
  }

  @Override
  public void close() {
    closed = true;
    requests.close();
  }

  private static final class Read {
    final long offset;
    final int bytes;
    final CompletableFuture<Chunk> result = new CompletableFuture<>();
    volatile @Nullable Retries retries;
    volatile boolean hadBytes;

    Read(long offset, int bytes) {
      this.offset = offset;
      this.bytes = bytes;
    }
  }

  /**
   * The answer to a read: bytes, which may be the segment's last, or news that they were removed.
   */
  static final class Chunk {
    /** The first offset of a segment that has been deleted entirely. */
    static final long GONE = Long.MAX_VALUE;

    final byte[] bytes;
    final boolean last;

    /** The first offset that is left, or -1 if the bytes were there. */
    final long truncatedAt;

    private Chunk(byte[] bytes, boolean last, long truncatedAt) {
      this.bytes = bytes;
      this.last = last;
      this.truncatedAt = truncatedAt;
    }

    static Chunk of(byte[] bytes, boolean last) {
      return new Chunk(bytes, last, -1);
    }

    static Chunk truncated(long firstOffset) {
      return new Chunk(new byte[0], false, firstOffset);
    }
  }
}
