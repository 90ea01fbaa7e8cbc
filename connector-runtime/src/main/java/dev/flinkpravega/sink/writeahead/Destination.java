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
 * Where a writer's logs go: how a log keeps its events, and the transactions that are filled beside
 * it. The task's thread and the accumulator's take turns.
 */
interface Destination extends AutoCloseable {
  /** A log begins. Does not wait for Pravega. */
  void open();

  /** Refuses a stream that cannot take its rows, before a checkpoint holds them. */
  default void locate(Set<StreamName> streams) throws InterruptedException {}

  /**
   * The segments that a located stream's rows will most likely go to; null if that is not known.
   */
  @Nullable Route routeOf(StreamName stream);

  /** The round as the log keeps it. */
  List<EventBatch> logged(Map<StreamName, List<EventBatch>> round);

  void append(Map<StreamName, List<EventBatch>> round) throws InterruptedException;

  /** Ends the log. */
  PendingLog finish(WriterAttempt attempt, long sequence, LogBody body, long time, boolean last);

  /** On the committer's thread. */
  void committed(PendingLog done);

  /** Gives up the transactions of the log under way. Any thread. */
  CompletableFuture<?> abort();

  /** Lets the leases run out. */
  @Override
  void close();
}
