package dev.flinkpravega.sql.catalog.table;

import dev.flinkpravega.sql.catalog.store.DatabaseStore;
import dev.flinkpravega.sql.catalog.store.DirectoryEntry;
import java.util.Optional;
import org.apache.flink.annotation.Internal;

/** Drops one database's tables, and deletes their streams. */
@Internal
public final class Drops {
  private final DatabaseStore store;
  private final TableStreams streams;
  private final Sweeper sweeper;
  private final String database;

  Drops(DatabaseStore store, TableStreams streams, Sweeper sweeper, String database) {
    this.store = store;
    this.streams = streams;
    this.sweeper = sweeper;
    this.database = database;
  }

  /**
   * Removes a definition. Also deletes the table's stream, if the catalog created it and no other
   * table of this database uses it. Returns false if there was nothing that may be removed.
   */
  public boolean drop(String name) {
    boolean ownedStream = !store.directory().isHidden(name) && streams.isOwned(name);
    if (!ownedStream && store.directory().slot(name).isEmpty()) {
      return false;
    }
    Dropped dropped =
        store.change(
            directory -> {
              Optional<DirectoryEntry> slot = directory.slot(name);
              directory.remove(name);
              Optional<String> stream =
                  slot.isPresent() ? slot.get().home() : Optional.of(name).filter(s -> ownedStream);
              stream = stream.filter(s -> directory.users(s).isEmpty());
              stream.ifPresent(s -> directory.beginDeletion(s, store.now(s)));
              return new Dropped(slot, stream);
            });
    dropped.slot.ifPresent(slot -> store.remove(slot.definitionId()));
    dropped.stream.ifPresent(this::finishDeletion);
    sweeper.sweep();
    return dropped.slot.isPresent() || dropped.stream.isPresent();
  }

  /** Ends every unfinished CREATE or REPLACE TABLE AS, and deletes its stream. */
  void dropStages() {
    if (!store.directory().stages().isEmpty()) {
      store.change(
          directory -> {
            directory.stages().keySet().forEach(directory::abandonStage);
            return database;
          });
      sweeper.sweep();
    }
  }

  private void finishDeletion(String stream) {
    try {
      streams.deleteIfOwned(stream);
    } finally {
      store.change(
          directory -> {
            directory.endDeletion(stream);
            return stream;
          });
    }
  }

  private static final class Dropped {
    final Optional<DirectoryEntry> slot;
    final Optional<String> stream;

    Dropped(Optional<DirectoryEntry> slot, Optional<String> stream) {
      this.slot = slot;
      this.stream = stream;
    }
  }
}
