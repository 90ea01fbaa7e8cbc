package dev.flinkpravega.sql.catalog.store;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.connection.PravegaConnection;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.jspecify.annotations.Nullable;

/**
 * A catalog's only connection. It is opened at first use, so that an unused catalog costs nothing,
 * and opened again after a timeout has closed it. Thread-safe.
 */
@Internal
public final class LazyConnection implements AutoCloseable {
  private final ConnectionSettings settings;
  private @Nullable PravegaConnection connection;
  private boolean closed;

  public LazyConnection(ConnectionSettings settings) {
    this.settings = settings;
  }

  public synchronized PravegaConnection get() {
    if (closed) {
      throw new CatalogException("The catalog at " + settings + " is closed.");
    }
    if (connection == null || connection.isClosed()) {
      connection = PravegaConnection.open(settings);
    }
    return connection;
  }

  public synchronized void reopen() {
    closed = false;
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (connection != null) {
      connection.close();
    }
  }
}
