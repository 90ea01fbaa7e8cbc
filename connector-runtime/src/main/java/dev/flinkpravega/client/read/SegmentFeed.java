package dev.flinkpravega.client.read;

import dev.flinkpravega.client.connection.PravegaConnection;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntSupplier;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** One segment's events, fetched a chunk ahead. It never blocks, and belongs to one thread. */
@Internal
public final class SegmentFeed implements AutoCloseable {
  /** Why a feed has no event to give. */
  public enum State {
    /** More may come: wait for the callback. */
    READING,
    /** The end offset or the seal was reached. */
    FINISHED,
    /** The next events were removed; see {@link #skipTruncated()}. */
    TRUNCATED
  }

  private static final int LARGE_EVENT_CHUNK = 480 << 10;

  private final PravegaConnection connection;
  private final EventRoom room;
  private final SegmentChannel channel;
  private final long end;
  private final Gaps gaps;
  private final IntSupplier chunkBytes;
  private final Runnable onReply;
  private EventFrames frames;
  private long fetched;
  private @Nullable CompletableFuture<SegmentChannel.Chunk> reply;
  private long truncatedAt = -1;
  private boolean claimsRoom;
  private boolean rewound;
  private boolean jumps;

  SegmentFeed(
      PravegaConnection connection,
      SegmentChannel channel,
      EventRoom room,
      long offset,
      long end,
      Gaps gaps,
      IntSupplier chunkBytes,
      Runnable onReply) {
    this.connection = connection;
    this.channel = channel;
    this.end = end;
    this.gaps = gaps;
    this.chunkBytes = chunkBytes;
    this.room = room;
    this.onReply = onReply;
    frames = framesFrom(offset);
    fetched = offset;
    fetch();
  }

  private EventFrames framesFrom(long offset) {
    return new EventFrames(
        channel.segment(), offset, connection.settings().maxEventBytes(), this::mayGather);
  }

  private boolean mayGather(int bytes) {
    claimsRoom = claimsRoom || bytes > chunkBytes.getAsInt();
    return !claimsRoom || room.take(onReply, bytes);
  }

  private void leaveRoom() {
    if (claimsRoom) {
      claimsRoom = false;
      room.leave(onReply);
    }
  }

  /**
   * Drops a partly read large event, so that a feed which is not being read does not block others.
   */
  public void setAside() {
    if (claimsRoom && truncatedAt < 0) {
      fetched = offset();
      frames = framesFrom(fetched);
      rewound = true;
    }
    leaveRoom();
  }

  private void fetch() {
    reply = null;
    jumps = false;
    if (fetched >= end) {
      return;
    }
    if (!gaps.ranges.isDone() || gaps.ranges.isCompletedExceptionally()) {
      reply = gaps.ranges.thenApply(known -> SegmentChannel.Chunk.of(new byte[0], false));
    } else if (gaps.resumeAt(fetched) > fetched) {
      // Skip the gap only after the events before it have been returned.
      jumps = true;
      reply = CompletableFuture.completedFuture(SegmentChannel.Chunk.of(new byte[0], false));
    } else {
      int wanted = Math.max(chunkBytes.getAsInt(), Math.min(LARGE_EVENT_CHUNK, frames.missing()));
      reply =
          channel.read(
              fetched, (int) Math.min(wanted, Math.min(end, gaps.nextAfter(fetched)) - fetched));
    }
    PravegaConnection.onCompletion(reply, (chunk, failure) -> onReply.run());
  }

  private void jump() {
    if (frames.isInsideEvent()) {
      throw frames.misplaced();
    }
    long next = Math.min(end, gaps.resumeAt(fetched));
    gaps.onSkip.accept(next - fetched);
    fetched = next;
    frames = framesFrom(next);
  }

  /** The next event of the current chunk, or null. */
  public byte @Nullable [] next() {
    byte[] event = frames.next();
    if (event != null) {
      leaveRoom();
    }
    return event;
  }

  /** Where the next event begins. */
  public long offset() {
    return frames.offset();
  }

  /**
   * Whether {@link #refill()} would find bytes, an end or a failure. If not, the callback runs when
   * that changes.
   */
  public boolean isReady() {
    return !frames.isHeldUp() && (frames.hasBytes() || reply == null || reply.isDone());
  }

  /** Takes the next chunk if the current one is used up. Returns whether there are bytes. */
  public boolean refill() {
    if (frames.isHeldUp()) {
      return true;
    }
    if (rewound && (reply == null || reply.isDone())) {
      rewound = false;
      fetch();
    }
    if (!rewound && !frames.hasBytes() && reply != null && reply.isDone()) {
      SegmentChannel.Chunk chunk = connection.await("read segment " + channel.segment(), reply);
      if (jumps) {
        jump();
      }
      truncatedAt = chunk.truncatedAt;
      frames.append(chunk.bytes);
      fetched += chunk.bytes.length;
      if (chunk.last || truncatedAt >= 0) {
        reply = null;
      } else {
        fetch();
      }
    }
    return frames.hasBytes();
  }

  /** Returns why there is no event. Call it only after {@link #refill()} has returned false. */
  public State state() {
    if (reply != null) {
      return State.READING;
    }
    if (truncatedAt >= 0) {
      return State.TRUNCATED;
    }
    if (frames.isInsideEvent()) {
      throw frames.misplaced();
    }
    return State.FINISHED;
  }

  /** Continues from the first event that is left. Returns the number of skipped bytes, if known. */
  public OptionalLong skipTruncated() {
    long from = offset();
    boolean gone = truncatedAt == SegmentChannel.Chunk.GONE;
    fetched = gone ? from : Math.min(end, Math.max(from, truncatedAt));
    frames = framesFrom(fetched);
    leaveRoom();
    truncatedAt = -1;
    if (gone) {
      return OptionalLong.empty();
    }
    fetch();
    return OptionalLong.of(fetched - from);
  }

  /** Whether the feed has returned every event that is known to be in the segment. */
  public boolean isCaughtUp() {
    return !isReady()
        && !frames.isInsideEvent()
        && channel.length() >= 0
        && fetched >= channel.length();
  }

  /** Completes when the segment's length, which {@link #pendingBytes()} needs, is first known. */
  public CompletableFuture<Void> measured() {
    return channel.measured();
  }

  /**
   * Returns the unread bytes as of a few seconds ago. Another thread may call this, and then gets
   * an approximate answer.
   */
  public long pendingBytes() {
    return Math.max(0, Math.min(end, Math.max(fetched, channel.length())) - offset());
  }

  /** Whether the segment was still taking writes a few seconds ago. */
  public boolean isOpen() {
    return channel.length() >= 0 && !channel.isSealed();
  }

  @Override
  public void close() {
    leaveRoom();
    channel.close();
  }
}
