package dev.flinkpravega.sql.catalog.system;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.bookmark.Bookmark;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.readers.ReaderRecord;
import dev.flinkpravega.client.readers.ReaderRecords;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.sql.catalog.table.LoadedTable;
import dev.flinkpravega.sql.catalog.table.Tables;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;
import org.jspecify.annotations.Nullable;

/** The rows of {@code sys.readers}: one for each job and each bookmark in a table's streams. */
final class ReaderRows implements Survey.Describer {
  static final DataType COLUMNS =
      DataTypes.ROW(
              DataTypes.FIELD(NameFilter.DATABASE, DataTypes.STRING().notNull()),
              DataTypes.FIELD(NameFilter.TABLE, DataTypes.STRING().notNull()),
              DataTypes.FIELD("job_id", DataTypes.STRING()),
              DataTypes.FIELD("job_name", DataTypes.STRING()),
              DataTypes.FIELD("bookmark", DataTypes.STRING()),
              DataTypes.FIELD("bytes_behind", DataTypes.BIGINT()),
              DataTypes.FIELD("seen_at", DataTypes.TIMESTAMP_LTZ(3).notNull()))
          .notNull();

  /** Twice the longest time between two updates of a running source's record. */
  private static final Duration OUTLIVED = Duration.ofMinutes(2);

  private final Survey survey;
  private final Function<String, Optional<Map<StreamName, List<Place>>>> jobs;
  private final Function<String, Optional<Map<StreamName, List<Place>>>> bookmarks;
  private final Function<StreamName, Optional<Long>> incarnations;

  ReaderRows(Survey survey) {
    this.survey = survey;
    ReaderRecords records = survey.closeLater(new ReaderRecords(survey.connection));
    jobs =
        survey.once(
            "the jobs that read scope",
            scope -> byStream(current(records.list(scope)), Place::new));
    bookmarks =
        survey.once(
            "the bookmarks of scope",
            scope -> {
              try (Bookmarks all = new Bookmarks(survey.connection)) {
                return byStream(all.inScope(scope), Place::new);
              }
            });
    incarnations = survey.once("the start of stream", new Streams(survey.connection)::incarnation);
  }

  /**
   * Drops records that are much older than their job's latest. A job with a fixed id may have been
   * killed and then started again with other operators.
   */
  private static List<ReaderRecord> current(List<ReaderRecord> records) {
    Function<ReaderRecord, String> reader = record -> record.stream + "/" + record.jobId;
    Map<String, Instant> latest =
        records.stream()
            .collect(
                Collectors.toMap(
                    reader,
                    record -> record.seenAt,
                    BinaryOperator.maxBy(Comparator.<Instant>naturalOrder())));
    return records.stream()
        .filter(record -> record.seenAt.plus(OUTLIVED).isAfter(latest.get(reader.apply(record))))
        .collect(Collectors.toList());
  }

  private static <T> Map<StreamName, List<Place>> byStream(List<T> all, Function<T, Place> place) {
    return all.stream().map(place).collect(Collectors.groupingBy(one -> one.stream));
  }

  @Override
  public List<RowData> rowsOf(Tables tables, ObjectPath path, Optional<LoadedTable> table) {
    List<Place> places = new ArrayList<>();
    for (StreamName stream : survey.streamsOf(path, table).orElse(List.of())) {
      for (Function<String, Optional<Map<StreamName, List<Place>>>> kind :
          List.of(jobs, bookmarks)) {
        places.addAll(kind.apply(stream.scope()).map(all -> all.get(stream)).orElse(List.of()));
      }
    }
    Map<String, List<Lag>> byReader =
        SideBySide.map(survey.connection, places, place -> new Lag(place, bytesBehind(place)))
            .stream()
            .collect(
                Collectors.groupingBy(lag -> lag.place.reader, TreeMap::new, Collectors.toList()));
    return byReader.values().stream().map(lags -> rowOf(path, lags)).collect(Collectors.toList());
  }

  /**
   * Returns the lag, or empty if the position is unknown or the stream no longer has the events
   * after it.
   */
  private OptionalLong bytesBehind(Place place) {
    Cut position = place.position;
    if (position == null
        || incarnations
            .apply(place.stream)
            .map(now -> Streams.isAnother(place.incarnation, now))
            .orElse(true)) {
      return OptionalLong.empty();
    }
    return survey
        .attempt(
            "the lag of " + place.reader + " in '" + place.stream + "'",
            () -> new CutGeometry(survey.connection).bytesAfter(position))
        .orElse(OptionalLong.empty());
  }

  /**
   * Sums a reader's lag over all streams. If a job reads a stream twice, the slower source counts.
   */
  private static RowData rowOf(ObjectPath path, List<Lag> lags) {
    Map<StreamName, Long> bytes = new HashMap<>();
    lags.forEach(lag -> bytes.merge(lag.place.stream, lag.bytes.orElse(0), Math::max));
    Place any = lags.get(0).place;
    return SystemRows.row(
        path.getDatabaseName(),
        path.getObjectName(),
        any.job == null ? null : any.job.jobId,
        any.job == null ? null : any.job.jobName,
        any.bookmark,
        lags.stream().allMatch(lag -> lag.bytes.isPresent())
            ? bytes.values().stream().mapToLong(Long::longValue).sum()
            : null,
        lags.stream().map(lag -> lag.place.seenAt).max(Comparator.naturalOrder()).orElseThrow());
  }

  /** The position of a job's source or of a bookmark in one stream. */
  private static final class Place {
    final String reader;
    final @Nullable ReaderRecord job;
    final @Nullable String bookmark;
    final StreamName stream;
    final long incarnation;
    final @Nullable Cut position;
    final Instant seenAt;

    Place(ReaderRecord record) {
      reader = "job " + record.jobId;
      job = record;
      bookmark = null;
      stream = record.stream;
      incarnation = record.incarnation;
      position = record.position;
      seenAt = record.seenAt;
    }

    Place(Bookmark saved) {
      reader = "bookmark " + saved.name();
      job = null;
      bookmark = saved.name();
      stream = saved.cut().stream();
      incarnation = saved.incarnation();
      position = saved.cut();
      seenAt = saved.savedAt();
    }
  }

  private static final class Lag {
    final Place place;
    final OptionalLong bytes;

    Lag(Place place, OptionalLong bytes) {
      this.place = place;
      this.bytes = bytes;
    }
  }
}
