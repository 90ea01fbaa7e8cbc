package dev.flinkpravega.source.read;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.Failures;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.client.history.BatchRanges;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.history.TableState;
import dev.flinkpravega.client.read.SegmentStores;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.source.split.SegmentSplit;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Looks up, on a background thread, which parts of a reader's segments were written by batch
 * statements. A statement adds its claim to the history before it commits, so a lookup accounts for
 * every byte that was in the segment when it began.
 */
final class BatchFinder implements AutoCloseable {
  /** The least time between lookups, since a reader at the tail needs one for each watermark. */
  private static final long SPACING_MILLIS = 50;

  private static final int STREAMS_KEPT = 100;

  private final PravegaConnection connection;
  private final SegmentStores stores;
  private final Runnable wake;
  private final Queue<Question> questions = new ConcurrentLinkedQueue<>();
  private final ThreadPoolExecutor thread =
      new ThreadPoolExecutor(
          0,
          1,
          10,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(),
          PravegaConnection.threads("pravega-batches"));

  // Only the background thread uses these.
  private final Map<StreamName, History> histories = new HashMap<>();
  private Retries spacing = new Retries(Duration.ZERO);

  /** {@code wake} is called from another thread when there are answers. */
  BatchFinder(PravegaConnection connection, Runnable wake) {
    this.connection = connection;
    this.wake = wake;
    stores = new SegmentStores(connection);
  }

  /**
   * Starts the lookup for a split that is being opened. The result covers the segment's current
   * length.
   */
  CompletableFuture<BatchRanges> first(SegmentSplit split) {
    return stores
        .length(split.segment())
        .thenCompose(length -> ask(new Question(split.segment(), split.offset(), length, false)));
  }

  /**
   * Starts a lookup that covers the segment up to {@code length}. The segment must already be that
   * long.
   */
  CompletableFuture<BatchRanges> next(SegmentId segment, long offset, long length) {
    return ask(new Question(segment, offset, length, true));
  }

  private CompletableFuture<BatchRanges> ask(Question question) {
    questions.add(question);
    thread.execute(this::answerAll);
    return question.answer;
  }

  private void answerAll() {
    if (questions.isEmpty()) {
      return;
    }
    if (questions.stream().allMatch(question -> question.mayWait)) {
      LockSupport.parkNanos(spacing.nanosLeft());
    }
    Map<StreamName, List<Question>> byStream = new HashMap<>();
    for (Question next = questions.poll(); next != null; next = questions.poll()) {
      byStream.computeIfAbsent(next.segment.stream(), first -> new ArrayList<>()).add(next);
    }
    byStream.forEach(this::answer);
    spacing = new Retries(Duration.ofMillis(SPACING_MILLIS));
    wake.run();
  }

  private void answer(StreamName stream, List<Question> asked) {
    try {
      if (histories.size() > STREAMS_KEPT) {
        histories.values().forEach(History::close);
        histories.clear();
      }
      History history = histories.computeIfAbsent(stream, same -> new History(connection, stream));
      TableState now = asked.get(0).mayWait ? history.follow(false) : history.state(false);
      asked.forEach(
          one ->
              one.answer.complete(
                  BatchRanges.of(history, now, one.segment.id(), one.offset, one.length)));
    } catch (RuntimeException e) {
      // The read itself decides what the deletion of its stream means.
      asked.forEach(
          one -> {
            if (Failures.isNotFound(e)) {
              one.answer.complete(BatchRanges.NONE);
            }
            one.answer.completeExceptionally(e);
          });
    }
  }

  /** Stops the thread. Closing the connection releases everything else. */
  @Override
  public void close() {
    thread.shutdownNow();
  }

  private static final class Question {
    final SegmentId segment;
    final long offset;
    final long length;
    final boolean mayWait;
    final CompletableFuture<BatchRanges> answer = new CompletableFuture<>();

    Question(SegmentId segment, long offset, long length, boolean mayWait) {
      this.segment = segment;
      this.offset = offset;
      this.length = length;
      this.mayWait = mayWait;
    }
  }
}
