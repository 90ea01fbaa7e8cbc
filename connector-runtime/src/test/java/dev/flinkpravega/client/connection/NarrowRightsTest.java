package dev.flinkpravega.client.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.rewrite.Overwrites;
import dev.flinkpravega.client.rewrite.Rewrites;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.watermark.PravegaWatermark;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A user who may read one stream, and no more. */
@Tag("extended")
class NarrowRightsTest {
  private static final StreamName STREAM = StreamName.of("guests", "open");

  private static PravegaConnection connect(LocalPravega server, String token) {
    return PravegaConnection.open(
        ConnectionSettings.of(server.controllerUri().toString())
            .withTrustStore(server.security().certificate().toString())
            .withCredentials("Basic", token));
  }

  @Test
  void findsABookmarkSeesAnOverwriteAndIsToldWhichRightWatermarksTake() {
    try (LocalPravega server = LocalPravega.builder().secured().start();
        PlainClient client = new PlainClient(server, STREAM.scope());
        PravegaConnection admin = connect(server, server.security().adminToken());
        PravegaConnection guest = connect(server, server.security().guestToken());
        Bookmarks set = new Bookmarks(admin);
        Bookmarks found = new Bookmarks(guest)) {
      client.createStream(STREAM.name(), 1);
      client.write(STREAM.name(), "old");
      client.scale(STREAM.name(), 2);
      String tail = client.tailCut(STREAM.name());
      set.create("here", Cut.parse(tail), 0);
      client.truncate(STREAM.name(), tail);

      assertThat(found.find(STREAM, "here")).contains(Cut.parse(tail));
      assertThatThrownBy(() -> guest.await("look", PravegaWatermark.segmentOf(guest, STREAM)))
          .hasMessageContaining("'guests/_MARKopen'; grant this user READ");

      try (Rewrites rewrites = new Rewrites(admin, STREAM)) {
        client.write(STREAM.name(), "overwritten");
        rewrites.commitEmpty(rewrites.begin(true));
      }
      assertThat(new Overwrites(guest).settled(STREAM)).isEqualTo(1);
      assertThat(new Overwrites(guest).begun(STREAM).join()).isEqualTo(1);
    }
  }
}
