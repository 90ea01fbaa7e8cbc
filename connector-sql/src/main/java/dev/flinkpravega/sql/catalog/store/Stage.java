package dev.flinkpravega.sql.catalog.store;

import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import org.apache.flink.annotation.Internal;

/**
 * A {@link Directory}'s record of a hidden stream: one that a job fills for a table, or one that is
 * waiting to be deleted.
 */
@Internal
public final class Stage {
  /** A job that has not finished within this time counts as dead. */
  public static final Duration LIFE = Duration.ofDays(7);

  public enum Phase {
    /** A statement has chosen the name. There is no stream until its job starts. */
    RESERVED,
    FILLING,
    /** The query has produced its last row. */
    FILLED,
    /** The next sweep, by any session or job, deletes the stream. */
    DISCARDED
  }

  /** Identifies the statement, and becomes the id of the table's definition. */
  public final String id;

  public final String table;
  public final Phase phase;
  final Instant since;

  public Stage(String id, String table, Phase phase, Instant since) {
    this.id = id;
    this.table = table;
    this.phase = phase;
    this.since = since;
  }

  public Stage in(Phase next) {
    return new Stage(id, table, next, since);
  }

  public boolean isOver(Instant now) {
    return phase == Phase.DISCARDED || since.isBefore(now.minus(LIFE));
  }

  void write(StoredWriter out) {
    out.putString(id).putString(table).putString(phase.name()).putLong(since.toEpochMilli());
  }

  static Stage read(StoredReader in) throws IOException {
    return new Stage(
        in.getString(),
        in.getString(),
        in.getParsed(Phase::valueOf),
        Instant.ofEpochMilli(in.getLong()));
  }
}
