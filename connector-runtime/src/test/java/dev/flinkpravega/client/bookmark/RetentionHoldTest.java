package dev.flinkpravega.client.bookmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import io.pravega.client.stream.RetentionPolicy;
import io.pravega.client.stream.StreamConfiguration;
import java.time.Duration;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Against a server of its own, whose retention runs without a pause. */
@Tag("extended")
class RetentionHoldTest {
  @Test
  void retentionStopsAtTheHoldFollowsItAndPassesItOnceTheBookmarkIsDropped() {
    try (LocalPravega server =
            LocalPravega.builder().property("controller.retention.frequency.minutes", "0").start();
        PlainClient pravega = new PlainClient(server);
        PravegaConnection connection =
            PravegaConnection.open(ConnectionSettings.of(server.controllerUri().toString()));
        Bookmarks bookmarks = new Bookmarks(connection)) {
      StreamConfiguration oneByte =
          StreamConfiguration.builder().retentionPolicy(RetentionPolicy.bySizeBytes(1)).build();
      pravega.createStream("held", oneByte);
      pravega.createStream("free", oneByte);
      Streams streams = new Streams(connection);
      StreamName held = StreamName.of(pravega.scope(), "held");
      StreamName free = StreamName.of(pravega.scope(), "free");
      Cut start = streams.tail(held);
      bookmarks.holdRetention("b", start);
      pravega.write("held", "first");
      Cut afterFirst = streams.tail(held);
      pravega.write("held", "second");

      // Retention keeps the last byte, so it needs new events to get any further.
      Consumer<StreamName> awaitTruncation =
          stream -> {
            long written = streams.tail(stream).offsets().get(0L);
            await()
                .atMost(Duration.ofMinutes(2))
                .until(
                    () -> {
                      pravega.write("held", "more");
                      pravega.write("free", "more");
                      return streams.head(stream).offsets().get(0L) > written;
                    });
          };
      awaitTruncation.accept(free);
      awaitTruncation.accept(free);
      assertThat(streams.head(held)).isEqualTo(start);

      bookmarks.holdRetention("b", afterFirst);
      await().atMost(Duration.ofMinutes(2)).until(() -> streams.head(held).equals(afterFirst));
      awaitTruncation.accept(free);
      assertThat(pravega.readAll("held")).startsWith("second");

      bookmarks.drop(held, "b");
      awaitTruncation.accept(held);
    }
  }
}
