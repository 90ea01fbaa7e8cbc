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
 * Tells Pravega one writer's time, from which it makes the stream's watermarks. A note says "my
 * events up to this time lie before this position". The position is the stream's tail, read after
 * those events became visible, so it holds for transactions and across scaling. Thread-safe.
 */
@Internal
public final class WriterTime {
  /** Stands for no time; it is never noted. */
  public static final long NONE = Long.MIN_VALUE;

  private static final Logger LOG = LoggerFactory.getLogger(WriterTime.class);
  // Pravega looks at the notes only every 10 s.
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

  /** A writer that keeps its id over a restart holds the watermark back meanwhile. */
  public WriterTime(PravegaConnection connection, StreamName stream, String writer) {
    this.connection = connection;
    this.stream = stream;
    this.writer = writer;
    lengths = new SegmentLengths(connection, stream);
  }

  /** Makes Pravega wait for this writer, so that faster ones do not set the time alone. */
  public void join() {
    advance(NONE + 1);
  }

  /** Notes the time soon. Readers must be able to see this writer's events up to it. */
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
            // A missing note only delays the watermark.
            LOG.warn("Will try again: {}", failure.getMessage());
          }
          connection.after(SPACING_MILLIS, () -> resume(failure == null ? sending : NONE));
        });
  }

  private synchronized void resume(long sent) {
    noted = Math.max(noted, sent);
    busy = false;
    advance(wanted);
  }

  /** Notes the last time, and lets the watermark go on without this writer once it is there. */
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
                        // After a restart, the time lies behind this writer's last note for a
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
    return "note the time on stream '" + stream + "'";
  }
}
