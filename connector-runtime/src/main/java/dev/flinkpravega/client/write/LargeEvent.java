package dev.flinkpravega.client.write;

import dev.flinkpravega.client.connection.Failures;
import dev.flinkpravega.client.connection.PravegaConnection;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.pravega.client.connection.impl.RawClient;
import io.pravega.client.security.auth.DelegationTokenProviderFactory;
import io.pravega.client.segment.impl.Segment;
import io.pravega.client.stream.Serializer;
import io.pravega.shared.protocol.netty.Reply;
import io.pravega.shared.protocol.netty.Request;
import io.pravega.shared.protocol.netty.WireCommand;
import io.pravega.shared.protocol.netty.WireCommandType;
import io.pravega.shared.protocol.netty.WireCommands;
import io.pravega.shared.security.auth.AccessOperation;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.LongFunction;

/**
 * Writes an event that is too large for one append. Its parts go to a transient segment, which is
 * then merged into the stream's segment.
 *
 * <p>Each part waits for the reply to the one before. Pravega's own writer sends all parts at once
 * and then waits for a reply to each, so it hangs if the server answers two parts with one reply.
 */
final class LargeEvent {
  private final UUID writer = UUID.randomUUID();
  private final RawClient client;
  private final String target;
  private final String pass;
  private final ByteBuf frame;

  private LargeEvent(PravegaConnection connection, Segment segment, String pass, byte[] event) {
    this.pass = pass;
    client = new RawClient(connection.controller(), connection.pool(), segment);
    target = segment.getScopedName();
    frame =
        Unpooled.wrappedBuffer(
            Unpooled.copyInt(WireCommandType.EVENT.getCode(), event.length),
            Unpooled.wrappedBuffer(event));
  }

  /** Returns false if the segment is sealed. A lost reply can store the event twice. */
  static boolean write(PravegaConnection connection, Segment segment, byte[] event) {
    return connection.request(
        "write an event of " + event.length + " bytes to segment " + segment.getScopedName(),
        () ->
            DelegationTokenProviderFactory.create(
                    connection.controller(), segment, AccessOperation.WRITE)
                .retrieveToken()
                .thenCompose(pass -> new LargeEvent(connection, segment, pass, event).write()));
  }

  private CompletableFuture<Boolean> write() {
    return send(id -> new WireCommands.CreateTransientSegment(id, writer, target, pass))
        .thenCompose(
            reply ->
                reply instanceof WireCommands.SegmentCreated
                    ? writeThrough(((WireCommands.SegmentCreated) reply).getSegment())
                    : CompletableFuture.completedFuture(reply))
        .whenComplete((reply, failure) -> client.close())
        .thenApply(LargeEvent::isStored);
  }

  private CompletableFuture<Reply> writeThrough(String temporary) {
    CompletableFuture<Reply> last =
        send(id -> new WireCommands.SetupAppend(id, writer, temporary, pass));
    for (int at = 0; at < frame.readableBytes(); at += Serializer.MAX_EVENT_SIZE) {
      int offset = at;
      ByteBuf part = frame.slice(at, Math.min(Serializer.MAX_EVENT_SIZE, frame.capacity() - at));
      last =
          after(
              last,
              id ->
                  new WireCommands.ConditionalBlockEnd(
                      writer, offset / Serializer.MAX_EVENT_SIZE, offset, part, id));
    }
    return after(last, id -> new WireCommands.MergeSegments(id, target, temporary, pass));
  }

  /** Sends a request after the previous one has succeeded. Any other reply is passed on instead. */
  private <R extends Request & WireCommand> CompletableFuture<Reply> after(
      CompletableFuture<Reply> before, LongFunction<R> request) {
    return before.thenCompose(
        reply ->
            reply instanceof WireCommands.AppendSetup || reply instanceof WireCommands.DataAppended
                ? send(request)
                : before);
  }

  private <R extends Request & WireCommand> CompletableFuture<Reply> send(LongFunction<R> request) {
    long id = client.getFlow().getNextSequenceNumber();
    return client.sendRequest(id, request.apply(id));
  }

  private static boolean isStored(Reply reply) {
    if (reply instanceof WireCommands.SegmentsMerged) {
      return true;
    }
    if (reply instanceof WireCommands.SegmentIsSealed
        || reply instanceof WireCommands.NoSuchSegment) {
      return false;
    }
    throw new CompletionException(Failures.ofReply(reply));
  }
}
