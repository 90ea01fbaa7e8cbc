package dev.flinkpravega.sink.writeahead.commit;

import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.WriterAttempt;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.annotation.Internal;

/**
 * The attempts whose writers run in this process. Flink gives a committer no way to reach its
 * writer, and only the writer can hold up the next checkpoint. So a committer that finds the writer
 * here leaves it the wait for a commit to become visible; one that does not, waits itself.
 */
@Internal
public final class LiveWriters {
  /** Called on the committer's thread. */
  public interface Listener {
    /** May refuse the commit. */
    void committing();

    void committed(PendingLog log, CompletableFuture<?> visible);
  }

  private static final Map<WriterAttempt, Listener> WRITERS = new ConcurrentHashMap<>();

  private LiveWriters() {}

  public static void add(WriterAttempt attempt, Listener writer) {
    WRITERS.put(attempt, writer);
  }

  public static void remove(WriterAttempt attempt) {
    WRITERS.remove(attempt);
  }

  /** Empty if the attempt's writer is gone or elsewhere. */
  static Optional<Listener> writerOf(WriterAttempt attempt) {
    return Optional.ofNullable(WRITERS.get(attempt));
  }
}
