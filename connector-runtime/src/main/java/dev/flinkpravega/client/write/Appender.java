package dev.flinkpravega.client.write;

import com.google.common.collect.MapMaker;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.Failures;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.client.stream.SegmentId;
import io.pravega.auth.AuthenticationException;
import io.pravega.client.segment.impl.Segment;
import io.pravega.shared.protocol.netty.PravegaNodeUri;
import io.pravega.shared.protocol.netty.Reply;
import io.pravega.shared.protocol.netty.WireCommands;
import io.pravega.shared.security.auth.AccessOperation;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Appends a round of events, one block to each segment, and waits for every answer.
 *
 * <p>A segment remembers the number of each writer's last event, and returns it when the writer
 * sets up. So after a lost reply or a broken socket a block is sent again only if it is missing,
 * and no event is stored twice. One thread appends; any thread may call {@link #close()}.
 */
final class Appender implements AutoCloseable {
  // A store keeps state for each set-up until the socket closes, so reconnect after this many.
  private static final int SETUPS_PER_SOCKET = 5000;
  // The higher limit that applies while routes are still in use, because they have to be set up
  // again after reconnecting.
  private static final int MOST_SETUPS = 50_000;
  // Reconnect after this much idle time, because a firewall may have silently dropped the socket.
  private static final long IDLE_NANOS = TimeUnit.MINUTES.toNanos(1);

  private final PravegaConnection connection;
  private final AppendSockets sockets;
  private final Map<Route, Map<Segment, SegmentWriter>> writers =
      new MapMaker().weakKeys().makeMap();
  private final Map<StreamName, String> tokens = new HashMap<>();

  private @Nullable PravegaNodeUri awaited;
  private int setups;
  private long requests;
  private long lastUsed = System.nanoTime();

  Appender(PravegaConnection connection) {
    this.connection = connection;
    sockets = new AppendSockets(connection);
  }

  /**
   * Appends a round, and returns by route the events that were not stored because their segment is
   * sealed or deleted. After an exception, any of the events may have been stored, and the routes
   * must not be used again.
   */
  Map<Route, EventBatch> append(Map<Route, List<EventBatch>> round) throws InterruptedException {
    return append(round, null);
  }

  /**
   * With a numbering, a block is stored only if its segment has no block of that number or a later
   * one from the same writer.
   */
  Map<Route, EventBatch> append(Map<Route, List<EventBatch>> round, @Nullable Numbering numbering)
      throws InterruptedException {
    if (System.nanoTime() - lastUsed > IDLE_NANOS
        || (setups > SETUPS_PER_SOCKET && Collections.disjoint(writers.keySet(), round.keySet()))
        || setups > MOST_SETUPS) {
      reset();
    }
    List<SegmentWriter> busy = new ArrayList<>();
    round.forEach(
        (route, batches) -> {
          Map<Segment, SegmentWriter> ofRoute =
              writers.computeIfAbsent(route, first -> new HashMap<>());
          for (AppendBlock block : AppendBlock.split(batches, route)) {
            SegmentWriter writer = ofRoute.get(block.segment());
            if (writer == null || !writer.serves(numbering)) {
              writer = new SegmentWriter(block.segment(), numbering);
              ofRoute.put(block.segment(), writer);
            }
            if (writer.take(block, numbering)) {
              busy.add(writer);
            }
          }
        });
    Map<Route, EventBatch> refused = new HashMap<>();
    Retries retries = connection.retries();
    long silence = Retries.silence(connection.settings().timeout()).toNanos();
    // A store under load delays appends, and resending adds to the load. So the timeout doubles
    // each time that an append runs into it.
    for (long patience = silence; !busy.isEmpty(); busy.removeIf(writer -> writer.block == null)) {
      boolean appending = busy.stream().allMatch(SegmentWriter::isSetUp);
      long limit = Math.min(retries.nanosLeft(), appending ? patience : silence);
      long begun = System.nanoTime();
      try {
        exchange(busy, refused, limit);
      } catch (IOException e) {
        reset();
        String action = "write to stream '" + SegmentId.of(busy.get(0).segment).stream() + "'";
        if (sockets.isClosed() || Failures.has(e, GeneralSecurityException.class)) {
          throw Failures.explain(connection.settings(), action, e);
        }
        if (retries.isOver()) {
          throw connection.unreachable(action, awaited, e);
        }
        if (appending && System.nanoTime() - begun >= limit) {
          patience *= 2;
        }
        retries.pause();
      }
    }
    lastUsed = System.nanoTime();
    return refused;
  }

  private void reset() {
    sockets.reset();
    tokens.clear();
    setups = 0;
  }

  /** Sets up the writers that need it or, if none does, sends the blocks. */
  private void exchange(List<SegmentWriter> busy, Map<Route, EventBatch> refused, long limitNanos)
      throws IOException {
    List<SegmentWriter> unready =
        busy.stream().filter(writer -> !writer.isSetUp()).collect(Collectors.toList());
    unready.forEach(writer -> tokens.computeIfAbsent(writer.route().stream(), this::fetchToken));
    sockets.locate(unready.stream().map(writer -> writer.segment).collect(Collectors.toList()));
    // The watchdog closes the sockets at the limit, which ends a blocked connect, write or read.
    Future<?> watchdog =
        connection.executor().schedule(sockets::cut, limitNanos, TimeUnit.NANOSECONDS);
    try {
      Map<AppendSocket, Map<Long, SegmentWriter>> asked = new HashMap<>();
      for (SegmentWriter writer : unready.isEmpty() ? busy : unready) {
        long request = ++requests;
        awaited = sockets.storeOf(writer.segment);
        AppendSocket socket = unready.isEmpty() ? writer.socket : null;
        if (socket != null && writer.block != null) {
          socket.write(writer.block, writer.id, writer.lastEventNumber, request);
        } else {
          socket = sockets.to(writer.segment);
          socket.write(
              new WireCommands.SetupAppend(
                  request,
                  writer.id,
                  writer.route().nameOf(writer.segment),
                  tokens.computeIfAbsent(writer.route().stream(), this::fetchToken)));
          setups++;
        }
        asked.computeIfAbsent(socket, s -> new HashMap<>()).put(request, writer);
      }
      for (AppendSocket socket : asked.keySet()) {
        awaited = socket.store();
        socket.flush();
      }
      for (Map.Entry<AppendSocket, Map<Long, SegmentWriter>> open : asked.entrySet()) {
        awaited = open.getKey().store();
        while (!open.getValue().isEmpty()) {
          Reply reply = open.getKey().read();
          SegmentWriter writer = open.getValue().remove(reply.getRequestId());
          checkToken((writer == null ? busy.get(0) : writer).segment, reply);
          if (writer == null || !writer.accept(reply, open.getKey(), refused)) {
            throw new IOException("The segment store answered " + reply);
          }
        }
      }
    } finally {
      watchdog.cancel(false);
    }
  }

  private void checkToken(Segment segment, Reply reply) {
    if (Failures.refusesToken(reply)) {
      reset();
      throw Failures.explain(
          connection.settings(),
          "write to stream '" + SegmentId.of(segment).stream() + "'",
          new AuthenticationException("The segment store refused the token."));
    }
  }

  private String fetchToken(StreamName stream) {
    return connection.request(
        "get permission to write to stream '" + stream + "'",
        () ->
            connection
                .controller()
                .getOrRefreshDelegationTokenFor(
                    stream.scope(), stream.name(), AccessOperation.WRITE));
  }

  @Override
  public void close() {
    sockets.close();
  }

  /** This appender's identity and progress as a writer of one segment. */
  private static final class SegmentWriter {
    final Segment segment;
    final UUID id;
    @Nullable Numbering numbering;
    long lastEventNumber;
    // The greatest number that the segment is known to have.
    long stored = Long.MIN_VALUE;
    // The current block, until it is known to be stored or refused.
    @Nullable AppendBlock block;
    @Nullable AppendSocket socket;
    boolean sealed;

    SegmentWriter(Segment segment, @Nullable Numbering numbering) {
      this.segment = segment;
      this.numbering = numbering;
      id = numbering == null ? UUID.randomUUID() : numbering.writerOf(segment);
    }

    boolean serves(@Nullable Numbering next) {
      return numbering == null || (next != null && next.writer.equals(numbering.writer));
    }

    /**
     * Takes the next block, and returns false if the segment already has it. It must not be sent
     * then, because a store would accept its latest number a second time.
     */
    boolean take(AppendBlock next, @Nullable Numbering numbered) {
      numbering = numbered;
      lastEventNumber = numbered == null ? lastEventNumber + next.count() : numbered.number;
      block = lastEventNumber > stored ? next : null;
      return block != null;
    }

    /** Returns the route of the current block, which must exist. */
    Route route() {
      return Objects.requireNonNull(block).route();
    }

    boolean isSetUp() {
      return socket != null && !socket.isClosed();
    }

    /** Returns false for a reply that calls for a new socket. */
    boolean accept(Reply reply, AppendSocket from, Map<Route, EventBatch> refused) {
      if (reply instanceof WireCommands.DataAppended) {
        stored = lastEventNumber;
        block = null;
      } else if (reply instanceof WireCommands.AppendSetup) {
        socket = sealed ? null : from;
        stored = ((WireCommands.AppendSetup) reply).getLastEventNumber();
        if (stored >= lastEventNumber) {
          block = null;
        } else if (sealed) {
          giveUp(refused);
        }
      } else if (reply instanceof WireCommands.SegmentIsSealed && !sealed) {
        // A copy sent over an earlier socket may have been stored before the seal. Set up again to
        // find out.
        sealed = true;
        socket = null;
      } else if (reply instanceof WireCommands.NoSuchSegment
          || (reply instanceof WireCommands.SegmentIsSealed && numbering == null)) {
        if (numbering != null) {
          numbering.gone.accept(SegmentId.of(segment));
        }
        socket = null;
        giveUp(refused);
      } else {
        return false;
      }
      return true;
    }

    private void giveUp(Map<Route, EventBatch> refused) {
      if (block != null) {
        block.copyTo(refused.computeIfAbsent(block.route(), first -> new EventBatch(0)));
      }
      block = null;
    }
  }
}
