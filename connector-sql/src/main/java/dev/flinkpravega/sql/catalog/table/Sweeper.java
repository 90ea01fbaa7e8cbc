package dev.flinkpravega.sql.catalog.table;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.stream.StreamAdmin;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.sql.catalog.store.DatabaseStore;
import dev.flinkpravega.sql.catalog.store.Directory;
import dev.flinkpravega.sql.catalog.store.Stage;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Deletes the streams whose {@link Stage} is discarded or expired, whichever session left them. */
@Internal
public final class Sweeper {
  private static final Logger LOG = LoggerFactory.getLogger(Sweeper.class);

  private final PravegaConnection connection;
  private final DatabaseStore store;
  private final String scope;

  public Sweeper(PravegaConnection connection, DatabaseStore store, String scope) {
    this.connection = connection;
    this.store = store;
    this.scope = scope;
  }

  /**
   * Deletes the streams that are due. A failure is only logged, so that it does not fail the
   * calling statement. What is left stays hidden until the next sweep.
   */
  public void sweep() {
    try {
      store.directory().stages().keySet().forEach(this::sweep);
    } catch (PravegaException | CatalogException e) {
      LOG.warn("Could not delete the unused streams of database '{}' yet.", scope, e);
    }
  }

  private void sweep(String stream) {
    if (!isDue(store.directory(), stream) || !store.change(directory -> claim(directory, stream))) {
      return;
    }
    boolean gone = false;
    try {
      StreamName name = StreamName.of(scope, stream);
      StreamAdmin admin = new StreamAdmin(connection);
      if (new Streams(connection).exists(name) && admin.isOwned(name)) {
        History.deleteWithStream(connection, name);
      }
      gone = true;
    } finally {
      release(stream, gone);
    }
  }

  private boolean isDue(Directory directory, String stream) {
    directory.forgetOldDeletions(store::now);
    return !directory.isBeingDeleted(stream)
        && directory.stage(stream).filter(stage -> stage.isOver(store.now(stream))).isPresent();
  }

  /**
   * Marks the stream as being deleted, so that only one sweeper deletes it. A second, slower
   * sweeper could delete a new stream of the same name.
   */
  private boolean claim(Directory directory, String stream) {
    if (!isDue(directory, stream)) {
      return false;
    }
    directory.abandonStage(stream);
    boolean made = directory.stage(stream).isPresent();
    if (made) {
      directory.beginDeletion(stream, store.now(stream));
    }
    return made;
  }

  private void release(String stream, boolean gone) {
    store.change(
        directory -> {
          directory.endDeletion(stream);
          if (gone) {
            directory.removeStage(stream);
          }
          return stream;
        });
  }
}
