package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.client.write.Route;
import dev.flinkpravega.sink.writeahead.log.LogBody;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.WriterAttempt;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The stream or streams that a writer's logs are for. It decides how a log stores its events, and
 * fills any transaction alongside the log. The task's thread and the accumulator's thread both call
 * it, but take turns.
 */
interface Destination extends AutoCloseable {
  /** Starts a new log, without waiting for Pravega. */
  void open();

  /** Looks up the streams, and refuses one that cannot take rows before a checkpoint holds them. */
  default void locate(Set<StreamName> streams) throws InterruptedException {}

  /**
   * Returns the segments that a located stream's rows will most likely go to, or null if unknown.
   */
  @Nullable Route routeOf(StreamName stream);

  /** Returns the round's batches in the form in which the log stores them. */
  List<EventBatch> logged(Map<StreamName, List<EventBatch>> round);

  void append(Map<StreamName, List<EventBatch>> round) throws InterruptedException;

  /** Ends the log. */
  PendingLog finish(WriterAttempt attempt, long sequence, LogBody body, long time, boolean last);

  /** Called on the committer's thread after a log has been committed. */
  void committed(PendingLog done);

  /** Aborts the transactions of the current log. May be called from any thread. */
  CompletableFuture<?> abort();

  /** Stops renewing the transactions' leases, without aborting them. */
  @Override
  void close();
}
