package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.client.write.Route;
import dev.flinkpravega.client.write.RouteFinder;
import dev.flinkpravega.client.write.StreamEpoch;
import dev.flinkpravega.sink.writeahead.log.LogBody;
import dev.flinkpravega.sink.writeahead.log.NamedBatches;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.StreamRows;
import dev.flinkpravega.sink.writeahead.log.WriterAttempt;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The destination of a sink whose rows name their streams. One log holds them all, as {@link
 * NamedBatches}. Nothing is written before the commit: a transaction for each stream and checkpoint
 * would take longer than most checkpoint intervals.
 */
final class ManyStreams implements Destination {
  private static final int MOST_STREAMS = 5000;

  /** How long epochs are cached. A stale one is harmless: the commit walks through later epochs. */
  private static final Duration EPOCH_LIFE = Duration.ofSeconds(30);

  private final PravegaConnection connection;
  private final RouteFinder finder;
  private final Map<StreamName, StreamEpoch> epochs = new ConcurrentHashMap<>();
  private Retries epochsValid = new Retries(EPOCH_LIFE);

  // The number of events for each stream in the current log.
  private final Map<StreamName, Long> events = new HashMap<>();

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
    return NamedBatches.of(round);
  }

  @Override
  public void append(Map<StreamName, List<EventBatch>> round) {
    round.forEach(
        (stream, batches) ->
            events.merge(stream, batches.stream().mapToLong(EventBatch::count).sum(), Long::sum));
  }

  @Override
  public @Nullable Route routeOf(StreamName stream) {
    return Objects.requireNonNull(epochs.get(stream)).route;
  }

  @Override
  public void locate(Set<StreamName> streams) throws InterruptedException {
    streams.forEach(stream -> events.putIfAbsent(stream, 0L));
    if (events.size() > MOST_STREAMS) {
      throw new UnrecoverableException(
          "One subtask's rows name more than "
              + MOST_STREAMS
              + " streams between two checkpoints, or in a batch job. Use fewer streams, or set 'sink.semantic' = 'at-least-once'.");
    }
    SideBySide.run(
        connection,
        streams.stream().filter(stream -> !epochs.containsKey(stream)).collect(Collectors.toList()),
        stream -> epochs.put(stream, finder.currentEpoch(stream)));
  }

  @Override
  public PendingLog finish(
      WriterAttempt attempt, long sequence, LogBody body, long time, boolean last) {
    List<StreamRows> streams = new ArrayList<>();
    events.forEach(
        (stream, count) ->
            streams.add(new StreamRows(stream, Objects.requireNonNull(epochs.get(stream)), count)));
    events.clear();
    return new PendingLog(attempt, sequence, body, null, time, last).withStreams(streams);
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
