package dev.flinkpravega.sql.catalog.store;

import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.CatalogMaterializedTable.LogicalRefreshMode;
import org.apache.flink.table.catalog.CatalogMaterializedTable.RefreshMode;
import org.apache.flink.table.catalog.CatalogMaterializedTable.RefreshStatus;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.jspecify.annotations.Nullable;

/** The query and refresh settings of a materialized table. They are stored as a hidden option. */
@Internal
public final class Refresh {
  public static final String OPTION = "catalog.refresh";
  private static final int VERSION = 1;

  public final String query;
  public final Duration freshness;
  public final LogicalRefreshMode logicalMode;
  public final RefreshMode mode;
  public final RefreshStatus status;
  public final Optional<String> handlerDescription;
  public final byte @Nullable [] handler;

  public Refresh(
      String query,
      Duration freshness,
      LogicalRefreshMode logicalMode,
      RefreshMode mode,
      RefreshStatus status,
      Optional<String> handlerDescription,
      byte @Nullable [] handler) {
    this.query = query;
    this.freshness = freshness;
    this.logicalMode = logicalMode;
    this.mode = mode;
    this.status = status;
    this.handlerDescription = handlerDescription;
    this.handler = handler;
  }

  public Refresh withQuery(String other) {
    return new Refresh(other, freshness, logicalMode, mode, status, handlerDescription, handler);
  }

  /** Whether a continuous job has begun to fill the table. */
  public boolean hasJob() {
    return mode == RefreshMode.CONTINUOUS && status != RefreshStatus.INITIALIZING;
  }

  public String toText() {
    StoredWriter out = new StoredWriter(VERSION).putString(query).putLong(freshness.toSeconds());
    out.putString(logicalMode.name()).putString(mode.name()).putString(status.name());
    Fields.putOptional(out, handlerDescription);
    out.putBoolean(handler != null);
    return Base64.getEncoder()
        .encodeToString((handler == null ? out : out.putBytes(handler)).finish());
  }

  /** Reads the settings from a table's stored options. Returns empty if it is not materialized. */
  public static Optional<Refresh> in(Map<String, String> options) {
    return Optional.ofNullable(options.get(OPTION)).map(Refresh::fromText);
  }

  private static Refresh fromText(String text) {
    try {
      StoredReader in =
          new StoredReader("materialized table", Base64.getDecoder().decode(text), VERSION);
      Refresh refresh =
          new Refresh(
              in.getString(),
              Duration.ofSeconds(in.getLong()),
              in.getParsed(LogicalRefreshMode::valueOf),
              in.getParsed(RefreshMode::valueOf),
              in.getParsed(RefreshStatus::valueOf),
              Fields.getOptional(in),
              in.getBoolean() ? in.getBytes() : null);
      in.finish();
      return refresh;
    } catch (IOException e) {
      throw new CatalogException(e.getMessage(), e);
    }
  }
}
