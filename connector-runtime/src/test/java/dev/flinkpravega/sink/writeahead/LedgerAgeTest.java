package dev.flinkpravega.sink.writeahead;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.table.EntryTable;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.sink.writeahead.ledger.LedgerEntry;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;

class LedgerAgeTest {
  private static final String JOB = "0".repeat(32) + "-" + "f".repeat(32);

  @Test
  void onlyEntriesOfBatchJobsGoByThemselvesAndOnlyAfterAMonth() throws IOException {
    Map<String, Integer> ageInDays =
        Map.of(
            JOB + "-0000000a",
            31,
            JOB + "-0000000b",
            29,
            JOB + "-0000000c-0",
            400,
            JOB + "-7",
            400);
    try (PlainClient client = new PlainClient(LocalPravega.shared());
        PravegaConnection connection =
            PravegaConnection.open(ConnectionSettings.of(client.controllerUri().toString()));
        EntryTable table =
            EntryTable.create(connection, StreamName.of(client.scope(), CommitLedger.TABLE))) {
      ageInDays.forEach(
          (key, days) ->
              table.insert(
                  "out/" + key,
                  LedgerEntry.create(StreamName.of(client.scope(), "out"), key)
                      .toBytes(Instant.now().minus(Duration.ofDays(days)).toEpochMilli())));

      assertThat(CommitLedger.pruneBatchJobs(connection, client.scope()))
          .extracting(CommitLedger.Pruned::writer)
          .containsExactly(JOB + "-0000000a");
      assertThat(table.list()).hasSize(3);
    }
  }
}
