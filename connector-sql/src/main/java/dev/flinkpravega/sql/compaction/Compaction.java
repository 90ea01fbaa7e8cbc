package dev.flinkpravega.sql.compaction;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.client.connection.UnreachableException;
import dev.flinkpravega.client.rewrite.CompactionLease;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.StreamAdmin;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.plan.Ranges;
import dev.flinkpravega.sql.codec.TableDecoding;
import dev.flinkpravega.sql.keyed.SpillingMap;
import dev.flinkpravega.sql.schema.RowKey;
import dev.flinkpravega.sql.schema.TableShape;
import java.nio.file.Path;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Leaves a keyed stream about one event for each live key: takes a cut, appends again each key's
 * latest event that lies before it, and truncates there. Until that last step it only repeats
 * current rows, so it may die at any point, and two may run at once.
 */
@Internal
public final class Compaction {
  private static final int MOST_TRIES = 10;
  private static final long MEMORY = 64 << 20;

  /** Time for readers at the tail, of whom Pravega knows nothing, to pass the cut. */
  private static final Duration GRACE = Duration.ofSeconds(2);

  /** What a compaction came to. */
  public static final class Outcome {
    public final long bytesBefore;
    public final long bytesAfter;

    /** What kept it from reaching the tail, if anything did. */
    public final @Nullable String stoppedBy;

    private Outcome(long bytesBefore, long bytesAfter, @Nullable String stoppedBy) {
      this.bytesBefore = bytesBefore;
      this.bytesAfter = bytesAfter;
      this.stoppedBy = stoppedBy;
    }
  }

  private final PravegaConnection connection;
  private final ScanSettings settings;
  private final TableDecoding decoding;
  private final RowKey routingKey;
  private final StreamName stream;
  private final Streams streams;
  private final CutGeometry geometry;

  /** The routing key is the one that the table's own writers use. */
  public Compaction(
      PravegaConnection connection,
      ScanSettings settings,
      TableDecoding decoding,
      RowKey routingKey) {
    this.connection = connection;
    this.settings = settings;
    this.decoding = decoding;
    this.routingKey = routingKey;
    stream = settings.streams().listed().get(0);
    streams = new Streams(connection);
    geometry = new CutGeometry(connection);
  }

  public Outcome run() throws Exception {
    streams.require(stream, "stream", null);
    if (streams.tail(stream).offsets().isEmpty()) {
      throw new UnrecoverableException(
          "Stream '" + stream + "' is sealed, so it cannot be compacted.");
    }
    try (CompactionLease lease = new CompactionLease(connection, stream)) {
      long before = size();
      Holders holders = new Holders(connection, stream);
      for (int tries = 1; ; tries++) {
        Cut head = streams.head(stream);
        try {
          compact(head, holders, lease);
          return new Outcome(before, size(), holders.lastMet());
        } catch (PravegaException e) {
          // Another compaction, or the retention policy, may have removed what this one was
          // reading.
          if (tries == MOST_TRIES
              || e instanceof UnreachableException
              || streams.head(stream).equals(head)) {
            throw e;
          }
        }
      }
    }
  }

  private void compact(Cut head, Holders holders, CompactionLease lease) throws Exception {
    Retries grace = new Retries(GRACE);
    Cut cut = holders.limit(geometry.validAtOrBefore(streams.tail(stream)));
    if (!isBeyond(cut, head)) {
      return;
    }
    CopyRoutes routes =
        new CopyRoutes(
            geometry,
            routingKey,
            decoding.shape().kind() == TableShape.Kind.UPSERT
                && new StreamAdmin(connection).isOwned(stream));
    try (SpillingMap places =
            new SpillingMap(MEMORY, Path.of(System.getProperty("java.io.tmpdir")));
        LatestEvents latest = new LatestEvents(settings, decoding, places, routes)) {
      Ranges.read(connection, head, cut, latest::note);
      if (!latest.hasObsolete()) {
        return;
      }
      Copier copier = new Copier(connection, latest, routes, lease, cut);
      Cut tail = copier.catchUp();
      if (latest.hasUnusual() || !tail.offsets().keySet().containsAll(head.offsets().keySet())) {
        // So that a refusal comes before the first copy.
        forEachLive(head, cut, latest, copy -> routes.target(copy, tail));
      }
      forEachLive(head, cut, latest, copier::add);
      copier.flush();
    }
    TimeUnit.NANOSECONDS.sleep(grace.nanosLeft());
    Cut allowed = holders.limit(cut);
    if (isBeyond(allowed, streams.head(stream))) {
      lease.truncate(allowed);
    }
  }

  private void forEachLive(Cut head, Cut cut, LatestEvents latest, Consumer<Copy> action) {
    Ranges.read(
        connection,
        head,
        cut,
        event -> {
          latest.copyOf(event).ifPresent(action);
          return true;
        });
  }

  private boolean isBeyond(Cut cut, Cut head) {
    return geometry.isAtOrBefore(head, cut) && !geometry.isAtOrBefore(cut, head);
  }

  private long size() {
    for (int tries = 0; tries < MOST_TRIES; tries++) {
      OptionalLong bytes = geometry.bytesAfter(streams.head(stream));
      if (bytes.isPresent()) {
        return bytes.getAsLong();
      }
    }
    throw new PravegaException("Stream '" + stream + "' keeps being truncated. Try again.");
  }
}
