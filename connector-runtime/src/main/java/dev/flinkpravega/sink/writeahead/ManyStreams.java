package dev.flinkpravega.sink.writeahead;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.client.write.RouteFinder;
import dev.flinkpravega.client.write.StreamEpoch;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * The destination of a sink whose rows name their streams. One log holds them all, each batch after
 * one that names its stream. Nothing is written before the commit: a transaction for each stream
 * and checkpoint would take longer than most checkpoint intervals.
 */
final class ManyStreams implements Destination {
  private static final int MOST_STREAMS = 5000;

  /** An old epoch only makes the commit walk through those since. */
  private static final Duration EPOCH_LIFE = Duration.ofSeconds(30);

  private final PravegaConnection connection;
  private final RouteFinder finder;
  private final Map<StreamName, StreamEpoch> epochs = new ConcurrentHashMap<>();
  private Retries epochsValid = new Retries(EPOCH_LIFE);

  // Of the log under way.
  private final Map<StreamName, Long> events = new HashMap<>();

  /** Takes a round's batches by stream. */
  interface RoundHandler {
    void handle(Map<StreamName, List<EventBatch>> round) throws InterruptedException;
  }

  ManyStreams(PravegaConnection connection, Consumer<StreamName> provide) {
    this.connection = connection;
    finder = new RouteFinder(connection, provide);
  }

  @Override
  public void open() {
    if (epochsValid.isOver()) {
      epochs.clear();
      epochsValid = new Retries(EPOCH_LIFE);
    }
  }

  @Override
  public List<EventBatch> logged(Map<StreamName, List<EventBatch>> round) {
    List<EventBatch> logged = new ArrayList<>();
    round.forEach(
        (stream, batches) -> {
          EventBatch name = new EventBatch(0);
          name.add(0, stream.toString().getBytes(UTF_8));
          for (EventBatch batch : batches) {
            logged.add(name);
            logged.add(batch.trimmed());
          }
        });
    return logged;
  }

  /**
   * Reads {@link #logged} batches back in rounds. Where a round ends is part of the stored format,
   * because {@link NumberedCommit} numbers them: with the batch that brings it to 4 MiB.
   */
  static void readRounds(StreamTarget.Batches batches, RoundHandler handler)
      throws IOException, InterruptedException {
    Map<StreamName, List<EventBatch>> round = new HashMap<>();
    int bytes = 0;
    for (EventBatch name = batches.next(); name != null; name = batches.next()) {
      String stream =
          new String(
              name.array(), EventBatch.HEADER_BYTES, name.size() - EventBatch.HEADER_BYTES, UTF_8);
      EventBatch batch = Objects.requireNonNull(batches.next());
      round.computeIfAbsent(StreamName.parse(stream, null), first -> new ArrayList<>()).add(batch);
      bytes += batch.size();
      if (bytes >= 4 << 20) {
        handler.handle(round);
        round = new HashMap<>();
        bytes = 0;
      }
    }
    handler.handle(round);
  }

  /** Refuses a stream that cannot take its rows, before a checkpoint holds them. */
  @Override
  public void append(Map<StreamName, List<EventBatch>> round) throws InterruptedException {
    round.forEach(
        (stream, batches) ->
            events.merge(stream, batches.stream().mapToLong(EventBatch::count).sum(), Long::sum));
    if (events.size() > MOST_STREAMS) {
      throw new UnrecoverableException(
          "One subtask's rows name more than "
              + MOST_STREAMS
              + " streams between two checkpoints, or in a batch job. Use fewer streams, or set 'sink.semantic' = 'at-least-once'.");
    }
    SideBySide.run(
        connection,
        round.keySet().stream()
            .filter(stream -> !epochs.containsKey(stream))
            .collect(Collectors.toList()),
        stream -> epochs.put(stream, finder.currentEpoch(stream)));
  }

  @Override
  public PendingLog finish(
      WriterAttempt attempt, long sequence, LogBody body, long time, boolean last) {
    List<Share> shares = new ArrayList<>();
    events.forEach(
        (stream, count) ->
            shares.add(new Share(stream, Objects.requireNonNull(epochs.get(stream)), count)));
    events.clear();
    return new PendingLog(attempt, sequence, body, null, time, last).sharedOut(shares);
  }

  @Override
  public void committed(PendingLog done) {}

  @Override
  public CompletableFuture<?> abort() {
    return CompletableFuture.completedFuture(null);
  }

  @Override
  public void close() {}
}
