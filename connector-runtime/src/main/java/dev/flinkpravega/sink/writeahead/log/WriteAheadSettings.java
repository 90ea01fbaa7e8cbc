package dev.flinkpravega.sink.writeahead.log;

import java.io.Serializable;
import java.time.Duration;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;
import org.jspecify.annotations.Nullable;

/** The settings of an exactly-once writer: its buffer, spills, transaction lease and restores. */
@Internal
public final class WriteAheadSettings implements Serializable {
  private static final long serialVersionUID = 1L;

  public final long bufferBytes;

  /** Null to spill into Pravega. */
  public final @Nullable Path spillDirectory;

  public final Duration lease;

  /** Whether state from before the last commit may be restored. */
  public final boolean mayRepeat;

  /** Whether the job takes periodic checkpoints. */
  public final boolean checkpointing;

  public WriteAheadSettings(
      long bufferBytes,
      @Nullable Path spillDirectory,
      Duration lease,
      boolean mayRepeat,
      boolean checkpointing) {
    this.bufferBytes = bufferBytes;
    this.spillDirectory = spillDirectory;
    this.lease = lease;
    this.mayRepeat = mayRepeat;
    this.checkpointing = checkpointing;
  }

  /** Shows only the path of the spill directory, since its URI may hold credentials. */
  @Override
  public String toString() {
    return "spills beyond "
        + bufferBytes
        + " bytes to "
        + (spillDirectory == null ? "Pravega" : spillDirectory.getPath());
  }
}
