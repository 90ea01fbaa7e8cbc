package dev.flinkpravega.sql.catalog.store;

import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import org.apache.flink.annotation.Internal;

/** What a {@link Directory} knows of a stream that is no table's yet, or no longer. */
@Internal
public final class Stage {
  /** After this, a job that has not finished counts as dead. */
  public static final Duration LIFE = Duration.ofDays(7);

  public enum Phase {
    /** A statement has chosen the name. There is no stream until its job starts. */
    RESERVED,
    FILLING,
    /** The query has given its last row. */
    FILLED,
    /** To be deleted by whoever comes next. */
    DISCARDED
  }

  /** Tells statements apart, and becomes the id of the table's definition. */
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
