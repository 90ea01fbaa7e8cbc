package dev.flinkpravega.sql.compaction;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.UnreachableException;
import dev.flinkpravega.client.history.CompactionClaim;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.history.TableState;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.StreamAdmin;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.scan.Ranges;
import dev.flinkpravega.sql.codec.TableDecoding;
import dev.flinkpravega.sql.keyed.SpillingMap;
import dev.flinkpravega.sql.schema.RowKey;
import dev.flinkpravega.sql.schema.TableShape;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.apache.flink.annotation.Internal;

/**
 * Lets new readers of a keyed stream read about one event for each live key: takes a cut, appends
 * again each key's latest event that lies before it, and records that readers may start there. It
 * only repeats current rows and removes nothing, so it may die at any point, and two may run at
 * once.
 */
@Internal
public final class Compaction {
  private static final int MOST_TRIES = 10;
  private static final long MEMORY = 64 << 20;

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

  public void run() throws Exception {
    streams.require(stream, "stream", null);
    try (History history = new History(connection, stream)) {
      for (int tries = 1; ; tries++) {
        TableState found = history.state(true);
        if (found.tail().offsets().isEmpty()) {
          throw new UnrecoverableException(
              "Stream '" + stream + "' is sealed, so it cannot be compacted.");
        }
        try (CompactionClaim claim = new CompactionClaim(history, found)) {
          compact(found.start, found.tail(), claim);
          return;
        } catch (PravegaException e) {
          // An overwrite, an expiry or the retention policy may have removed what was being read.
          if (tries == MOST_TRIES
              || e instanceof UnreachableException
              || (history.state(false).start.equals(found.start)
                  && streams.head(stream).equals(found.head))) {
            throw e;
          }
        }
      }
    }
  }

  private void compact(Cut start, Cut cut, CompactionClaim claim) throws Exception {
    CopyRoutes routes =
        new CopyRoutes(
            geometry,
            routingKey,
            decoding.shape().kind() == TableShape.Kind.UPSERT
                && new StreamAdmin(connection).isOwned(stream));
    try (SpillingMap places =
            new SpillingMap(MEMORY, Path.of(System.getProperty("java.io.tmpdir")));
        LatestEvents latest = new LatestEvents(settings, decoding, places, routes)) {
      Ranges.read(connection, start, cut, latest::note);
      if (!latest.hasObsolete()) {
        return;
      }
      Copier copier = new Copier(connection, latest, claim, cut);
      Cut tail = copier.catchUp();
      if (latest.hasUnusual() || !tail.offsets().keySet().containsAll(start.offsets().keySet())) {
        // So that a refusal comes before the first copy.
        forEachLive(start, cut, latest, copy -> routes.target(copy, tail));
      }
      forEachLive(start, cut, latest, copier::add);
      copier.flush();
    }
    claim.startAt(cut);
  }

  private void forEachLive(Cut start, Cut cut, LatestEvents latest, Consumer<Copy> action) {
    Ranges.read(
        connection,
        start,
        cut,
        event -> {
          latest.copiesOf(event, action);
          return true;
        });
  }

  public StreamName stream() {
    return stream;
  }
}
