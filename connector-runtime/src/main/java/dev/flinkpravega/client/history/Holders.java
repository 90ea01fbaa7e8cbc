package dev.flinkpravega.client.history;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.bookmark.Bookmark;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.client.group.ReaderGroupAdmin;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds the bookmarks that hold retention and the reader groups, whose events expiry must keep. */
final class Holders {
  /** How long expiry waits for reader groups to complete a checkpoint beyond the stream cut. */
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private final PravegaConnection connection;
  private final StreamName stream;
  private final CutGeometry geometry;
  private @Nullable String lastMet;

  Holders(PravegaConnection connection, StreamName stream) {
    this.connection = connection;
    this.stream = stream;
    geometry = new CutGeometry(connection);
  }

  /** Returns the wanted stream cut, or an earlier one if a bookmark or reader group needs that. */
  Cut limit(Cut wanted) throws InterruptedException {
    Cut cut = wanted;
    try (Bookmarks bookmarks = new Bookmarks(connection)) {
      for (Bookmark holder : bookmarks.holders(stream)) {
        if (!geometry.isAtOrBefore(cut, holder.cut())) {
          cut = geometry.earlier(cut, holder.cut());
          lastMet = "bookmark '" + holder.name() + "'";
        }
      }
    }
    ReaderGroupAdmin groups = new ReaderGroupAdmin(connection);
    Retries wait = new Retries(PATIENCE);
    for (String group : groups.list(stream.scope())) {
      Optional<Cut> point = groups.resumePoint(stream, group);
      while (point.isPresent() && !geometry.isAtOrBefore(cut, point.get())) {
        if (wait.isOver()) {
          cut = geometry.earlier(cut, point.get());
          lastMet = "reader group '" + group + "'";
          break;
        }
        wait.pause();
        point = groups.resumePoint(stream, group);
      }
    }
    return cut;
  }

  /** Names the bookmark or reader group that last moved the cut back, if any did. */
  @Nullable String lastMet() {
    return lastMet;
  }
}
