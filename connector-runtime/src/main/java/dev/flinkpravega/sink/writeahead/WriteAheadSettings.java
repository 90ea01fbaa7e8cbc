package dev.flinkpravega.sink.writeahead;

import java.io.Serializable;
import java.time.Duration;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.core.fs.Path;
import org.jspecify.annotations.Nullable;

/** Where logs are kept, and how long their transactions outlive a silent writer. */
@Internal
public final class WriteAheadSettings implements Serializable {
  private static final long serialVersionUID = 1L;

  final MemorySize buffer;
  final @Nullable Path spillDirectory;
  private final Duration lease;

  public WriteAheadSettings(MemorySize buffer, @Nullable Path spillDirectory, Duration lease) {
    this.buffer = buffer;
    this.spillDirectory = spillDirectory;
    this.lease = lease;
  }

  public Duration lease() {
    return lease;
  }
}
