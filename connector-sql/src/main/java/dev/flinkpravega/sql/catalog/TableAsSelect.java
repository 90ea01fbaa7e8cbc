package dev.flinkpravega.sql.catalog;

import dev.flinkpravega.flink.table.CatalogCaller;
import dev.flinkpravega.flink.table.FlinkStatement;
import dev.flinkpravega.sql.catalog.staging.Reservation;
import dev.flinkpravega.sql.catalog.staging.StagingFactory;
import dev.flinkpravega.sql.catalog.staging.StagingSink;
import dev.flinkpravega.sql.catalog.store.LazyConnection;
import dev.flinkpravega.sql.catalog.table.CatalogSettings;
import java.util.Optional;
import java.util.function.Function;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.catalog.exceptions.DatabaseNotExistException;
import org.apache.flink.table.connector.sink.abilities.SupportsStaging.StagingPurpose;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.factories.Factory;

/** Gives Flink the sink of a {@code CREATE TABLE AS} or {@code REPLACE TABLE AS} in the catalog. */
final class TableAsSelect {
  private final PravegaCatalog catalog;
  private final CatalogSettings settings;
  private final LazyConnection connection;

  TableAsSelect(PravegaCatalog catalog, CatalogSettings settings, LazyConnection connection) {
    this.catalog = catalog;
    this.settings = settings;
    this.connection = connection;
  }

  /**
   * Returns the sink's factory, or empty unless Flink is running or explaining such a statement.
   */
  Optional<Factory> factory() {
    if (CatalogCaller.isExplainingTableAsSelect()) {
      return Optional.of(
          new StagingFactory(context -> reservation(context, Reservation::sinkToExplain)));
    }
    return FlinkStatement.TABLE_AS_SELECT.isRunningAnd(() -> !FlinkStatement.PLANNING.isSeen())
        ? Optional.of(
            new StagingFactory(context -> new StagingSink(purpose -> reserve(context, purpose))))
        : Optional.empty();
  }

  private Optional<StagingSink.Target> reserve(
      DynamicTableFactory.Context context, StagingPurpose purpose) {
    String database = context.getObjectIdentifier().getDatabaseName();
    if (!catalog.provideDatabase(database)) {
      throw new CatalogException(
          new DatabaseNotExistException(settings.name(), database).getMessage());
    }
    return reservation(context, reservation -> reservation.make(purpose));
  }

  private <T> T reservation(DynamicTableFactory.Context context, Function<Reservation, T> work) {
    return PravegaCatalog.explained(
        () -> {
          try (Reservation reservation = new Reservation(settings, connection.get(), context)) {
            return work.apply(reservation);
          }
        });
  }
}
