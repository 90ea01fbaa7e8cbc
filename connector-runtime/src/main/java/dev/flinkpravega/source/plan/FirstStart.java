package dev.flinkpravega.source.plan;

import dev.flinkpravega.source.split.StreamState;
import java.util.List;
import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * What a job chose when it first started. Flink keeps nothing of an enumerator that fails before
 * the first checkpoint, but it keeps the source, which holds this. Looking up 'latest' a second
 * time would skip the rows in between.
 */
@Internal
public final class FirstStart {
  private final String id = UUID.randomUUID().toString().replace("-", "").substring(0, 20);
  private volatile @Nullable List<StreamState> streams;

  /** The same through all restarts of the job. */
  public String id() {
    return id;
  }

  @Nullable List<StreamState> streams() {
    return streams;
  }

  void remember(List<StreamState> chosen) {
    streams = List.copyOf(chosen);
  }
}
