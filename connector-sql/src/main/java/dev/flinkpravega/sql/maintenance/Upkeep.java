package dev.flinkpravega.sql.maintenance;

import com.google.common.collect.Comparators;
import com.google.common.collect.Lists;
import dev.flinkpravega.client.Causes;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.Expiry;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.history.TableState;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.source.scan.Ranges;
import dev.flinkpravega.sql.catalog.store.Directory;
import dev.flinkpravega.sql.catalog.table.CatalogSettings;
import dev.flinkpravega.sql.catalog.table.Compactions;
import dev.flinkpravega.sql.catalog.table.StoredTable;
import dev.flinkpravega.sql.catalog.table.Tables;
import dev.flinkpravega.sql.compaction.Compaction;
import dev.flinkpravega.sql.index.Indexing;
import dev.flinkpravega.sql.index.TableIndex;
import dev.flinkpravega.sql.work.Workers;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compacts, expires and indexes one stream when each is due. It is replaced when the stream's
 * tables change. A step that fails is retried later, and does not block the others. Only one thread
 * runs it.
 */
final class Upkeep implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Upkeep.class);

  /** The shortest time between two checks of a stream that keeps growing. */
  private static final Duration BUSY = Duration.ofSeconds(3);

  /**
   * The longest time between two checks. Some statements change a table without growing its stream.
   */
  private static final Duration IDLE = Duration.ofHours(1);

  private static final Duration INDEXING_INTERVAL = Duration.ofMinutes(1);
  private static final long FEW_BYTES = 1 << 20;
  private static final int EXPIRIES_PER_RETENTION = 4;
  private static final Duration DAY = Duration.ofDays(1);
  private static final Duration FIRST_RETRY = Duration.ofSeconds(10);
  private static final Duration LAST_RETRY = Duration.ofMinutes(30);

  final StreamName stream;
  final List<MaintainedTable> tables;
  final Watch watch;

  private final CatalogSettings settings;
  private final PravegaConnection connection;
  private final Tables catalog;
  private final CompactionPolicy policy = new CompactionPolicy();
  private final Step compaction = new Step("compact the table", this::compact);
  private final Step expiry = new Step("expire the table's history", this::expire);
  private final Step indexing = new Step("index the table", this::index);
  private final List<Step> steps = List.of(compaction, expiry, indexing);
  private final Timer visit = new Timer();
  private final Timer expired = new Timer();
  private final Timer trimmed = new Timer().restart();
  private final Timer indexed = new Timer();
  private Duration rest = Duration.ZERO;
  private long growthsSeen;
  private @Nullable List<Cut> indexedRange;
  private volatile boolean closed;

  Upkeep(
      CatalogSettings settings,
      PravegaConnection connection,
      Tables catalog,
      StreamName stream,
      List<MaintainedTable> tables) {
    this.settings = settings;
    this.connection = connection;
    this.catalog = catalog;
    this.stream = stream;
    this.tables = tables;
    watch = new Watch(connection, stream);
  }

  void runIfDue(Workers workers) throws InterruptedException {
    long growths = watch.growths();
    if (growths == 0 || !visit.isOver(growths == growthsSeen ? rest : BUSY)) {
      return;
    }
    growthsSeen = growths;
    rest = IDLE;
    for (Step step : steps) {
      rest = Comparators.min(rest, step.run(workers));
    }
    visit.restart();
  }

  private Duration compact(Workers workers) throws Exception {
    Optional<MaintainedTable> keyed =
        tables.stream().filter(table -> table.showsLatestRows).findFirst();
    if (keyed.isEmpty() || !policy.isDue(connection, History.stateOf(connection, stream))) {
      return IDLE;
    }
    for (MaintainedTable other : tables) {
      if (!other.showsLatestRows) {
        throw new CatalogException(
            String.format(
                "Table '%s' reads the same stream, and compaction would change its rows."
                    + " Drop it or make it TEMPORARY, or set 'maintenance.enabled' = 'false' on"
                    + " one of the two.",
                other.path));
      }
    }
    Compaction task = Compactions.of(settings, catalog, keyed.get().path);
    // The table may just have been altered or replaced.
    if (isCurrent() && task.stream().equals(stream)) {
      LOG.info("Compacting table '{}'.", keyed.get().path);
      boolean copied = task.runIfDead(connection, workers, CompactionPolicy.LEAST_DEAD);
      policy.looked(copied);
      LOG.info(
          "Compacting table '{}' is done{}.",
          keyed.get().path,
          copied ? "" : ": too few of its events are obsolete to compact it");
    }
    return IDLE;
  }

  /** Expires old history. Even with no events to remove, this keeps the log of snapshots short. */
  private Duration expire(Workers workers) throws InterruptedException {
    TableState now = stateWithoutTail();
    Duration retention = Collections.max(Lists.transform(tables, table -> table.retention));
    Duration interval = Comparators.max(BUSY, retention.dividedBy(EXPIRIES_PER_RETENTION));
    boolean keepsHistory = !now.start.equals(now.head);
    if ((keepsHistory ? expired.isOver(interval) : trimmed.isOver(DAY))
        && !Ranges.sealed(connection, stream).getAsBoolean()
        && isCurrent()) {
      LOG.info("Expiring the history of stream '{}'.", stream);
      Optional<String> holder = Expiry.run(connection, stream, retention);
      LOG.info(
          "Expiring the history of stream '{}' is done{}.",
          stream,
          holder.map(name -> ", as far as " + name + " allows").orElse(""));
      expired.restart();
      trimmed.restart();
    }
    return keepsHistory ? Comparators.max(BUSY, expired.left(interval)) : IDLE;
  }

  private TableState stateWithoutTail() {
    try (History history = new History(connection, stream)) {
      return history.state(false);
    }
  }

  /** Whether the stream's tables still have the definitions that this object was created for. */
  private boolean isCurrent() {
    Directory directory = catalog.store().directory();
    Set<String> names =
        tables.stream().map(table -> table.path.getObjectName()).collect(Collectors.toSet());
    return !closed
        && directory.users(stream.name()).stream()
            .allMatch(user -> names.contains(user) || isLetters(user))
        && tables.stream()
            .allMatch(
                table ->
                    directory
                        .slot(table.path.getObjectName())
                        .filter(slot -> slot.definitionId().equals(table.revision))
                        .isPresent());
  }

  /** Whether a table names the stream only for its dead letters. */
  private boolean isLetters(String user) {
    return catalog
        .find(user)
        .flatMap(found -> found.options)
        .filter(options -> !options.rowStreams().contains(stream))
        .isPresent();
  }

  private Duration index(Workers workers) throws Exception {
    if (!indexed.isOver(INDEXING_INTERVAL)) {
      return indexed.left(INDEXING_INTERVAL);
    }
    Streams streams = new Streams(connection);
    List<Cut> range = List.of(streams.head(stream), streams.tail(stream));
    if (range.equals(indexedRange) || range.get(0).equals(range.get(1))) {
      return IDLE;
    }
    // Skip small growth: a run rewrites a segment's last page, and queries scan the rest cheaply.
    if (indexedRange != null
        && indexedRange.get(0).equals(range.get(0))
        && indexedRange.get(1).bytesUntil(range.get(1)).orElse(Long.MAX_VALUE) < FEW_BYTES
        && !indexed.isOver(IDLE)) {
      return indexed.left(IDLE);
    }
    for (MaintainedTable table : tables) {
      Optional<TableIndex> index =
          new StoredTable(settings, catalog, table.path, "index")
              .indexOf(stream)
              .filter(TableIndex::isUseful);
      if (index.isPresent() && !closed) {
        LOG.info("Indexing table '{}'.", table.path);
        new Indexing(index.get(), List.of(stream)).run(connection, workers);
        LOG.info("Indexing table '{}' is done.", table.path);
      }
    }
    indexed.restart();
    indexedRange = range;
    return IDLE;
  }

  /** Returns the current error, if there is one. Any thread may call this. */
  Optional<String> error() {
    return watch
        .error()
        .or(() -> steps.stream().map(step -> step.error).filter(Objects::nonNull).findFirst());
  }

  boolean isClosed() {
    return closed;
  }

  /** Stops further steps, but lets a running step finish. Any thread may call this. */
  @Override
  public void close() {
    closed = true;
    watch.close();
  }

  private interface Work {
    /** Returns how soon there may be more to do, if the stream does not grow. */
    Duration run(Workers workers) throws Exception;
  }

  private final class Step {
    private final String action;
    private final Work work;
    private final Timer failed = new Timer();
    private Duration pause = Duration.ZERO;
    volatile @Nullable String error;

    Step(String action, Work work) {
      this.action = action;
      this.work = work;
    }

    Duration run(Workers workers) throws InterruptedException {
      if (closed || !failed.isOver(pause)) {
        return failed.left(pause);
      }
      try {
        Duration next = work.run(workers);
        error = null;
        pause = Duration.ZERO;
        return next;
      } catch (InterruptedException e) {
        throw e;
      } catch (Exception | LinkageError e) {
        if (Thread.interrupted()) {
          throw new InterruptedException();
        }
        LOG.warn("Could not {} on stream '{}'.", action, stream, e);
        error = "Could not " + action + ". " + Causes.text(e);
        pause = Comparators.min(LAST_RETRY, Comparators.max(FIRST_RETRY, pause.multipliedBy(2)));
        failed.restart();
        return pause;
      }
    }
  }
}
