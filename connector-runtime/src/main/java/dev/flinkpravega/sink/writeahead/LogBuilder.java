package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.sink.writeahead.log.LogBody;
import dev.flinkpravega.sink.writeahead.log.WriterAttempt;
import dev.flinkpravega.sink.writeahead.spill.SpillFile;
import dev.flinkpravega.sink.writeahead.spill.Spills;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Builds one write-ahead log. The log stays in memory up to the buffer's size. A larger log is
 * moved to a spill as a whole, and the checkpoint holds only its location. Used by one thread at a
 * time.
 */
final class LogBuilder {
  private final WriterAttempt attempt;
  private final long restoredCheckpoint;
  private final long sequence;
  private final long bufferBytes;
  private final Spills spills;
  private final List<EventBatch> batches = new ArrayList<>();
  private volatile Spills.@Nullable Output output;
  private @Nullable SpillFile spill;
  private long events;
  private long bytes;
  private long streamBytes;

  LogBuilder(
      WriterAttempt attempt,
      long restoredCheckpoint,
      long sequence,
      long bufferBytes,
      Spills spills) {
    this.attempt = attempt;
    this.restoredCheckpoint = restoredCheckpoint;
    this.sequence = sequence;
    this.bufferBytes = bufferBytes;
    this.spills = spills;
  }

  /** Returns the number of bytes that this call spilled. */
  long add(List<EventBatch> round) {
    for (EventBatch batch : round) {
      batches.add(batch);
      events += batch.count();
      bytes += batch.size();
      streamBytes += batch.streamBytes();
    }
    if (bytes <= bufferBytes) {
      return 0;
    }
    try {
      if (spill == null) {
        Spills.Output opened = spills.create(attempt, restoredCheckpoint, sequence);
        output = opened;
        spill = new SpillFile(opened.bytes(), attempt.logName(sequence));
      }
      long spilled = 0;
      for (EventBatch batch : batches) {
        spill.append(batch);
        spilled += batch.size();
      }
      batches.clear();
      return spilled;
    } catch (IOException | UnrecoverableException e) {
      throw failure(e);
    }
  }

  LogBody finish() {
    try {
      Spills.Output out = output;
      LogBody body =
          new LogBody(events, bytes, streamBytes, batches, out == null ? "" : out.finish());
      output = null;
      return body;
    } catch (IOException e) {
      throw failure(e);
    }
  }

  private PravegaException failure(Exception cause) {
    String message =
        "Could not spill the write-ahead log to "
            + spills
            + ": "
            + cause.getMessage()
            + "\nSet 'sink.write-ahead.spill-dir' to a directory with room that every task manager"
            + " reaches. 'sink.semantic' = 'at-least-once' needs no log.";
    return FlinkInternals.isUnknownFileSystem(cause) || cause instanceof UnrecoverableException
        ? new UnrecoverableException(message, cause)
        : new PravegaException(message, cause);
  }

  /** Deletes the spill of a log that was not finished. */
  void discard() {
    Spills.Output out = output;
    if (out != null) {
      out.discard();
    }
  }
}
