package dev.flinkpravega.sql.catalog.procedure;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.bookmark.Bookmark;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.Expiry;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.history.Past;
import dev.flinkpravega.client.history.Span;
import dev.flinkpravega.client.history.TableState;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.sql.catalog.table.StoredTable;
import dev.flinkpravega.sql.compaction.Compaction;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.temporal.Temporal;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** The procedures for tables. Flink calls them by reflection, so they are public. */
@Internal
public final class TableProcedures {
  private static final String SIZES =
      "ROW<bytes_before BIGINT, bytes_after BIGINT, stopped_by STRING>";
  private static final int MOST_TRIES = 10;

  private TableProcedures() {}

  /** {@code sys.compact_table}. */
  public static final class Compact extends SysProcedure {
    Compact(ProcedureCatalog catalog) {
      super(catalog);
    }

    @ProcedureHint(
        argument = {@ArgumentHint(name = "table", type = @DataTypeHint("STRING"))},
        output = @DataTypeHint(SIZES))
    public Row[] call(ProcedureContext context, @Nullable String table) throws Exception {
      ObjectPath path = existingTable(table);
      Compaction compaction = catalog.compactionOf(path);
      long before =
          size(connection(), existingStream(compaction.stream().toString()), state -> state.start);
      run(context, "Compact " + path, compaction, compaction.usefulSubtasks(connection()));
      return new Row[] {
        Row.of(before, size(connection(), compaction.stream(), state -> state.start), null)
      };
    }
  }

  /** {@code sys.expire_history}. */
  public static final class Expire extends SysProcedure {
    Expire(ProcedureCatalog catalog) {
      super(catalog);
    }

    @ProcedureHint(
        argument = {
          @ArgumentHint(name = "table", type = @DataTypeHint("STRING")),
          @ArgumentHint(name = "older_than", type = @DataTypeHint("STRING"), isOptional = true)
        },
        output = @DataTypeHint(SIZES))
    public Row[] call(ProcedureContext context, @Nullable String table, @Nullable String olderThan)
        throws InterruptedException {
      ObjectPath path = existingTable(table);
      Duration keep =
          olderThan == null
              ? catalog.tableOf(path, "expire the history of").retention()
              : duration("older_than", olderThan);
      StreamName stream = existingStream(catalog.streamOf(path).toString());
      long before = size(connection(), stream, state -> state.head);
      Optional<String> holder = Expiry.run(connection(), stream, keep);
      return new Row[] {
        Row.of(before, size(connection(), stream, state -> state.head), holder.orElse(null))
      };
    }
  }

  /** Returns the number of bytes from a position to the tail. */
  private static long size(
      PravegaConnection connection, StreamName stream, Function<TableState, Cut> from) {
    for (int tries = 0; tries < MOST_TRIES; tries++) {
      OptionalLong bytes =
          new CutGeometry(connection).bytesAfter(from.apply(History.stateOf(connection, stream)));
      if (bytes.isPresent()) {
        return bytes.getAsLong();
      }
    }
    throw new PravegaException("Stream '" + stream + "' keeps being truncated. Try again.");
  }

  /** {@code sys.restore_table}. */
  public static final class Restore extends SysProcedure {
    Restore(ProcedureCatalog catalog) {
      super(catalog);
    }

    // Without a signature that fits a literal exactly, Flink 1.20 chooses a cast that it cannot do.
    @ProcedureHint(input = {@DataTypeHint("STRING"), @DataTypeHint("INT")})
    public String[] call(ProcedureContext context, @Nullable String table, @Nullable Integer to) {
      return call(context, table, Long.valueOf(given("to", to)));
    }

    @ProcedureHint(input = {@DataTypeHint("STRING"), @DataTypeHint("BIGINT")})
    public String[] call(ProcedureContext context, @Nullable String table, @Nullable Long to) {
      long id = given("to", to);
      return restore(table, "snapshot " + id, past -> past.snapshot(id));
    }

    @ProcedureHint(input = {@DataTypeHint("STRING"), @DataTypeHint("TIMESTAMP(0)")})
    @ProcedureHint(input = {@DataTypeHint("STRING"), @DataTypeHint("TIMESTAMP(3)")})
    public String[] call(
        ProcedureContext context, @Nullable String table, @Nullable LocalDateTime to) {
      return call(context, table, given("to", to).atZone(zoneOf(context)).toInstant());
    }

