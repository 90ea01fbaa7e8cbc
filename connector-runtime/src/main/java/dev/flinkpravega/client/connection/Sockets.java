package dev.flinkpravega.client.connection;

import io.pravega.client.ClientConfig;
import io.pravega.client.connection.impl.ClientConnection;
import io.pravega.client.connection.impl.ConnectionFactory;
import io.pravega.client.connection.impl.TcpClientConnection;
import io.pravega.shared.protocol.netty.PravegaNodeUri;
import io.pravega.shared.protocol.netty.ReplyProcessor;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;

/**
 * Opens the sockets to segment stores, and closes every one. The client's own pool forgets those
 * that are unpooled or still connecting, and each keeps a thread alive.
 */
final class Sockets implements ConnectionFactory {
  private final ClientConfig config;
  private final ScheduledExecutorService executor;
  private final Map<Object, ClientConnection> open = new ConcurrentHashMap<>();
  private final PendingFutures connecting = new PendingFutures();
  private volatile boolean closed;

  Sockets(ClientConfig config, ScheduledExecutorService executor) {
    this.config = config;
    this.executor = executor;
  }

  @Override
  public CompletableFuture<ClientConnection> establishConnection(
      PravegaNodeUri endpoint, ReplyProcessor replies) {
    Object key = new Object();
    CompletableFuture<ClientConnection> connected =
        TcpClientConnection.connect(endpoint, config, replies, executor, () -> open.remove(key))
            .thenApply(
                socket -> {
                  open.put(key, socket);
                  if (closed) {
                    socket.close();
                  }
                  return socket;
                });
    // A copy, so that a socket that connects after the close is still seen above.
    return connecting.track(connected.copy());
  }

  @Override
  public ScheduledExecutorService getInternalExecutor() {
    return executor;
  }

  /** Closes the sockets that are open now. The pool makes new ones as they are needed. */
  void drop() {
    open.values().forEach(ClientConnection::close);
  }

  @Override
  public void close() {
    closed = true;
    connecting.failAll();
    drop();
  }
}
