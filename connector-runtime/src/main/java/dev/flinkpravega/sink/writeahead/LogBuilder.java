package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.EventBatch;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.UnrecoverableException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.UnsupportedFileSystemSchemeException;
import org.jspecify.annotations.Nullable;

/**
 * Gathers one log: in memory up to the buffer's size, and beyond that wholly in a spill file, so
 * that the checkpoint holds only its path. Used by one thread at a time.
 */
final class LogBuilder {
  private final String name;
  private final MemorySize buffer;
  private final @Nullable Path spillPath;
  private final List<EventBatch> batches = new ArrayList<>();
  private volatile @Nullable SpillFile spill;
  private long events;
  private long bytes;

  LogBuilder(String name, MemorySize buffer, @Nullable Path spillPath) {
    this.name = name;
    this.buffer = buffer;
    this.spillPath = spillPath;
  }

  /** Returns the number of bytes that this call spilled. */
  long add(List<EventBatch> round) {
    for (EventBatch batch : round) {
      batches.add(batch);
      events += batch.count();
      bytes += batch.size();
    }
    if (bytes <= buffer.getBytes()) {
      return 0;
    }
    if (spillPath == null) {
      throw new UnrecoverableException(
          "The rows since the last checkpoint exceed 'sink.write-ahead.buffer-size' ("
              + buffer.toHumanReadableString()
              + "), and there is no durable directory for the rest. Set"
              + " 'sink.write-ahead.spill-dir' or 'execution.checkpointing.dir' to a path that every"
              + " task manager reaches, or raise the buffer's size.");
    }
    try {
      SpillFile file = spill;
      if (file == null) {
        file = new SpillFile(spillPath, name);
        spill = file;
      }
      long spilled = 0;
      for (EventBatch batch : batches) {
        file.append(batch);
        spilled += batch.size();
      }
      batches.clear();
      return spilled;
    } catch (IOException e) {
      throw failure(e);
    }
  }

  LogBody finish() {
    try {
      SpillFile file = spill;
      LogBody body =
          new LogBody(events, bytes, batches, file == null ? "" : file.finish().toString());
      spill = null;
      return body;
    } catch (IOException e) {
      throw failure(e);
    }
  }

  private PravegaException failure(IOException cause) {
    String message =
        "Could not spill the write-ahead log to "
            + spillPath
            + ": "
            + cause.getMessage()
            + ". Check 'sink.write-ahead.spill-dir', and that there is room.";
    return cause instanceof UnsupportedFileSystemSchemeException
        ? new UnrecoverableException(message, cause)
        : new PravegaException(message, cause);
  }

  /** Deletes the spill of a log that was not finished. */
  void discard() {
    SpillFile file = spill;
    if (file != null) {
      file.discard();
    }
  }
}
