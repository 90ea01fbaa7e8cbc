package dev.flinkpravega.client.watermark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("extended")
class WriterTimeTest {
  private static final int SEGMENTS = 20;

  private static long calls(LocalPravega server, String scope, String name) {
    return server
        .log()
        .lines()
        .filter(line -> line.contains(name + " called") && line.contains(scope + "/out"))
        .count();
  }

  @Test
  void laterNotesDoNotAskTheControllerAboutEachSegment() {
    try (LocalPravega server = LocalPravega.builder().jvmOptions("-Dlog.level=INFO").start();
        PlainClient client = new PlainClient(server);
        PravegaConnection connection =
            PravegaConnection.open(ConnectionSettings.of(client.controllerUri().toString()))) {
      client.createStream("out", SEGMENTS);
      WriterTime time = new WriterTime(connection, StreamName.of(client.scope(), "out"), "writer");

      time.advance(1);
      time.finish(2);

      assertThat(calls(server, client.scope(), "noteWriterMark")).isEqualTo(2);
      assertThat(calls(server, client.scope(), "getURI")).isEqualTo(SEGMENTS);
    }
  }
}
