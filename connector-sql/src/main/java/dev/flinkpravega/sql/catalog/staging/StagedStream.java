package dev.flinkpravega.sql.catalog.staging;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.StreamAdmin;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.sql.catalog.store.DatabaseStore;
import dev.flinkpravega.sql.catalog.store.Directory;
import dev.flinkpravega.sql.catalog.store.DirectoryEntry;
import dev.flinkpravega.sql.catalog.store.Stage;
import dev.flinkpravega.sql.catalog.store.Stage.Phase;
import dev.flinkpravega.sql.catalog.table.Sweeper;
import java.time.Instant;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.apache.flink.table.catalog.StagedTable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The part of an atomic CREATE or REPLACE TABLE AS that runs in the job. The job fills a hidden
 * stream, and a single change of the directory then assigns it to the table. Each step is safe to
 * repeat.
 */
final class StagedStream implements StagedTable {
  private static final long serialVersionUID = 1L;
  private static final Logger LOG = LoggerFactory.getLogger(StagedStream.class);

  private final ConnectionSettings settings;
  private final StreamName stream;
  private final StreamCreation creation;
  private final String table;
  private final DirectoryEntry slot;
  private final byte[] definition;

  StagedStream(
      ConnectionSettings settings,
      StreamName stream,
      StreamCreation creation,
      String table,
      DirectoryEntry slot,
      byte[] definition) {
    this.settings = settings;
    this.stream = stream;
    this.creation = creation;
    this.table = table;
    this.slot = slot;
    this.definition = definition;
  }

  /** Flink calls this again after a failover. The stream then keeps what the sink committed. */
  @Override
  public void begin() {
    connected(
        (connection, store) -> {
          boolean exists = new Streams(connection).exists(stream);
          store.change(
              directory -> {
                Stage stage = require(directory);
                if (stage.phase == Phase.RESERVED) {
                  if (exists || !directory.users(stream.name()).isEmpty()) {
                    throw failure("its stream '" + stream + "' was taken meanwhile");
                  }
                  directory.putStage(stream.name(), stage.in(Phase.FILLING));
                }
                return stage;
              });
          new StreamAdmin(connection).createOwned(stream, creation);
        });
  }

  /** Records that the query has reached the end of its input, rather than being stopped. */
  void markFilled() {
    connected(
        (connection, store) ->
            store.change(
                directory -> {
                  directory.putStage(stream.name(), require(directory).in(Phase.FILLED));
                  return stream;
                }));
  }

  /** Assigns the stream to the table, and deletes the table's old stream unless a table uses it. */
  void publish() {
    connected(
        (connection, store) -> {
          store.add(slot.definitionId(), definition);
          Optional<DirectoryEntry> old = store.change(this::swap);
          try {
            old.ifPresent(replaced -> store.remove(replaced.definitionId()));
          } catch (RuntimeException e) {
            LOG.warn("Could not remove the unused old definition of '{}'.", table, e);
          }
          new Sweeper(connection, store, stream.scope()).sweep();
        });
  }

  private Optional<DirectoryEntry> swap(Directory directory) {
    if (require(directory).phase != Phase.FILLED) {
      throw failure("its job was stopped before the query ended");
    }
    Optional<DirectoryEntry> old = directory.slot(table);
    directory.removeStage(stream.name());
    directory.put(table, slot);
    Stage unused = new Stage(slot.definitionId(), table, Phase.DISCARDED, Instant.now());
    old.flatMap(DirectoryEntry::home)
        .filter(home -> directory.users(home).isEmpty())
        .ifPresent(home -> directory.putStage(home, unused));
    return old;
  }

  /**
   * Does nothing. Flink reports success to the client before it calls this, so {@link Publication}
   * commits instead.
   */
  @Override
  public void commit() {}

  @Override
  public void abort() {
    try {
      connected(
          (connection, store) -> {
            boolean published =
                store.change(
                    directory -> {
                      own(directory).ifPresent(stage -> directory.abandonStage(stream.name()));
                      return directory.refersTo(slot.definitionId());
                    });
            if (!published) {
              store.remove(slot.definitionId());
            }
            new Sweeper(connection, store, stream.scope()).sweep();
          });
    } catch (RuntimeException e) { // Throwing would keep Flink from ending the job.
      LOG.warn("Stream '{}' stays hidden until a later statement deletes it.", stream, e);
    }
  }

  private Optional<Stage> own(Directory directory) {
    return directory
        .stage(stream.name())
        .filter(stage -> stage.id.equals(slot.definitionId()) && stage.phase != Phase.DISCARDED);
  }

  private Stage require(Directory directory) {
    if (directory.refersTo(slot.definitionId())) {
      throw new UnrecoverableException(
          "An earlier run of this job has already given table '" + table + "' all its new rows.");
    }
    return own(directory)
        .orElseThrow(
            () ->
                failure(
                    "another statement changed the table meanwhile, or the job was cancelled or ran"
                        + " for more than "
                        + Stage.LIFE.toDays()
                        + " days"));
  }

  private UnrecoverableException failure(String reason) {
    return new UnrecoverableException(
        String.format(
            "This statement did not change table '%s': %s. Run it again.", table, reason));
  }

  private void connected(BiConsumer<PravegaConnection, DatabaseStore> work) {
    try (PravegaConnection connection = PravegaConnection.open(settings);
        DatabaseStore store = new DatabaseStore(connection, stream.scope())) {
      work.accept(connection, store);
    }
  }
}
