package dev.flinkpravega.source.plan;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.split.StreamState;
import java.io.Serializable;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds the choices that a job made when it was submitted and first started. Flink keeps nothing of
 * an enumerator that fails before the first checkpoint, but it keeps the source, which holds this
 * object. Looking up 'latest' a second time would skip the rows written in between.
 */
@Internal
public final class FirstStart implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final Logger LOG = LoggerFactory.getLogger(FirstStart.class);
  private static final Duration LOOK_UP_LIMIT = Duration.ofSeconds(10);

  private final String id = UUID.randomUUID().toString().replace("-", "").substring(0, 20);
  private final Cut @Nullable [] latest;
  private transient volatile @Nullable List<StreamState> streams;
  private transient @Nullable Map<StreamName, Optional<Cut>> searched;
  private transient BookmarkKeeper.@Nullable Progress bookmark;

  private FirstStart(Cut @Nullable [] latest) {
    this.latest = latest;
  }

  public static FirstStart withoutLatest() {
    return new FirstStart(null);
  }

  /** Looks up the streams' tails if the read starts at 'latest' or at its last events. Blocks. */
  public static FirstStart now(ScanSettings settings) {
    if (!settings.start().followsTheTail()) {
      return withoutLatest();
    }
    Duration limit = Collections.min(List.of(LOOK_UP_LIMIT, settings.connection().timeout()));
    try (PravegaConnection connection =
        PravegaConnection.open(settings.connection().withTimeout(limit))) {
      return new FirstStart(
          new ScanPlanner(connection, settings, new JobLookups()).tails().toArray(new Cut[0]));
    } catch (RuntimeException e) {
      // The cluster may have a route or credentials that this process lacks.
      LOG.warn(
          "Could not look up 'latest' of {} while submitting the job; the job manager will.",
          settings.streams(),
          e);
      return withoutLatest();
    }
  }

  /** Returns an id that stays the same across all restarts of the job. */
  public String id() {
    return id;
  }

  /** The ends of the streams that existed when the job was submitted; null if not looked up. */
  @Nullable List<Cut> latest() {
    return latest == null ? null : List.of(latest);
  }

  @Nullable List<StreamState> streams() {
    return streams;
  }

  /**
   * Caches a start that is slow to find, because first the scheduler and then the enumerator ask
   * for it.
   */
  Optional<Cut> searched(StreamName stream, Supplier<Optional<Cut>> search) {
    Optional<Cut> known = searches().get(stream);
    if (known != null) {
      return known;
    }
    Optional<Cut> found = search.get();
    return searches().computeIfAbsent(stream, same -> found);
  }

  private synchronized Map<StreamName, Optional<Cut>> searches() {
    if (searched == null) {
      searched = new ConcurrentHashMap<>();
    }
    return searched;
  }

  synchronized BookmarkKeeper.Progress bookmark() {
    if (bookmark == null) {
      bookmark = new BookmarkKeeper.Progress();
    }
    return bookmark;
  }

  void remember(List<StreamState> chosen) {
    streams = List.copyOf(chosen);
  }
}
