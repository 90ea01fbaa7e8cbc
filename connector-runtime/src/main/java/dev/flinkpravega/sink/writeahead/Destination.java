package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.sink.writeahead.log.LogBody;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.WriterAttempt;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Where a writer's logs go: how a log keeps its events, and the transactions that are filled beside
 * it. The task's thread and the accumulator's take turns.
 */
interface Destination extends AutoCloseable {
  /** A log begins. Does not wait for Pravega. */
  void open();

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
