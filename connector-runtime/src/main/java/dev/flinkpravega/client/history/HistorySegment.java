package dev.flinkpravega.client.history;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.read.SegmentRequests;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.write.ConditionalAppender;
import io.pravega.client.security.auth.DelegationTokenProviderFactory;
import io.pravega.shared.NameUtils;
import io.pravega.shared.protocol.netty.Reply;
import io.pravega.shared.protocol.netty.Request;
import io.pravega.shared.protocol.netty.WireCommand;
import io.pravega.shared.protocol.netty.WireCommands;
import io.pravega.shared.security.auth.AccessOperation;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.concurrent.CompletionException;
import java.util.function.BiFunction;

/**
 * The segment that stores a stream's log. It has the stream's name and an epoch that the stream
 * never reaches. The controller does not know this segment, so no reader of the stream sees it. A
 * segment store grants access by name, so the log needs no permission of its own.
 */
final class HistorySegment implements AutoCloseable {
  private static final long ID = NameUtils.computeSegmentId(0, Integer.MAX_VALUE);
  private static final int LARGEST_READ = 256 << 10;
  private static final int TRIES_FOR_THE_TIME = 5;

  /** The attribute in which a segment store records when it created a segment. */
  private static final UUID CREATION_TIME = new UUID(Long.MIN_VALUE, 0);

  private final PravegaConnection connection;
  private final StreamName stream;
  private final String name;
  private final SegmentRequests reads;
  private final SegmentRequests changes;
  private final ConditionalAppender appender;
  private boolean missing;

  HistorySegment(PravegaConnection connection, StreamName stream) {
    this.connection = connection;
    this.stream = stream;
    SegmentId segment = new SegmentId(stream, ID);
    name = segment.toPravega().getScopedName();
    reads = requests(segment, AccessOperation.READ);
    changes = requests(segment, AccessOperation.WRITE);
    appender = new ConditionalAppender(connection, segment);
  }

  private SegmentRequests requests(SegmentId segment, AccessOperation access) {
    return new SegmentRequests(
        connection,
        segment,
        DelegationTokenProviderFactory.create(
            connection.controller(), segment.toPravega(), access));
  }

  /** The offsets between which the segment has bytes. Both are 0 if it does not exist. */
  static final class Extent {
    final long start;
    final long end;

    private Extent(long start, long end) {
      this.start = start;
      this.end = end;
    }
  }

  Extent extent() {
    Reply reply =
        ask(
            reads,
            (id, pass) -> new WireCommands.GetStreamSegmentInfo(id, name, pass),
            WireCommands.StreamSegmentInfo.class);
    missing = !(reply instanceof WireCommands.StreamSegmentInfo);
    if (!missing) {
      WireCommands.StreamSegmentInfo info = (WireCommands.StreamSegmentInfo) reply;
      return new Extent(info.getStartOffset(), info.getWriteOffset());
    }
    return new Extent(0, 0);
  }

  /** Whether the segment was missing at the latest call of {@link #extent}. */
  boolean isMissing() {
    return missing;
  }

  /** Reads bytes that must already have been written. Empty if some of them have been removed. */
  Optional<ByteBuffer> read(long from, long until) {
    ByteBuffer bytes = ByteBuffer.allocate(Math.toIntExact(until - from));
    while (bytes.hasRemaining()) {
      long offset = from + bytes.position();
      int wanted = Math.min(LARGEST_READ, bytes.remaining());
      Reply reply =
          ask(
              reads,
              (id, pass) -> new WireCommands.ReadSegment(name, offset, wanted, pass, id),
              WireCommands.SegmentRead.class);
      if (!(reply instanceof WireCommands.SegmentRead)) {
        return Optional.empty();
      }
      WireCommands.SegmentRead data = (WireCommands.SegmentRead) reply;
      int count = Math.min(wanted, data.getData().readableBytes());
      data.getData().readBytes(bytes.array(), bytes.position(), count);
      data.release();
      if (count == 0 && extent().end < until) {
        return Optional.empty();
      }
      bytes.position(bytes.position() + count);
    }
    return Optional.of(bytes.flip());
  }

  /** Appends only if the segment has this length. False means "read again". */
  boolean append(long length, List<byte[]> events) {
    if (missing) {
      create();
    }
    return appender.append(length, events);
  }

  void create() {
    ask(
        changes,
        (id, pass) ->
            new WireCommands.CreateSegment(
                id, name, WireCommands.CreateSegment.NO_SCALE, 0, pass, 0),
        WireCommands.SegmentCreated.class);
  }

  void truncate(long offset) {
    ask(
        changes,
        (id, pass) -> new WireCommands.TruncateSegment(id, name, offset, pass),
        WireCommands.SegmentTruncated.class);
  }

  void delete() {
    delete(name);
  }

  private void delete(String segment) {
    ask(
        changes,
        (id, pass) -> new WireCommands.DeleteSegment(id, segment, pass),
        WireCommands.SegmentDeleted.class);
  }

  /**
   * Returns the segment store's current time. A store reveals that only as a segment's creation
   * time, so this creates a transient segment. If the socket closes early, the store deletes it.
   */
  OptionalLong storeTime() {
    for (int tries = 0; tries < TRIES_FOR_THE_TIME; tries++) {
      Reply made =
          ask(
              changes,
              (id, pass) ->
                  new WireCommands.CreateTransientSegment(id, UUID.randomUUID(), name, pass),
              WireCommands.SegmentCreated.class);
      if (!(made instanceof WireCommands.SegmentCreated)) {
        continue;
      }
      String temporary = ((WireCommands.SegmentCreated) made).getSegment();
      Reply time =
          ask(
              changes,
              (id, pass) ->
                  new WireCommands.GetSegmentAttribute(id, temporary, CREATION_TIME, pass),
              WireCommands.SegmentAttribute.class);
      if (time instanceof WireCommands.SegmentAttribute) {
        delete(temporary);
        long millis = ((WireCommands.SegmentAttribute) time).getValue();
        return millis > 0 ? OptionalLong.of(millis) : OptionalLong.empty();
      }
    }
    throw new PravegaException(
        "Could not get the time from the segment store of stream '"
            + stream
            + "', since its connection kept closing. Try again.");
  }

  /** Returns the expected reply, or one that says why there was nothing to do. */
  private <R extends Request & WireCommand> Reply ask(
      SegmentRequests requests,
      BiFunction<Long, String, R> request,
      Class<? extends Reply> expected) {
    return connection.request(
        "use the history of stream '" + stream + "'",
        () ->
            requests
                .send(request)
                .thenApply(
                    reply -> {
                      if (expected.isInstance(reply)
                          || reply instanceof WireCommands.NoSuchSegment
                          || reply instanceof WireCommands.SegmentIsTruncated
                          || reply instanceof WireCommands.SegmentAlreadyExists) {
                        return reply;
                      }
                      throw new CompletionException(requests.unexpected(reply));
                    }));
  }

  @Override
  public void close() {
    reads.close();
    changes.close();
    appender.close();
  }
}
