package dev.flinkpravega.source.plan;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.history.TableState;
import dev.flinkpravega.client.index.IndexReader;
import dev.flinkpravega.client.index.Indexes;
import dev.flinkpravega.client.index.StreamIndex;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.source.EventRows;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.StreamSelection;
import dev.flinkpravega.source.split.StreamState;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Estimates the size of a bounded read for the planner and the scheduler. These are only hints: if
 * the server does not answer quickly, the size is unknown, and the read itself reports the outage.
 * Its methods block.
 */
@Internal
public final class ScanSize {
  private static final Logger LOG = LoggerFactory.getLogger(ScanSize.class);
  private static final Duration PATIENCE = Duration.ofSeconds(3);

  /** Roughly how many times larger rows are once unpacked from their events. */
  private static final int PACKING = 10;

  private ScanSize() {}

  /**
   * Estimates the rows in the listed streams of Arrow events from a sample. For a table with a key,
   * it counts the changes since the last compaction, which are at least as many as the rows.
   */
  public static OptionalLong sampledRows(ScanSettings settings) {
    if (settings.streams().listed().isEmpty()) {
      return OptionalLong.empty();
    }
    return attempt(
        settings,
        connection -> {
          double rows =
              SideBySide.map(
                      connection,
                      settings.streams().listed(),
                      stream -> {
                        try (History history = new History(connection, stream)) {
                          TableState table = history.state(false);
                          Cut start = settings.readsKeptHistory() ? table.head : table.start;
                          return RowSample.rowsIn(
                              connection, new SegmentRanges(connection, start, null));
                        }
                      })
                  .stream()
                  .mapToDouble(Double::doubleValue)
                  .sum();
          return OptionalLong.of(Math.round(rows));
        });
  }

  /**
   * Estimates the rows of the listed streams from their indexes, assuming that unindexed bytes
   * resemble indexed ones.
   */
  public static OptionalLong rows(ScanSettings settings) {
    if (settings.streams().listed().isEmpty() || !settings.index().enabled) {
      return OptionalLong.empty();
    }
    return attempt(
        settings,
        connection -> {
          try (Indexes indexes = new Indexes(connection)) {
            List<StreamName> streams = settings.streams().listed();
            List<OptionalDouble> rows =
                SideBySide.map(
                    connection,
                    indexes.mayHave(streams),
                    stream -> rowsOf(connection, indexes, stream));
            return rows.stream().filter(OptionalDouble::isPresent).count() < streams.size()
                ? OptionalLong.empty()
                : OptionalLong.of(
                    Math.round(rows.stream().mapToDouble(OptionalDouble::getAsDouble).sum()));
          }
        });
  }

  private static OptionalDouble rowsOf(
      PravegaConnection connection, Indexes indexes, StreamName stream) {
    Optional<StreamIndex> index =
        indexes.openAny(stream).map(IndexReader::index).filter(found -> found.bytes() > 0);
    return index.isEmpty()
        ? OptionalDouble.empty()
        : OptionalDouble.of(
            (double) index.get().rows()
                / index.get().bytes()
                * new SegmentRanges(connection, new Streams(connection).head(stream), null)
                    .bytes());
  }

  /** False if the server says that none of the streams has an index for this read's rows. */
  public static boolean mayHaveIndex(ScanSettings settings) {
    return attempt(
                settings,
                connection -> {
                  try (Indexes indexes = new Indexes(connection)) {
                    StreamSelection selection = settings.streams();
                    Stream<StreamName> streams =
                        selection.listed().isEmpty()
                            ? new Streams(connection)
                                .list(selection.scope()).stream()
                                    .map(name -> StreamName.of(selection.scope(), name))
                            : selection.listed().stream();
                    boolean any =
                        SideBySide.map(
                                connection,
                                indexes.mayHave(
                                    streams
                                        .filter(selection::contains)
                                        .collect(Collectors.toList())),
                                stream -> settings.index().forSkipping(indexes, stream).isPresent())
                            .contains(true);
                    return OptionalLong.of(any ? 1 : 0);
                  }
                })
            .orElse(1)
        > 0;
  }

  /** Returns how many subtasks can each get {@code bytesEach} bytes of rows, up to {@code most}. */
  public static int subtasks(
      ScanSettings settings, FirstStart firstStart, int most, long bytesEach) {
    if (most == 1 || settings.isLimited()) {
      return 1;
    }
    return (int)
        attempt(
                settings,
                connection -> {
                  ScanPlanner planner = new ScanPlanner(connection, settings, new JobLookups());
                  List<StreamState> states = planner.choose(firstStart);
                  long bytes =
                      SideBySide.map(
                              connection,
                              states,
                              state ->
                                  new SegmentRanges(
                                          connection,
                                          Objects.requireNonNull(state.position()),
                                          state.end())
                                      .bytes())
                          .stream()
                          .mapToLong(Long::longValue)
                          .sum();
                  long unpacked =
                      settings.eventRows() == EventRows.PACKED ? PACKING * bytes : bytes;
                  int wanted = (int) Math.min(most, 1 + unpacked / Math.max(1, bytesEach));
                  return OptionalLong.of(
                      wanted == 1
                          ? 1
                          : Math.max(
                              1, Math.min(wanted, planner.firstGroups(states, wanted).size())));
                })
            .orElse(most);
  }

  private static OptionalLong attempt(
      ScanSettings settings, Function<PravegaConnection, OptionalLong> question) {
    Duration limit = Collections.min(List.of(PATIENCE, settings.connection().timeout()));
    try (PravegaConnection connection =
        PravegaConnection.open(settings.connection().withTimeout(limit))) {
      return question.apply(connection);
    } catch (PravegaException e) {
      LOG.info("The size of {} is not known. {}", settings.streams(), e.getMessage());
      return OptionalLong.empty();
    }
  }
}
