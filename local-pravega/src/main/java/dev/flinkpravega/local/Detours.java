package dev.flinkpravega.local;

import io.grpc.EquivalentAddressGroup;
import io.grpc.ManagedChannelBuilder;
import io.grpc.NameResolver;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.pravega.client.connection.impl.ClientConnection;
import io.pravega.client.connection.impl.ConnectionFactory;
import io.pravega.shared.protocol.netty.PravegaNodeUri;
import io.pravega.shared.protocol.netty.ReplyProcessor;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a {@link PlainClient} away from a cluster's frozen processes. Pravega's own client would
 * wait minutes for them, and a test could not tell its delay from that of the code under test.
 */
final class Detours implements ConnectionFactory {
  private static final long LOOK_MILLIS = 200;

  private final LocalPravega pravega;
  private final ConnectionFactory sockets;
  private final Map<ClientConnection, Node> open = new ConcurrentHashMap<>();

  Detours(LocalPravega pravega, ConnectionFactory sockets) {
    this.pravega = pravega;
    this.sockets = sockets;
    var unused = repeat(() -> open.forEach(this::closeIfFrozen));
  }

  private Future<?> repeat(Runnable task) {
    return getInternalExecutor()
        .scheduleWithFixedDelay(task, 0, LOOK_MILLIS, TimeUnit.MILLISECONDS);
  }

  private void closeIfFrozen(ClientConnection socket, Node store) {
    if (store.isPaused() || !store.isAlive()) {
      open.remove(socket);
      socket.close();
    }
  }

  /** A channel to whichever controllers are awake. */
  @SuppressWarnings("deprecation") // The alternative is a resolver for the whole JVM.
  ManagedChannelBuilder<?> toControllers() {
    return NettyChannelBuilder.forTarget("awake://localhost")
        .defaultLoadBalancingPolicy("round_robin")
        .nameResolverFactory(
            new NameResolver.Factory() {
              @Override
              public NameResolver newNameResolver(URI target, NameResolver.Args arguments) {
                return new AwakeControllers();
              }

              @Override
              public String getDefaultScheme() {
                return "awake";
              }
            });
  }

  @Override
  public CompletableFuture<ClientConnection> establishConnection(
      PravegaNodeUri store, ReplyProcessor replies) {
    Node node = pravega.cluster().stores().get(pravega.storeAt(store.getPort()));
    return sockets
        .establishConnection(store, replies)
        .thenApply(
            socket -> {
              open.put(socket, node);
              return socket;
            });
  }

  @Override
  public ScheduledExecutorService getInternalExecutor() {
    return sockets.getInternalExecutor();
  }

  @Override
  public void close() {
    sockets.close();
  }

  private final class AwakeControllers extends NameResolver {
    private volatile @Nullable Future<?> looking;

    @Override
    public String getServiceAuthority() {
      return "localhost";
    }

    @Override
    public void start(Listener2 listener) {
      List<Node> nodes = pravega.cluster().controllers();
      looking =
          repeat(
              () ->
                  listener.onResult(
                      ResolutionResult.newBuilder()
                          .setAddresses(
                              IntStream.range(0, nodes.size())
                                  .filter(i -> nodes.get(i).isAlive() && !nodes.get(i).isPaused())
                                  .mapToObj(
                                      i -> new EquivalentAddressGroup(pravega.directController(i)))
                                  .collect(Collectors.toList()))
                          .build()));
    }

    @Override
    public void shutdown() {
      Future<?> task = looking;
      if (task != null) {
        task.cancel(false);
      }
    }
  }
}
