package dev.flinkpravega.sink.writeahead.commit;

import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.WriterAttempt;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.annotation.Internal;

/**
 * The registry of the writer attempts that run in this process. Flink gives a committer no way to
 * reach its writer, and only the writer can delay the next checkpoint. A committer that finds its
 * writer here lets the writer wait for a commit to become visible. Otherwise the committer waits
 * itself.
 */
@Internal
public final class LiveWriters {
  /** Called on the committer's thread. */
  public interface Listener {
    /** Called before a commit, which it may refuse by throwing. */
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

  /** Returns empty if the attempt's writer has closed or runs in another process. */
  static Optional<Listener> writerOf(WriterAttempt attempt) {
    return Optional.ofNullable(WRITERS.get(attempt));
  }
}