    @ProcedureHint(input = {@DataTypeHint("STRING"), @DataTypeHint("TIMESTAMP_LTZ(3)")})
    public String[] call(ProcedureContext context, @Nullable String table, @Nullable Instant to) {
      Instant time = given("to", to);
      ZoneId zone = zoneOf(context);
      return restore(
          table,
          time.atZone(zone).toOffsetDateTime().toString(),
          past -> past.snapshot(past.snapshotAt(time, zone)));
    }

    /** Takes a snapshot's number, a time, or the name of a bookmark. */
    @ProcedureHint(input = {@DataTypeHint("STRING"), @DataTypeHint("STRING")})
    public String[] call(ProcedureContext context, @Nullable String table, @Nullable String to) {
      String text = given("to", to).strip();
      boolean number = text.matches("\\d{1,18}");
      Optional<Temporal> time = time(text);
      StreamName stream = existingStream(catalog.streamOf(existingTable(table)).toString());
      try (Bookmarks bookmarks = new Bookmarks(connection())) {
        if (bookmarks.list(stream).stream().anyMatch(bookmark -> bookmark.name().equals(text))) {
          if (number || time.isPresent()) {
            throw new IllegalArgumentException(
                String.format(
                    "'%1$s' names a bookmark of stream '%2$s', and could also be a"
                        + " snapshot's number or a time. For a number or a time, use a literal"
                        + " such as 3 or TIMESTAMP '%3$s'. For the bookmark, copy it to another"
                        + " name with CALL sys.create_bookmark('%2$s', 'another-name', '%1$s').",
                    text, stream, EXAMPLE_TIME));
          }
          Bookmark bookmark = bookmarks.named(stream, text);
          return restore(table, "bookmark '" + text + "'", past -> at(past, bookmark));
        }
        if (number) {
          return call(context, table, Long.valueOf(text));
        }
        Temporal parsed =
            time.orElseThrow(
                () ->
                    new IllegalArgumentException(
                        String.format(
                            "Argument 'to' must be a snapshot's number, a time such as '%s', or a bookmark. %s",
                            EXAMPLE_TIME, bookmarks.describeMissing(stream, text))));
        return parsed instanceof Instant
            ? call(context, table, (Instant) parsed)
            : call(context, table, (LocalDateTime) parsed);
      }
    }

    private static Span at(Past past, Bookmark bookmark) {
      if (bookmark.cut().isInsideEvents()) {
        throw new IllegalArgumentException(
            String.format(
                "Bookmark '%1$s' lies between two rows of one event, and a restore works"
                    + " only on whole events. Restore to a snapshot or a time, or run INSERT"
                    + " OVERWRITE with a query on the table that has the hint"
                    + " 'scan.bounded.bookmark' = '%1$s'.",
                bookmark.name()));
      }
      return past.startFor(bookmark.cut(), OptionalLong.of(bookmark.overwrites()))
          .map(start -> new Span(start, bookmark.cut()))
          .orElseThrow(
              () ->
                  new IllegalArgumentException(
                      String.format(
                          "Stream '%s' no longer keeps the rows that it had at bookmark"
                              + " '%s'. Query the table's $snapshots for the snapshots that can"
                              + " be restored.",
                          bookmark.cut().stream(), bookmark.name())));
    }

    private String[] restore(@Nullable String table, String state, Function<Past, Span> find) {
      ObjectPath path = existingTable(table);
      StoredTable found = catalog.tableOf(path, "restore");
      if (found.materialized) {
        throw new IllegalArgumentException(
            "'"
                + path
                + "' is a materialized table, so its rows come from its query. Restore the tables that the query reads.");
      }
      StreamName stream = existingStream(catalog.streamOf(path).toString());
      found
          .sink()
          .restore(
              connection -> {
                try (History history = new History(connection, stream)) {
                  return find.apply(history.past(history.state(true)));
                }
              });
      return new String[] {"Restored table " + path + " to " + state + "."};
    }
  }
}
