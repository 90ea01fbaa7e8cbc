package dev.flinkpravega.source.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.local.Waits;
import dev.flinkpravega.source.PravegaSource;
import dev.flinkpravega.source.ScanSettings;
import io.pravega.client.ClientConfig;
import io.pravega.client.control.impl.ControllerImpl;
import io.pravega.client.control.impl.ControllerImplConfig;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ScanBoundsTest {
  @AutoClose private final PlainClient pravega = new PlainClient(LocalPravega.shared());

  @AutoClose
  private final PravegaConnection connection =
      PravegaConnection.open(ConnectionSettings.of(pravega.controllerUri().toString()));

  @AutoClose("shutdownNow")
  private final ScheduledExecutorService threads = Executors.newScheduledThreadPool(2);

  /** It fails where the stream is still being created, and does not ask again. */
  @AutoClose
  private final ControllerImpl impatient =
      new ControllerImpl(
          ControllerImplConfig.builder()
              .clientConfig(ClientConfig.builder().controllerURI(pravega.controllerUri()).build())
              .retryAttempts(1)
              .build(),
          threads);

  /** A reader would take a segment that the store still lacks for one that was truncated away. */
  @Test
  void readOfAStreamThatIsBeingCreatedBeginsOnlyOnceItIsWhole() {
    for (int day = 0; day < 20; day++) {
      StreamName stream = StreamName.of(pravega.scope(), "day-" + day);
      ScanBounds bounds = new ScanBounds(connection, settingsFor(stream), new JobLookups());
      CompletableFuture<Void> creation =
          CompletableFuture.runAsync(() -> pravega.createStream(stream.name(), 3), threads);

      await()
          .atMost(Waits.PATIENCE)
          .pollInSameThread()
          .pollInterval(Duration.ofMillis(1))
          .ignoreExceptionsInstanceOf(PravegaException.class)
          .until(() -> bounds.open(stream, Optional.empty()) != null);

      assertThat(impatient.getCurrentSegments(stream.scope(), stream.name()))
          .succeedsWithin(Waits.PATIENCE);
      creation.join();
    }
  }

  private ScanSettings settingsFor(StreamName stream) {
    return PravegaSource.<String>builder()
        .connection(connection.settings())
        .deserializer(new SimpleStringSchema())
        .streams(List.of(stream))
        .build()
        .settings();
  }
}
