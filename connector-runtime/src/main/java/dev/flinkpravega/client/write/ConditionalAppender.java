package dev.flinkpravega.client.write;

import dev.flinkpravega.client.connection.Failures;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.SegmentId;
import io.netty.buffer.Unpooled;
import io.pravega.client.connection.impl.RawClient;
import io.pravega.client.security.auth.DelegationTokenProvider;
import io.pravega.client.security.auth.DelegationTokenProviderFactory;
import io.pravega.shared.protocol.netty.Reply;
import io.pravega.shared.protocol.netty.WireCommandType;
import io.pravega.shared.protocol.netty.WireCommands;
import io.pravega.shared.security.auth.AccessOperation;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Appends events to one segment only if that has a given length. A lost reply does no harm: the
 * same append cannot succeed twice. One thread uses it.
 */
@Internal
public final class ConditionalAppender implements AutoCloseable {
  private final PravegaConnection connection;
  private final SegmentId segment;
  private final DelegationTokenProvider token;
  private volatile @Nullable Writer writer;

  public ConditionalAppender(PravegaConnection connection, SegmentId segment) {
    this.connection = connection;
    this.segment = segment;
    token =
        DelegationTokenProviderFactory.create(
            connection.controller(), segment.toPravega(), AccessOperation.WRITE);
  }

  /**
   * Appends all events or none. Returns false if the segment is sealed or has grown, even if it
   * grew by these same events.
   */
  public boolean append(long length, List<byte[]> events) {
    ByteBuffer frames =
        ByteBuffer.allocate(
            events.stream()
                .mapToInt(event -> WireCommands.TYPE_PLUS_LENGTH_SIZE + event.length)
                .sum());
    events.forEach(
        event -> frames.putInt(WireCommandType.EVENT.getCode()).putInt(event.length).put(event));
    return connection.request(
        "append to segment " + segment,
        () ->
            token.retrieveToken().thenCompose(pass -> writer(pass).append(length, frames.array())));
  }

  private Writer writer(String pass) {
    Writer current = writer;
    if (current == null || current.client.isClosed()) {
      current = new Writer(pass);
      writer = current;
    }
    return current;
  }

  @Override
  public void close() {
    Writer current = writer;
    if (current != null) {
      current.client.close();
    }
  }

  private final class Writer {
    final UUID id = UUID.randomUUID();
    final RawClient client =
        new RawClient(connection.controller(), connection.pool(), segment.toPravega());
    final CompletableFuture<Reply> setUp;

    Writer(String pass) {
      long request = client.getFlow().getNextSequenceNumber();
      setUp =
          client.sendRequest(
              request,
              new WireCommands.SetupAppend(request, id, segment.toPravega().getScopedName(), pass));
    }

    CompletableFuture<Boolean> append(long length, byte[] frames) {
      return setUp
          .thenCompose(
              reply -> reply instanceof WireCommands.AppendSetup ? send(length, frames) : setUp)
          .thenApply(this::isStored);
    }

    private CompletableFuture<Reply> send(long length, byte[] frames) {
      long request = client.getFlow().getNextSequenceNumber();
      return client.sendRequest(
          request,
          new WireCommands.ConditionalBlockEnd(
              id, request & Integer.MAX_VALUE, length, Unpooled.wrappedBuffer(frames), request));
    }

    private boolean isStored(Reply reply) {
      if (reply instanceof WireCommands.DataAppended
          || reply instanceof WireCommands.ConditionalCheckFailed) {
        return reply instanceof WireCommands.DataAppended;
      }
      client.close();
      if (reply instanceof WireCommands.SegmentIsSealed
          || reply instanceof WireCommands.NoSuchSegment) {
        return false;
      }
      token.signalTokenExpired();
      throw new CompletionException(Failures.ofReply(reply));
    }
  }
}
