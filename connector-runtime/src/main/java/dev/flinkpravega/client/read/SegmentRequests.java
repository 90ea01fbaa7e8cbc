package dev.flinkpravega.client.read;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.connection.Failures;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.SegmentId;
import io.pravega.client.connection.impl.RawClient;
import io.pravega.client.security.auth.DelegationTokenProvider;
import io.pravega.shared.protocol.netty.Reply;
import io.pravega.shared.protocol.netty.Request;
import io.pravega.shared.protocol.netty.WireCommand;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** Sends requests to the store of one segment, and connects again after a failure. Thread-safe. */
@Internal
public final class SegmentRequests implements AutoCloseable {
  private final PravegaConnection connection;
  private final SegmentId segment;
  private final DelegationTokenProvider token;
  private @Nullable RawClient client;
  private boolean closed;

  public SegmentRequests(
      PravegaConnection connection, SegmentId segment, DelegationTokenProvider token) {
    this.connection = connection;
    this.segment = segment;
    this.token = token;
  }

  /**
   * Builds a request from its id and an access token, and sends it. The caller sets the deadline.
   */
  public <R extends Request & WireCommand> CompletableFuture<Reply> send(
      BiFunction<Long, String, R> request) {
    return token
        .retrieveToken()
        .thenCompose(
            pass -> {
              RawClient current = client();
              long id = current.getFlow().getNextSequenceNumber();
              return current.sendRequest(id, request.apply(id, pass));
            });
  }

  /** See {@link Failures#ofReply}. The next request gets a new token. */
  public Exception unexpected(Reply reply) {
    token.signalTokenExpired();
    return Failures.ofReply(reply);
  }

  private synchronized RawClient client() {
    if (closed) {
      throw new PravegaException("The read of segment " + segment + " was closed.");
    }
    if (client == null || client.isClosed()) {
      client = new RawClient(connection.controller(), connection.pool(), segment.toPravega());
    }
    return client;
  }

  @Override
  public void close() {
    RawClient last;
    synchronized (this) {
      closed = true;
      last = client;
    }
    if (last != null) {
      last.close();
    }
  }
}
