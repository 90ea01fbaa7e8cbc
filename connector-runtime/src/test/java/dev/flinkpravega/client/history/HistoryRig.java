package dev.flinkpravega.client.history;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.read.EventFrames;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.client.write.Packer;
import dev.flinkpravega.client.write.StoredRow;
import dev.flinkpravega.client.write.Transactions;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import io.pravega.client.stream.ScalingPolicy;
import io.pravega.client.stream.StreamConfiguration;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A stream of two segments on the shared server, and the steps of a statement on it. */
final class HistoryRig implements AfterEachCallback {
  final PlainClient client = new PlainClient(LocalPravega.shared());
  final PravegaConnection connection =
      PravegaConnection.open(ConnectionSettings.of(client.controllerUri().toString()));
  final StreamName stream = StreamName.of(client.scope(), "s");
  final Transactions transactions = new Transactions(connection, stream, History.LEASE);
  final History history = new History(connection, stream);

  HistoryRig() {
    client.createStream("s", 2);
  }

  /** As a new process finds it. */
  TableState state() {
    return History.stateOf(connection, stream);
  }

  Rewrite beginOverwrite() {
    return Rewrite.begin(history, new RewritePlan(Operation.OVERWRITE, null, false, false));
  }

  boolean commit(Rewrite statement, String event) {
    return RewriteCommit.run(
        connection,
        statement,
        null,
        out -> out.add(StoredRow.of(null, event.getBytes(UTF_8)).routedBy(0.5)),
        History.LEASE);
  }

  /** An open transaction with one event. */
  UUID holding(String event) {
    Filling filling = new Filling(transactions, stream, new Packer(EventBatch.MAX_EVENT_BYTES));
    filling.add(StoredRow.of(null, event.getBytes(UTF_8)).routedBy(0.5));
    return filling.flush().orElseThrow().transaction;
  }

  /** Leaves the log as an overwrite does that dies before its commit. */
  void claim(Rewrite statement, UUID transaction) {
    Write write = statement.write(null, 1, EventFrames.HEADER + 3, true, state().start);
    Entry last = history.store.last();
    assertThat(history.store.append(List.of(last.claim(write, transaction, history.store.look()))))
        .isTrue();
  }

  /** A transaction that Pravega has never heard of, as if it had ended days ago. */
  UUID forgotten() {
    return new UUID(holding("unused").getMostSignificantBits(), Long.MAX_VALUE);
  }

  void retag(String... tags) {
    StreamConfiguration configuration =
        StreamConfiguration.builder()
            .scalingPolicy(ScalingPolicy.fixed(2))
            .tags(List.of(tags))
            .build();
    client.controller().updateStream(stream.scope(), stream.name(), configuration).join();
  }

  @Override
  public void afterEach(ExtensionContext context) {
    history.close();
    transactions.close();
    connection.close();
    client.close();
  }
}
