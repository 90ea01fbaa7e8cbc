package dev.flinkpravega.source.plan;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.index.IndexReader;
import dev.flinkpravega.client.index.Indexes;
import dev.flinkpravega.client.read.SegmentFeed;
import dev.flinkpravega.client.read.SegmentStores;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.client.watermark.PravegaWatermark;
import dev.flinkpravega.source.EventRows;
import dev.flinkpravega.source.IndexUse;
import dev.flinkpravega.source.ScanSettings;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** Finds positions by time, from Pravega's watermarks or from an index. Its methods block. */
@Internal
public final class Timestamps {
  private static final int CHUNK_BYTES = 256 << 10;

  private final PravegaConnection connection;

  private final IndexUse index;
  private final boolean dividesEvents;

  public Timestamps(PravegaConnection connection, ScanSettings settings) {
    this.connection = connection;
    index = settings.index();
    dividesEvents = settings.eventRows() == EventRows.PACKED;
  }

  /**
   * Returns a stream cut before the first row of this time or later. It prefers an index, which
   * knows the rows' own times.
   */
  public Cut beforeRows(StreamName stream, long time) {
    return byIndex(stream, time, RowTimes::before)
        .or(() -> before(stream, time))
        .orElseGet(() -> new Streams(connection).head(stream));
  }

  /**
   * Returns the cut of the last Pravega watermark before any writer reported this time, or empty if
   * there is no such watermark. If the stream has no watermarks at all, it uses the index.
   */
  Optional<Cut> before(StreamName stream, long time) {
    Found found = search(stream, watermark -> watermark.highestTime() >= time);
    return found.isEmpty()
        ? Optional.of(byIndex(stream, time, RowTimes::before).orElseThrow(() -> noTimes(stream)))
        : Optional.ofNullable(found.before).map(PravegaWatermark::cut);
  }

  /**
   * Returns the cut of the first Pravega watermark at which every writer had reported this time, or
   * empty if the stream has no watermarks.
   */
  Optional<Cut> after(StreamName stream, long time) {
    Found found = search(stream, watermark -> watermark.lowestTime() >= time);
    if (found.isEmpty()) {
      return Optional.empty();
    }
    if (found.first == null) {
      throw new UnrecoverableException(
          String.format(
              "The watermarks of stream '%s' have reached only %d, and 'scan.bounded.timestamp-millis'"
                  + " is %d. Wait until its writers have reported a later time, or set"
                  + " 'scan.bounded.mode' = 'latest'.",
              stream, Objects.requireNonNull(found.before).lowestTime(), time));
    }
    return Optional.of(found.first.cut());
  }

  /** Uses the index to find a cut after the last row that is earlier than this time. */
  Cut afterRows(StreamName stream, long time) {
    return byIndex(stream, time, RowTimes::after).orElseThrow(() -> noTimes(stream));
  }

  private Found search(StreamName stream, Predicate<PravegaWatermark> wanted) {
    String action = "read the watermarks of stream '" + stream + "'";
    Found found = new Found();
    connection
        .await(action, PravegaWatermark.segmentOf(connection, stream))
        .ifPresent(segment -> scan(action, stream, segment, wanted, found));
    return found;
  }

  private Optional<Cut> byIndex(StreamName stream, long millis, Function<RowTimes, Cut> position) {
    IndexUse.Time time = index.time;
    if (time == null) {
      return Optional.empty();
    }
    try (Indexes indexes = new Indexes(connection)) {
      Optional<IndexReader> found = index.forRows(indexes, stream);
      // The lock is needed because all streams share one decoder.
      synchronized (time) {
        return found.map(
            reader ->
                position.apply(
                    new RowTimes(connection, stream, reader, time, millis, dividesEvents)));
      }
    }
  }

  private UnrecoverableException noTimes(StreamName stream) {
    try (Indexes indexes = new Indexes(connection)) {
      Optional<IndexReader> other =
          index.time == null ? Optional.empty() : index.forEvents(indexes, stream);
      if (other.isPresent()) {
        return new UnrecoverableException(
            String.format(
                "A timestamp gives no position in stream '%1$s', because its index does "
                    + "not match the columns, the key or the format options of this table. If "
                    + "table %2$s was altered since, run CALL sys.index_table('%2$s') again. If"
                    + " this is another table, run that call on it, or on one in the Pravega "
                    + "catalog that is defined like it.",
                stream, other.get().index().table()));
      }
    }
    return new UnrecoverableException(
        "Stream '"
            + stream
            + "' has no watermarks, and no index that this table can use, so a timestamp gives no position in it. "
            + (index.time == null
                ? "An index from CALL sys.index_table can be used by a table that leaves "
                    + "'scan.index.enabled' on, and whose WATERMARK is on a physical column or "
                    + "on TO_TIMESTAMP_LTZ of one."
                : "Run CALL sys.index_table('database.table') in the Pravega catalog, on this table or one that is defined like it.")
            + " Or let Pravega compute watermarks from the times that writers report: set "
            + "'sink.enable.watermark-propagation' = 'true' on the table that writes it, or"
            + " call noteTime() in its writers.");
  }

  private void scan(
      String action,
      StreamName stream,
      SegmentId segment,
      Predicate<PravegaWatermark> wanted,
      Found found) {
    AtomicReference<CompletableFuture<Void>> replied = new AtomicReference<>();
    replied.set(new CompletableFuture<>());
    Runnable onReply = () -> Objects.requireNonNull(replied.get()).complete(null);
    try (SegmentFeed feed =
        new SegmentStores(connection)
            .read(segment, 0, Long.MAX_VALUE, () -> CHUNK_BYTES, onReply)) {
      connection.await(action, feed.measured());
      while (feed.pendingBytes() > 0) {
        CompletableFuture<Void> reply = new CompletableFuture<>();
        replied.set(reply);
        if (!feed.isReady()) {
          connection.await(action, reply);
        }
        if (!feed.refill() && feed.state() == SegmentFeed.State.TRUNCATED) {
          feed.skipTruncated();
        }
        for (byte[] event = feed.next(); event != null; event = feed.next()) {
          PravegaWatermark watermark = PravegaWatermark.parse(stream, event);
          if (watermark.highestTime() <= Long.MIN_VALUE + 1) {
            continue; // Our sink's subtasks report this to register, before they have a time.
          }
          if (wanted.test(watermark)) {
            found.first = watermark;
            return;
          }
          found.before = watermark;
        }
      }
    }
  }

  private static final class Found {
    boolean isEmpty() {
      return before == null && first == null;
    }

    @Nullable PravegaWatermark before;
    @Nullable PravegaWatermark first;
  }
}
