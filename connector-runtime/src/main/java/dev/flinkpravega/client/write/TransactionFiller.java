package dev.flinkpravega.client.write;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.annotation.Internal;

/**
 * Fills transactions of many streams over one socket to each store. One thread at a time uses it.
 */
@Internal
public final class TransactionFiller implements AutoCloseable {
  private final Appender appender;

  public TransactionFiller(PravegaConnection connection) {
    appender = new Appender(connection);
  }

  /**
   * Stores the events of the streams that have a transaction. After a failure, none of the
   * transactions may be committed.
   */
  public void append(
      Map<StreamName, Transactions.Open> transactions, Map<StreamName, List<EventBatch>> round)
      throws InterruptedException {
    transactions.values().forEach(Transactions.Open::requireTimeLeft);
    Map<Route, List<EventBatch>> routed = new HashMap<>();
    round.forEach(
        (stream, batches) ->
            Optional.ofNullable(transactions.get(stream))
                .ifPresent(open -> routed.put(open.route(), batches)));
    Optional<Route> refused = appender.append(routed).keySet().stream().findAny();
    if (refused.isPresent()) {
      throw new PravegaException(
          "Could not write a transaction on stream '"
              + refused.get().stream()
              + "': its lease ended, or it was aborted.");
    }
  }

  @Override
  public void close() {
    appender.close();
  }
}
