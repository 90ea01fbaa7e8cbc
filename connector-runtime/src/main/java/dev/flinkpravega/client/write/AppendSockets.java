package dev.flinkpravega.client.write;

import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.flink.FlinkInternals;
import io.pravega.client.control.impl.ControllerImpl;
import io.pravega.client.segment.impl.Segment;
import io.pravega.shared.protocol.netty.PravegaNodeUri;
import java.io.IOException;
import java.net.Socket;
import java.nio.channels.SocketChannel;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Knows which store has a segment, and keeps one socket to each. One thread uses it; {@link #cut()}
 * and {@link #close()} may come from any.
 */
final class AppendSockets implements AutoCloseable {
  private final PravegaConnection connection;
  private final Map<Segment, PravegaNodeUri> stores = new HashMap<>();
  private final Map<PravegaNodeUri, AppendSocket> sockets = new HashMap<>();
  private final Set<Socket> open = ConcurrentHashMap.newKeySet();
  private volatile boolean closed;

  AppendSockets(PravegaConnection connection) {
    this.connection = connection;
  }

  /** Asks the controller, in parallel, for the stores of the segments that are not known yet. */
  void locate(Collection<Segment> segments) {
    // Not getEndpointForSegment: its cache keeps a failure or a stale answer for 20 s.
    ControllerImpl controller = (ControllerImpl) connection.controller();
    String action = "find a segment store";
    Map<Segment, CompletableFuture<PravegaNodeUri>> asked = new HashMap<>();
    for (Segment segment : segments) {
      if (!stores.containsKey(segment)) {
        asked.put(
            segment, connection.requestAsync(action, () -> controller.getPravegaNodeUri(segment)));
      }
    }
    asked.forEach((segment, answer) -> stores.put(segment, connection.await(action, answer)));
  }

  @Nullable PravegaNodeUri storeOf(Segment segment) {
    return stores.get(segment);
  }

  /** The socket for a segment that has been located. */
  AppendSocket to(Segment segment) throws IOException {
    PravegaNodeUri store = Objects.requireNonNull(stores.get(segment));
    AppendSocket socket = sockets.get(store);
    if (socket == null || socket.isClosed()) {
      // A SocketChannel's socket can be interrupted, which a replay on the task's thread needs.
      Socket plain = SocketChannel.open().socket();
      open.add(plain);
      if (closed) {
        cut();
      }
      socket = new AppendSocket(plain, store, connection.config());
      sockets.put(store, socket);
    }
    return socket;
  }

  /** Closes the sockets and forgets where segments are, as they may have moved. */
  void reset() {
    cut();
    stores.clear();
    sockets.clear();
  }

  /** Makes every call on the present sockets fail, also one that is blocked. */
  void cut() {
    for (Socket socket : Set.copyOf(open)) {
      open.remove(socket);
      FlinkInternals.closeQuietly(socket);
    }
  }

  boolean isClosed() {
    return closed;
  }

  @Override
  public void close() {
    closed = true;
    cut();
  }
}
