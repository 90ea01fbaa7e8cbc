package dev.flinkpravega.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.pravega.client.EventStreamClientFactory;
import io.pravega.client.stream.EventStreamWriter;
import io.pravega.client.stream.EventWriterConfig;
import io.pravega.client.stream.impl.UTF8StringSerializer;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class FaultProxyTest {
  private static LocalPravega pravega;
  private final FaultProxy proxy = pravega.proxy();
  private final PlainClient plain = new PlainClient(pravega);
  private EventStreamClientFactory proxied;
  private EventStreamWriter<String> writer;

  @BeforeAll
  static void start() {
    Awaitility.setDefaultTimeout(Duration.ofMinutes(1));
    pravega = LocalPravega.builder().behindProxy().start();
  }

  @AfterAll
  static void stop() {
    pravega.close();
  }

  @BeforeEach
  void connect() {
    plain.createStream("s", 1);
    proxied = EventStreamClientFactory.withScope(plain.scope(), pravega.clientConfig());
    writer =
        proxied.createEventWriter(
            "s", new UTF8StringSerializer(), EventWriterConfig.builder().build());
    writer.writeEvent("first").join();
  }

  @AfterEach
  void everyConnectionEndsWithItsClient() {
    proxy.heal();
    writer.close();
    proxied.close();
    plain.close();
    await().until(() -> proxy.openConnections() == 0);
  }

  @Test
  void cutDropsClientsButSparesTheServerAndThePlainClient() {
    assertThat(proxy.openConnections()).isGreaterThanOrEqualTo(2);
    proxy.cut();
    assertThat(proxy.openConnections()).isZero();
    plain.scale("s", 2);
    plain.write("s", "plain");

    proxy.heal();
    writer.writeEvent("second").join();
    assertThat(plain.readAll("s")).containsExactlyInAnyOrder("first", "plain", "second");
  }

  @Test
  void stalledRequestArrivesOnlyOnceHealed() {
    proxy.stall();
    CompletableFuture<Void> written = writer.writeEvent("second");
    await().until(() -> proxy.disturbances() > 0);
    assertThat(plain.readAll("s")).containsExactly("first");

    proxy.heal();
    written.join();
    assertThat(plain.readAll("s")).containsExactly("first", "second");
  }

  @Test
  void serverActsOnARequestWhoseReplyIsDropped() {
    proxy.dropReplies();
    assertUnacknowledgedUntilHealed();
  }

  @Test
  void serverActsOnARequestWhoseReplyStallsHalfway() {
    proxy.stallRepliesAfter(5);
    assertUnacknowledgedUntilHealed();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void splitHoldsOnlyWhatCrossesItInItsDirection() {
    Supplier<Collection<Long>> client = () -> List.of(ProcessHandle.current().pid());
    Supplier<Collection<Long>> server = () -> List.of(pravega.pid());
    proxy.split(Split.between(client, List::of, Split.Direction.BOTH));
    writer.writeEvent("beside").join();

    proxy.split(Split.around(server, Split.Direction.INCOMING));
    CompletableFuture<Void> written = writer.writeEvent("held");
    await().until(() -> proxy.disturbances() > 0);
    assertThat(plain.readAll("s")).containsExactly("first", "beside");

    proxy.split(Split.between(server, client, Split.Direction.OUTGOING));
    await().until(() -> proxy.disturbances() > 0 && plain.readAll("s").contains("held"));
    assertThat(written).isNotDone();
    proxy.heal();
    written.join();
  }

  private void assertUnacknowledgedUntilHealed() {
    CompletableFuture<Void> written = writer.writeEvent("second");
    await().until(() -> proxy.disturbances() > 0 && plain.readAll("s").contains("second"));
    assertThat(written).isNotDone();

    proxy.heal();
    written.join();
    assertThat(plain.readAll("s")).containsExactly("first", "second");
  }
}
