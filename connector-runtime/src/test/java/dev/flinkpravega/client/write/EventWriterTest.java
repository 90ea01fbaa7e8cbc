package dev.flinkpravega.client.write;

import static dev.flinkpravega.local.Waits.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.sink.Rows;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class EventWriterTest {
  private final PlainClient client = new PlainClient(LocalPravega.shared());
  private final PravegaConnection connection =
      PravegaConnection.open(ConnectionSettings.of(client.controllerUri().toString()));

  @AfterEach
  void close() {
    connection.close();
    client.close();
  }

  @Test
  void keysGoToTheSegmentsThatPravegasOwnWriterChooses() throws Exception {
    List<String> keys =
        IntStream.range(0, 10_000)
            .mapToObj(i -> "é" + "x".repeat(i % 80) + i % 6000)
            .collect(Collectors.toList());
    client.createStream("theirs", 7);
    client.write("theirs", keys, key -> key);
    try (EventWriter writer = writer(7)) {
      for (String key : keys) {
        writer.write(StreamName.of(client.scope(), "ours"), key, key.getBytes(UTF_8));
      }
      writer.flush();
    }
    assertThat(client.readBySegment("ours").equals(client.readBySegment("theirs"))).isTrue();
  }

  @Test
  void eventsWithoutAKeyAreSpreadEvenlyAndLeaveWithoutAFlush() throws Exception {
    try (EventWriter writer = writer(4)) {
      for (int i = 0; i < 400; i++) {
        writer.write(StreamName.of(client.scope(), "ours"), null, new byte[1]);
      }
      until("all are stored", () -> client.readAll("ours").size() == 400);
    }
    assertThat(client.readBySegment("ours").values())
        .hasSize(4)
        .allSatisfy(events -> assertThat(events.size()).isBetween(95, 105));
  }

  @Test
  void scalingUnderAWriterRepeatsAndReordersNothing() throws Exception {
    int rows = 0;
    try (EventWriter writer = writer(2)) {
      CompletableFuture<Void> scaling =
          CompletableFuture.runAsync(
              () -> List.of(5, 1, 3).forEach(segments -> client.scale("ours", segments)));
      do {
        for (int end = rows + 200; rows < end; rows++) {
          writer.write(
              StreamName.of(client.scope(), "ours"),
              Rows.keyOf(Rows.row(rows)),
              Rows.row(rows).getBytes(UTF_8));
        }
        if (rows % 1000 == 0) {
          writer.flush();
        }
      } while (!scaling.isDone());
      scaling.get();
      writer.flush();
    }
    Rows.assertExactlyOnce(client.readAll("ours"), rows);
  }

  private EventWriter writer(int segments) {
    client.createStream("ours", segments);
    return new EventWriter(connection);
  }
}
