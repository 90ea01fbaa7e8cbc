package dev.flinkpravega.source.read;

import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.history.Rewrite;
import dev.flinkpravega.client.read.SegmentFeed;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.source.OnTruncation;
import dev.flinkpravega.source.ScanSettings;
import java.util.Optional;
import java.util.OptionalLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies {@code scan.on-truncation} when events were removed before they were read. */
final class Truncations {
  private static final Logger LOG = LoggerFactory.getLogger(Truncations.class);

  private Truncations() {}

  static void handle(
      SegmentId segment,
      SegmentFeed feed,
      ScanSettings settings,
      PravegaConnection connection,
      ReadMetrics metrics) {
    Optional<Rewrite> own = settings.rewriteOf(connection, segment.stream());
    if (own.isPresent()) {
      // Fails even with 'skip', because the statement would miss rows that a compaction has only
      // moved.
      try (History history = new History(connection, segment.stream())) {
        throw own.get().unreadable(history);
      }
    }
    String loss =
        String.format(
            "Events of stream '%s' were removed before they were read, from offset %d of segment %d on",
            segment.stream(), feed.offset(), segment.id());
    if (settings.onTruncation() == OnTruncation.FAIL) {
      throw new UnrecoverableException(
          loss
              + ". The stream was truncated (by its retention policy, manually, or because "
              + "its history expired), overwritten or deleted."
              + " Set 'scan.on-truncation' = 'skip' to continue without them.");
    }
    OptionalLong bytes = feed.skipTruncated();
    metrics.truncations.inc();
    metrics.truncatedBytes.inc(bytes.orElse(0));
    LOG.warn(
        "{}. Skipping {}.",
        loss,
        bytes.isPresent() ? bytes.getAsLong() + " bytes" : "the rest of the segment");
  }
}
