package dev.flinkpravega.client.internals;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import io.pravega.client.control.impl.Controller;
import io.pravega.client.segment.impl.Segment;
import io.pravega.client.state.Revision;
import io.pravega.client.stream.ReaderGroupConfig;
import io.pravega.client.stream.Stream;
import io.pravega.client.stream.impl.ReaderGroupState;
import io.pravega.client.stream.impl.SegmentWithRange;
import io.pravega.client.stream.impl.WriterPosition;
import io.pravega.shared.protocol.netty.WireCommands;
import io.pravega.shared.security.auth.AccessOperation;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Fails when a Pravega upgrade moves what is reached by reflection, or rewords an error. */
class PravegaInternalsTest {
  private final PlainClient client = new PlainClient(LocalPravega.shared());

  @AfterEach
  void closeClient() {
    client.close();
  }

  @Test
  void readerGroupsUpdatesAndQueriesAreWhereTheyWere() {
    Segment segment = new Segment("scope", "stream", 0);
    ReaderGroupConfig config = ReaderGroupConfig.builder().stream("scope/stream").build();
    Revision revision = Revision.fromString(segment.getScopedName() + ":0:0");
    ReaderGroupState state =
        new ReaderGroupState.ReaderGroupStateInit(
                config, Map.of(new SegmentWithRange(segment, null), 0L), Map.of(), false)
            .create("scope/group", revision);

    GroupProtocol.addReader("r").applyTo(state, revision);
    GroupProtocol.acquire("r", segment).applyTo(state, revision);
    GroupProtocol.createCheckpoint("c").applyTo(state, revision);
    GroupProtocol.clearCheckpointsBefore("c").applyTo(state, revision);
    assertThat(GroupProtocol.markerFor(state, "r")).isEqualTo("c");
    GroupProtocol.acknowledge("c", "r", Map.of(segment, 8L)).applyTo(state, revision);
    assertThat(GroupProtocol.positionsAt(state, "c")).containsExactly(Map.entry(segment, 8L));
    GroupProtocol.removeReader("r").applyTo(state, revision);
    assertThat(state.getOnlineReaders()).isEmpty();
  }

  @Test
  void controllersAreStillFoundThroughAResolverWithAChannelOfItsOwn() {
    ConnectionSettings discovery =
        ConnectionSettings.of("pravega://" + client.controllerUri().getAuthority());
    try (PravegaConnection connection = PravegaConnection.open(discovery)) {
      assertThat(new Streams(connection).scopeExists(client.scope())).isTrue();
    }
  }

  @Test
  void keyValueTablesStillAskForTokensByTheMethodThatIsWrapped() throws Exception {
    assertThat(
            Controller.class
                .getMethod(
                    "getOrRefreshDelegationTokenFor",
                    String.class,
                    String.class,
                    AccessOperation.class)
                .getReturnType())
        .isEqualTo(CompletableFuture.class);
  }

  @Test
  void theControllersRefusalsKeepTheirWords() {
    client.createStream("s", 1);
    try (PravegaConnection connection =
        PravegaConnection.open(ConnectionSettings.of(client.controllerUri().toString()))) {
      checkRefusals(connection.controller(), client.stream("s"));
    }
  }

  private void checkRefusals(Controller controller, Stream stream) {
    assertSays(ErrorText.LEASE_TOO_SHORT, controller.createTransaction(stream, 1));
    assertSays(ErrorText.LEASE_TOO_LONG, controller.createTransaction(stream, Integer.MAX_VALUE));
    assertSays(ErrorText.UNKNOWN_WRITER, controller.removeWriter("nobody", stream));
    WriterPosition start =
        WriterPosition.builder().segments(Map.of(new Segment(client.scope(), "s", 0), 0L)).build();
    controller.noteTimestampFromWriter("w", stream, 2, start).join();
    assertSays(ErrorText.TIME_GOES_BACK, controller.noteTimestampFromWriter("w", stream, 1, start));
  }

  @Test
  void aSegmentStoresRefusalKeepsItsWords() {
    Exception expired =
        new Exception(
            new WireCommands.AuthTokenCheckFailed(
                    1, "", WireCommands.AuthTokenCheckFailed.ErrorCode.TOKEN_EXPIRED)
                .toString());
    assertThat(ErrorText.TOKEN_REFUSED.isIn(expired)).isTrue();
    assertThat(ErrorText.TOKEN_EXPIRED.isIn(expired)).isTrue();
  }

  @Test
  void aServerWithoutTlsIsToldFromOneThatIsAway() {
    ConnectionSettings tls =
        ConnectionSettings.of("tls://" + client.controllerUri().getAuthority());
    try (PravegaConnection connection = PravegaConnection.open(tls)) {
      assertThatThrownBy(() -> new Streams(connection).scopes()).matches(ErrorText.NOT_TLS::isIn);
    }
  }

  private static void assertSays(ErrorText text, CompletableFuture<?> call) {
    assertThatThrownBy(call::join).as(text.name()).matches(text::isIn);
  }
}
