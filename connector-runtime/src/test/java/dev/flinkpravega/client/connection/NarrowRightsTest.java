package dev.flinkpravega.client.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.history.NewRows;
import dev.flinkpravega.client.history.Operation;
import dev.flinkpravega.client.history.RewriteCommit;
import dev.flinkpravega.client.history.RewritePlan;
import dev.flinkpravega.client.history.RewriteStart;
import dev.flinkpravega.client.history.TableState;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.watermark.PravegaWatermark;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import io.pravega.client.stream.ScalingPolicy;
import io.pravega.client.stream.StreamConfiguration;
import java.util.OptionalLong;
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

      client.write(STREAM.name(), "compacted");
      // As version 0.2.0 marked a compaction. This user may not read the rest of what that stored.
      StreamConfiguration marked =
          StreamConfiguration.builder()
              .scalingPolicy(ScalingPolicy.fixed(2))
              .tag("flink-compacted-1")
              .build();
      client.controller().updateStream(STREAM.scope(), STREAM.name(), marked).join();
      try (History history = new History(guest, STREAM)) {
        TableState now = history.follow(true);
        assertThat(history.past(now).startFor(now.tail(), OptionalLong.empty())).contains(now.head);
      }

      RewritePlan keeping = new RewritePlan(Operation.TRUNCATE, null, true, false);
      RewriteCommit.run(
          admin,
          new RewriteStart(admin.settings(), STREAM, null, keeping).get(),
          null,
          NewRows.NONE,
          History.LEASE);
      try (History history = new History(guest, STREAM)) {
        TableState now = history.follow(true);
        assertThat(now.overwrites).isEqualTo(1);
        assertThat(now.start).isEqualTo(now.tail());
        assertThat(history.past(now).snapshot(1).start).isEqualTo(now.head).isNotEqualTo(now.start);
      }
    }
  }
}
