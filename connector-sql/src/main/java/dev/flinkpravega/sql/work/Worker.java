package dev.flinkpravega.sql.work;

import dev.flinkpravega.client.connection.PravegaConnection;
import java.io.Serializable;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.annotation.Internal;

/** What a part of a task has while it runs. Only the part's own thread may ask. */
@Internal
public interface Worker<L> {
  /** It travels to the leader, and the answer travels back, so that is serializable too. */
  interface Question<L, A> extends Serializable {
    CompletableFuture<A> putTo(L leader);
  }

  PravegaConnection connection();

  Progress progress();

  /** Waits for the answer, which may wait for other workers. Their failure interrupts it. */
  <A> A ask(Question<L, A> question);
}
