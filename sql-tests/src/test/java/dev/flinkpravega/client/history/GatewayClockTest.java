package dev.flinkpravega.client.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.sql.catalog.store.DatabaseStore;
import dev.flinkpravega.sql.catalog.store.Directory;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A gateway whose clock is an hour off shares a database with one whose clock is right. */
class GatewayClockTest {
  @ParameterizedTest
  @ValueSource(ints = {1, -1})
  void aStreamThatIsBeingDeletedStaysReserved(int hours) {
    try (PlainClient client = new PlainClient(LocalPravega.shared());
        PravegaConnection right =
            PravegaConnection.open(ConnectionSettings.of(client.controllerUri().toString()));
        PravegaConnection wrong = right.another(Duration.ofMinutes(1));
        DatabaseStore one = new DatabaseStore(right, client.scope());
        DatabaseStore other = new DatabaseStore(wrong, client.scope())) {
      long error = Duration.ofHours(hours).toMillis();
      wrong.attachment(
          StoreClock.class, () -> new StoreClock(wrong, () -> System.currentTimeMillis() + error));
      client.createStream("mine", 1);

      // Stream "theirs" is gone already, and "abandoned" was marked by a gateway that died.
      mark(one, "mine", Duration.ZERO);
      mark(other, "theirs", Duration.ZERO);
      mark(one, "abandoned", Directory.LONGEST_DELETION.plusMinutes(1));

      for (DatabaseStore store : List.of(other, one)) {
        assertThat(
                store.<Stream<String>>change(
                    directory ->
                        Stream.of("mine", "theirs", "abandoned").filter(directory::isBeingDeleted)))
            .containsExactly("mine", "theirs");
        assertThat(store.now("theirs")).isCloseTo(Instant.now(), within(1, ChronoUnit.MINUTES));
      }
    }
  }

  private static void mark(DatabaseStore store, String stream, Duration ago) {
    store.change(
        directory -> {
          directory.beginDeletion(stream, store.now(stream).minus(ago));
          return stream;
        });
  }
}
