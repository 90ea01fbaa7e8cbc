package dev.flinkpravega.sql.work;

import dev.flinkpravega.client.connection.PravegaConnection;
import java.io.Serializable;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.annotation.Internal;

/** The context of a running part of a task. Only the part's own thread may call {@link #ask}. */
@Internal
public interface Worker<L> {
  /**
   * A question that is sent to the leader. The answer is sent back, so it must be serializable too.
   */
  interface Question<L, A> extends Serializable {
    CompletableFuture<A> putTo(L leader);
  }

  PravegaConnection connection();

  Progress progress();

  /**
   * Asks the leader and waits for the answer, which may depend on other workers. If one of them
   * fails, the wait is interrupted.
   */
  <A> A ask(Question<L, A> question);
}
