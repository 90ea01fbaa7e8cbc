package dev.flinkpravega.client.watermark;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.internals.ErrorText;
import dev.flinkpravega.client.read.SegmentLengths;
import io.pravega.client.stream.impl.WriterPosition;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.apache.flink.annotation.Internal;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reports one writer's time to Pravega, which computes the stream's watermarks from such reports. A
 * report says "my events up to this time lie before this position". The position is the stream's
 * tail, read after those events became visible, so it holds for transactions and across scaling.
 * Thread-safe.
 */
@Internal
public final class WriterTime {
  /** Means that there is no time yet. It is never reported. */
  public static final long NONE = Long.MIN_VALUE;

  private static final Logger LOG = LoggerFactory.getLogger(WriterTime.class);
  // The pause between two reports. Pravega evaluates them only every 10 s.
  private static final long SPACING_MILLIS = 1000;

  private final PravegaConnection connection;
  private final StreamName stream;
  private final String writer;
  private final SegmentLengths lengths;

  // All guarded by this.
  private long wanted = NONE;
  private long noted = NONE;
  private boolean busy;
  private boolean finished;
  private CompletableFuture<Boolean> latest = CompletableFuture.completedFuture(true);

  /**
   * A writer that keeps its id across a restart holds the watermark back until it reports again.
   */
  public WriterTime(PravegaConnection connection, StreamName stream, String writer) {
    this.connection = connection;
    this.stream = stream;
    this.writer = writer;
    lengths = new SegmentLengths(connection, stream);
  }

  /**
   * Makes Pravega wait for this writer, so that faster writers do not advance the watermark alone.
   */
  public void join() {
    advance(NONE + 1);
  }

  /**
   * Reports the time in the background. Readers must already be able to see this writer's events up
   * to that time.
   */
  public synchronized void advance(long time) {
    wanted = Math.max(wanted, time);
    if (busy || finished || wanted == noted) {
      return;
    }
    busy = true;
    long sending = wanted;
    latest = note(sending);
    PravegaConnection.onCompletion(
        latest,
        (done, failure) -> {
          if (failure != null && !connection.isClosed()) {
            // A missed report only delays the watermark.
            LOG.warn(
                "The writer's time was not reported to Pravega. Will try again: {}",
                failure.getMessage());
          }
          connection.after(SPACING_MILLIS, () -> resume(failure == null ? sending : NONE));
        });
  }

  private synchronized void resume(long sent) {
    noted = Math.max(noted, sent);
    busy = false;
    advance(wanted);
  }

  /**
   * Reports the final time and removes the writer, so that the watermark can advance beyond that
   * time without it.
   */
  public void finish(long time) {
    CompletableFuture<Boolean> earlier;
    synchronized (this) {
      finished = true;
      earlier = latest.exceptionally(failure -> false);
    }
    connection.await(action(), earlier);
    connection.await(action(), note(Math.max(time, NONE + 1)));
    connection.request(
        action(),
        () ->
            tolerate(
                ErrorText.UNKNOWN_WRITER,
                connection.controller().removeWriter(writer, stream.toPravega())));
  }

  private CompletableFuture<Boolean> note(long time) {
    return connection.requestAsync(
        action(),
        () ->
            lengths
                .tail()
                .thenApply(tail -> WriterPosition.builder().segments(tail).build())
                .thenCompose(
                    position ->
                        // After a restart, the time is earlier than this writer's last report for a
                        // while.
                        tolerate(
                            ErrorText.TIME_GOES_BACK,
                            connection
                                .controller()
                                .noteTimestampFromWriter(
                                    writer, stream.toPravega(), time, position))));
  }

  private static CompletableFuture<Boolean> tolerate(
      ErrorText refusal, CompletableFuture<Void> call) {
    return call.handle(
        (done, failure) -> {
          if (failure != null && !refusal.isIn(failure)) {
            throw new CompletionException(failure);
          }
          return failure == null;
        });
  }

  private String action() {
    return "report the writer's time to stream '" + stream + "'";
  }
}
