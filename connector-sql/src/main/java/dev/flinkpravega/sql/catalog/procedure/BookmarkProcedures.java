package dev.flinkpravega.sql.catalog.procedure;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.bookmark.Bookmark;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.history.TableState;
import dev.flinkpravega.client.index.IndexReader;
import dev.flinkpravega.client.index.Indexes;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.source.plan.EventCounts;
import dev.flinkpravega.source.plan.SegmentRanges;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** The procedures for bookmarks. Flink calls them by reflection, so they are public. */
@Internal
public final class BookmarkProcedures {
  private BookmarkProcedures() {}

  /** {@code sys.create_bookmark}. */
  public static final class Create extends SysProcedure {
    Create(ProcedureCatalog catalog) {
      super(catalog);
    }

    @ProcedureHint(
        argument = {
          @ArgumentHint(name = "stream", type = @DataTypeHint("STRING")),
          @ArgumentHint(name = "name", type = @DataTypeHint("STRING")),
          @ArgumentHint(name = "place", type = @DataTypeHint("STRING"), isOptional = true)
        })
    public String[] call(
        ProcedureContext context,
        @Nullable String stream,
        @Nullable String name,
        @Nullable String place) {

      String bookmark = Bookmark.checkNewName(given("name", name));
      StreamName existing = existingStream(stream);
      // Read the count first, so that a concurrent overwrite marks the bookmark as overwritten.
      TableState now = History.stateOf(connection(), existing);
      long overwrites = now.overwrites;
      Cut cut = place == null ? now.tail() : position(existing, place);
      try (Bookmarks bookmarks = new Bookmarks(connection())) {
        if (place != null) {
          for (Bookmark original : bookmarks.list(existing)) {
            if (original.name().equals(place.strip())) {
              overwrites = Math.min(overwrites, original.overwrites());
            }
          }
        }
        return new String[] {create(bookmarks, bookmark, cut, overwrites)};
      }
    }
  }

  /** Creates the bookmark, and returns the message for the user. */
  static String create(Bookmarks bookmarks, String name, Cut cut, long overwrites) {
    if (!bookmarks.create(name, cut, overwrites)) {
      throw taken(cut.stream(), name);
    }
    return "Created bookmark " + name + " in stream " + cut.stream() + ".";
  }

  static IllegalArgumentException taken(StreamName stream, String name) {
    return new IllegalArgumentException(
        String.format(
            "Stream '%s' has a bookmark '%s' already. To move it, first remove it with sys.drop_bookmark.",
            stream, name));
  }

  /** {@code sys.bookmarks}. */
  public static final class Show extends SysProcedure {
    private static final long MOST_BYTES_COUNTED = 1L << 30;

    Show(ProcedureCatalog catalog) {
      super(catalog);
    }

    @ProcedureHint(
        argument = {@ArgumentHint(name = "stream", type = @DataTypeHint("STRING"))},
        output =
            @DataTypeHint(
                "ROW<name STRING, bytes_behind BIGINT, state STRING, holds_retention BOOLEAN,"
                    + " saved_at TIMESTAMP_LTZ(3), stream_cut STRING, events_behind BIGINT,"
                    + " rows_after_cut BIGINT>"))
    public Row[] call(ProcedureContext context, @Nullable String stream)
        throws InterruptedException {
      StreamName name = existingStream(stream);
      long incarnation = new Streams(connection()).incarnation(name);
      long overwrites = History.overwritesOf(connection(), name);
      try (Bookmarks bookmarks = new Bookmarks(connection())) {
        List<Bookmark> all = bookmarks.list(name);
        List<Bookmark> own =
            all.stream()
                .filter(bookmark -> !Streams.isAnother(bookmark.incarnation(), incarnation))
                .collect(Collectors.toList());
        Set<String> holding =
            bookmarks.holding(own).stream().map(Bookmark::name).collect(Collectors.toSet());
        List<Optional<CutGeometry.Backlog>> behind =
            new CutGeometry(connection())
                .backlogs(name, own.stream().map(Bookmark::cut).collect(Collectors.toList()));
        Map<CutGeometry.Backlog, Long> events =
            eventsIn(name, behind.stream().flatMap(Optional::stream).collect(Collectors.toList()));
        Map<String, Row> rows = new HashMap<>();
        for (int i = 0; i < own.size(); i++) {
          Bookmark bookmark = own.get(i);
          rows.put(
              bookmark.name(),
              row(bookmark, overwrites, holding.contains(bookmark.name()), behind.get(i), events));
        }
        return all.stream()
            .map(
                bookmark ->
                    rows.getOrDefault(
                        bookmark.name(),
                        Row.of(
                            bookmark.name(),
                            null,
                            "stream recreated",
                            false,
                            bookmark.savedAt(),
                            null,
                            null,
                            null)))
            .toArray(Row[]::new);
      }
    }

    private Row row(
        Bookmark bookmark,
        long overwrites,
        boolean holds,
        Optional<CutGeometry.Backlog> behind,
        Map<CutGeometry.Backlog, Long> events) {
      return behind.isPresent()
          ? Row.of(
              bookmark.name(),
              behind.get().bytes,
              overwrites > bookmark.overwrites() ? "overwritten" : "ok",
              holds,
              bookmark.savedAt(),
              text(bookmark.cut()),
              events.get(behind.get()),
              bookmark.cut().rowsAfterOffsets())
          : Row.of(bookmark.name(), null, "truncated", holds, bookmark.savedAt(), null, null, null);
    }

    /** Counts the events of those backlogs for which an index saves most of the reading. */
    private Map<CutGeometry.Backlog, Long> eventsIn(
        StreamName stream, List<CutGeometry.Backlog> backlogs) throws InterruptedException {
      try (Indexes indexes = new Indexes(connection())) {
        Optional<IndexReader> index =
            backlogs.isEmpty() ? Optional.empty() : indexes.openAny(stream);
        if (index.isEmpty()) {
          return Map.of();
        }
        SegmentRanges history =
            new SegmentRanges(connection(), new Streams(connection()).head(stream), null);
        return new EventCounts(connection(), history, index).totals(backlogs, MOST_BYTES_COUNTED);
      }
    }
  }

  /** {@code sys.drop_bookmark}. It also works after the stream has been deleted. */
  public static final class Drop extends SysProcedure {
    Drop(ProcedureCatalog catalog) {
      super(catalog);
    }

    @ProcedureHint(
        argument = {
          @ArgumentHint(name = "stream", type = @DataTypeHint("STRING")),
          @ArgumentHint(name = "name", type = @DataTypeHint("STRING"))
        })
    public String[] call(ProcedureContext context, @Nullable String stream, @Nullable String name) {

      StreamName owner = streamName(stream);
      String bookmark = Bookmark.checkName(given("name", name));
      existingScope(owner.scope());
      try (Bookmarks bookmarks = new Bookmarks(connection())) {
        if (!bookmarks.drop(owner, bookmark)) {
          throw new IllegalArgumentException(bookmarks.describeMissing(owner, bookmark));
        }
      }
      return new String[] {"Dropped bookmark " + bookmark + " of stream " + owner + "."};
    }
  }
}
