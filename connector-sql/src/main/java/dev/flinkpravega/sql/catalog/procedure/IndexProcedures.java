package dev.flinkpravega.sql.catalog.procedure;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.bookmark.Bookmark;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.index.Indexes;
import dev.flinkpravega.client.index.StreamIndex;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.source.StreamSelection;
import dev.flinkpravega.source.plan.Timestamps;
import dev.flinkpravega.sql.index.Indexing;
import dev.flinkpravega.sql.source.PravegaTableSource;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.Temporal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** The procedures for indexes. Flink calls them by reflection, so they are public. */
@Internal
public final class IndexProcedures {
  private IndexProcedures() {}

  /** The base class of procedures that work on every stream of a table. */
  abstract static class OnTable extends SysProcedure {
    OnTable(ProcedureCatalog catalog) {
      super(catalog);
    }

    final PravegaTableSource scanOf(@Nullable String table) {
      return catalog.tableOf(existingTable(table), "use an index of").source();
    }

    final List<StreamName> streamsOf(PravegaTableSource scan) {
      StreamSelection selection = scan.settings().streams();
      if (!selection.listed().isEmpty()) {
        SideBySide.forEach(
            connection(), selection.listed(), stream -> existingStream(stream.toString()));
        return selection.listed();
      }
      return new Streams(connection())
          .list(selection.scope()).stream()
              .map(name -> StreamName.of(selection.scope(), name))
              .filter(selection::contains)
              .collect(Collectors.toList());
    }
  }

  /** {@code sys.index_table}. */
  public static final class Extend extends OnTable {
    Extend(ProcedureCatalog catalog) {
      super(catalog);
    }

    @ProcedureHint(
        argument = {@ArgumentHint(name = "table", type = @DataTypeHint("STRING"))},
        output = @DataTypeHint("ROW<blocks BIGINT, rows_covered BIGINT, bytes_covered BIGINT>"))
    public Row[] call(ProcedureContext context, @Nullable String table) throws Exception {
      PravegaTableSource scan = scanOf(table);
      Indexing indexing = new Indexing(scan.index(), streamsOf(scan));
      run(
          context,
          "Index " + existingTable(table),
          indexing,
          indexing.usefulSubtasks(connection()));
      long blocks = 0;
      long rows = 0;
      long bytes = 0;
      for (StreamIndex index : indexing.indexes(connection())) {
        blocks += index.blocks();
        rows += index.rows();
        bytes += index.bytes();
      }
      return new Row[] {Row.of(blocks, rows, bytes)};
    }
  }

  /** {@code sys.drop_index}. */
  public static final class Drop extends OnTable {
    Drop(ProcedureCatalog catalog) {
      super(catalog);
    }

    @ProcedureHint(argument = {@ArgumentHint(name = "table", type = @DataTypeHint("STRING"))})
    public String[] call(ProcedureContext context, @Nullable String table)
        throws InterruptedException {
      PravegaTableSource scan = scanOf(table);
      StreamIndex description = scan.index().description();
      AtomicBoolean found = new AtomicBoolean();
      try (Indexes indexes = new Indexes(connection())) {
        SideBySide.run(
            connection(),
            streamsOf(scan),
            stream -> found.compareAndSet(false, indexes.drop(stream, description)));
      }
      return new String[] {
        found.get()
            ? "Dropped the index of table " + table + "."
            : "Table " + table + " has no index."
      };
    }
  }

  /** {@code sys.create_bookmark_at}. */
  public static final class BookmarkAt extends OnTable {

    BookmarkAt(ProcedureCatalog catalog) {
      super(catalog);
    }

    /** Takes the time as milliseconds since 1970, or as a timestamp with or without an offset. */
    @ProcedureHint(
        input = {@DataTypeHint("STRING"), @DataTypeHint("STRING"), @DataTypeHint("STRING")})
    public String[] call(
        ProcedureContext context,
        @Nullable String table,
        @Nullable String name,
        @Nullable String time) {
      String text = given("time", time).strip();
      if (text.matches("-?\\d{1,18}")) {
        return create(scanOf(table), name, Long.parseLong(text));
      }
      Temporal parsed =
          time(text)
              .orElseThrow(
                  () ->
                      new IllegalArgumentException(
                          String.format(
                              "Argument 'time' is '%s'. Expected a time such as '%s' or '%s+01:00', or milliseconds since 1970.",
                              time, EXAMPLE_TIME, EXAMPLE_TIME)));
      return parsed instanceof Instant
          ? call(context, table, name, (Instant) parsed)
          : call(context, table, name, (LocalDateTime) parsed);
    }

    /** Interprets the timestamp as a comparison with the table's time column would. */
    // Without a signature that fits a literal exactly, Flink 1.20 chooses a cast that it cannot do.
    @ProcedureHint(
        input = {@DataTypeHint("STRING"), @DataTypeHint("STRING"), @DataTypeHint("TIMESTAMP(0)")})
    @ProcedureHint(
        input = {@DataTypeHint("STRING"), @DataTypeHint("STRING"), @DataTypeHint("TIMESTAMP(3)")})
    public String[] call(
        ProcedureContext context,
        @Nullable String table,
        @Nullable String name,
        @Nullable LocalDateTime time) {
      PravegaTableSource scan = scanOf(table);
      return create(
          scan,
          name,
          given("time", time)
              .atZone(scan.index().hasLocalTime() ? ZoneOffset.UTC : zoneOf(context))
              .toInstant()
              .toEpochMilli());
    }

    @ProcedureHint(
        input = {
          @DataTypeHint("STRING"),
          @DataTypeHint("STRING"),
          @DataTypeHint("TIMESTAMP_LTZ(3)")
        })
    public String[] call(
        ProcedureContext context,
        @Nullable String table,
        @Nullable String name,
        @Nullable Instant time) {
      PravegaTableSource scan = scanOf(table);
      return scan.index().hasLocalTime()
          ? call(
              context, table, name, LocalDateTime.ofInstant(given("time", time), zoneOf(context)))
          : create(scan, name, given("time", time).toEpochMilli());
    }

    /** Finds the positions in all streams before it creates the first bookmark. */
    private String[] create(PravegaTableSource scan, @Nullable String name, long millis) {
      String bookmark = Bookmark.checkNewName(given("name", name));
      Timestamps times = new Timestamps(connection(), scan.settings());
      try (Bookmarks bookmarks = new Bookmarks(connection())) {
        Map<StreamName, Long> overwrites = new ConcurrentHashMap<>();
        List<Cut> cuts =
            SideBySide.map(
                connection(),
                streamsOf(scan),
                stream -> {
                  if (bookmarks.find(stream, bookmark).isPresent()) {
                    throw BookmarkProcedures.taken(stream, bookmark);
                  }
                  overwrites.put(stream, History.overwritesOf(connection(), stream));
                  return times.beforeRows(stream, millis);
                });
        return SideBySide.map(
                connection(),
                cuts,
                cut ->
                    BookmarkProcedures.create(
                        bookmarks,
                        bookmark,
                        cut,
                        Objects.requireNonNull(overwrites.get(cut.stream()))))
            .toArray(new String[0]);
      }
    }
  }
}
