package dev.flinkpravega.client.connection;

import io.pravega.client.ClientConfig;
import io.pravega.client.connection.impl.ClientConnection;
import io.pravega.client.connection.impl.ConnectionFactory;
import io.pravega.client.connection.impl.TcpClientConnection;
import io.pravega.shared.protocol.netty.ConnectionFailedException;
import io.pravega.shared.protocol.netty.FailingReplyProcessor;
import io.pravega.shared.protocol.netty.PravegaNodeUri;
import io.pravega.shared.protocol.netty.Reply;
import io.pravega.shared.protocol.netty.ReplyProcessor;
import io.pravega.shared.protocol.netty.WireCommands;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Opens the sockets to segment stores, and closes all of them. The Pravega client's pool misses
 * those that are unpooled or still connecting, and each of them keeps a thread alive.
 *
 * <p>An idle socket is pinged, and closed if it stays silent. That fails its requests, which then
 * ask the controller where their segments are now.
 */
final class Sockets implements ConnectionFactory {
  // Silence is counted in ticks, not measured, so that a pause of this process is not mistaken for
  // a silent store.
  private static final int SILENT_TICKS = 4;

  private final ClientConfig config;
  private final long tickMillis;
  private final ScheduledExecutorService executor;
  private final Executor blocking;
  private final Map<Watch, ClientConnection> open = new ConcurrentHashMap<>();
  private final PendingFutures connecting = new PendingFutures();
  private volatile boolean closed;
  private volatile @Nullable PravegaNodeUri lost;
  private volatile long lostAtNanos;

  Sockets(
      ClientConfig config, Duration silence, ScheduledExecutorService executor, Executor blocking) {
    this.config = config;
    this.executor = executor;
    this.blocking = blocking;
    tickMillis = Math.max(1, silence.toMillis() / SILENT_TICKS);
  }

  @Override
  public CompletableFuture<ClientConnection> establishConnection(
      PravegaNodeUri endpoint, ReplyProcessor replies) {
    Watch watch = new Watch(endpoint, replies);
    CompletableFuture<ClientConnection> connected =
        TcpClientConnection.connect(endpoint, config, watch, executor, () -> open.remove(watch))
            .thenApply(watch::begin);
    PravegaConnection.onCompletion(
        connected,
        (socket, failure) -> {
          if (failure != null) {
            noteLost(endpoint);
          }
        });
    // Track a copy of the future, so that a socket that connects after close() is still closed. The
    // copy completes on another thread, because the client's first write follows and blocks during
    // a TLS handshake.
    return connecting.track(connected.thenApplyAsync(socket -> socket, blocking));
  }

  private void noteLost(PravegaNodeUri store) {
    lostAtNanos = System.nanoTime();
    lost = store;
  }

  /**
   * Returns the store that was last found dead or silent, if that was within this time and it has
   * not replied since.
   */
  @Nullable PravegaNodeUri lostWithin(Duration time) {
    return System.nanoTime() - lostAtNanos <= time.toNanos() ? lost : null;
  }

  @Override
  public ScheduledExecutorService getInternalExecutor() {
    return executor;
  }

  @Override
  public void close() {
    closed = true;
    connecting.failAll();
    open.values().forEach(ClientConnection::close);
  }

  /** Passes one socket's replies on, and notices when there are none. */
  private final class Watch extends FailingReplyProcessor {
    private final PravegaNodeUri store;
    private final ReplyProcessor replies;
    private final AtomicInteger silentTicks = new AtomicInteger();

    Watch(PravegaNodeUri store, ReplyProcessor replies) {
      this.store = store;
      this.replies = replies;
    }

    ClientConnection begin(ClientConnection socket) {
      open.put(this, socket);
      if (closed) {
        socket.close();
      } else {
        tickLater();
      }
      return socket;
    }

    private void tickLater() {
      var unused = executor.schedule(this::tick, tickMillis, TimeUnit.MILLISECONDS);
    }

    private void tick() {
      ClientConnection socket = open.get(this);
      if (socket == null) {
        return;
      }
      int ticks = silentTicks.incrementAndGet();
      if (ticks > SILENT_TICKS) {
        noteLost(store);
        blocking.execute(socket::close);
        return;
      }
      if (ticks == 2) {
        blocking.execute(() -> ping(socket));
      }
      tickLater();
    }

    private void ping(ClientConnection socket) {
      try {
        socket.send(new WireCommands.KeepAlive());
      } catch (ConnectionFailedException e) {
        noteLost(store);
      }
    }

    @Override
    public void process(Reply reply) {
      silentTicks.set(0);
      if (store.equals(lost)) {
        lost = null;
      }
      replies.process(reply);
    }

    @Override
    public void connectionDropped() {
      noteLost(store);
      replies.connectionDropped();
    }

    @Override
    public void processingFailure(Exception error) {
      replies.processingFailure(error);
    }
  }
}
