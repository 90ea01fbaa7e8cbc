package dev.flinkpravega.sql.source;

import com.google.common.base.Suppliers;
import dev.flinkpravega.client.index.BlockChoice;
import dev.flinkpravega.client.index.Extreme;
import dev.flinkpravega.client.index.RowTest;
import dev.flinkpravega.flink.table.FlinkStatement;
import dev.flinkpravega.flink.table.ReturnedFilter;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.source.IndexUse;
import dev.flinkpravega.source.OnTruncation;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.plan.ScanSize;
import dev.flinkpravega.sql.codec.TableDecoding;
import dev.flinkpravega.sql.index.Aggregates;
import dev.flinkpravega.sql.index.AggregatingDecoder;
import dev.flinkpravega.sql.index.EventScreen;
import dev.flinkpravega.sql.index.FilteringDecoder;
import dev.flinkpravega.sql.index.Filters;
import dev.flinkpravega.sql.index.FirstRowsDecoder;
import dev.flinkpravega.sql.index.LatestTime;
import dev.flinkpravega.sql.index.TableIndex;
import dev.flinkpravega.sql.options.JobSettings;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.flink.table.connector.source.abilities.SupportsFilterPushDown;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a scan goes by an index or by its events' statistics, and by what. A source's copies
 * share it.
 */
final class ScanShortcuts {
  private final ScanOptions options;
  private final TableDecoding decoding;
  private final TableIndex index;
  private final JobSettings job;
  private final Supplier<ScanSettings> settings;
  private final Supplier<Boolean> mayHaveIndex;

  ScanShortcuts(
      ScanOptions options,
      TableDecoding decoding,
      TableIndex index,
      JobSettings job,
      Supplier<ScanSettings> settings) {
    this.options = options;
    this.decoding = decoding;
    this.index = index;
    this.job = job;
    this.settings = settings;
    mayHaveIndex = Suppliers.memoize(() -> ScanSize.mayHaveIndex(settings.get()));
  }

  private boolean maySkip() {
    return options.commitBookmark().isEmpty() && options.replay().isEmpty();
  }

  /**
   * Flink gives each filter a scan of its own where it would share one. So the filters that a job
   * with state takes must depend neither on whether there is an index today, nor on the format, nor
   * on what later versions learn to skip by.
   */
  private boolean keepsState() {
    return options.uid().isPresent() || job.takesCheckpoints();
  }

  /**
   * Whether the source declares that it takes filters. That has a price: Flink overflows its stack
   * on a long IN list before the source sees it. So only a table with an index does.
   */
  boolean declaresFilters() {
    return index.skipsByAny()
        && maySkip()
        && (index.isAskedFor()
            || (!keepsState()
                && !index.usesEventStatistics()
                && FlinkStatement.PLANNING.isSeen()
                && mayHaveIndex.get()));
  }

  /** Whether it takes those that {@code OptimizerSteps} find safe. */
  boolean takesOfferedFilters() {
    return index.usesEventStatistics() && maySkip() && !keepsState();
  }

  /**
   * All filters stay in the plan: statistics rule out blocks and events, not rows.
   *
   * @param chooses whether the planner has still to learn which filters the source takes
   */
  SupportsFilterPushDown.Result take(
      String table, List<ResolvedExpression> offered, PushDowns pushed, boolean chooses) {
    List<ResolvedExpression> filters =
        offered.stream().map(ReturnedFilter::flattened).collect(Collectors.toList());
    // A compiled plan runs in the zone that it was compiled in.
    Filters tests =
        new Filters(
            index,
            pushed.wholeColumns(),
            Optional.of(job.zone()).filter(zone -> chooses),
            chooses && keepsState());
    List<ResolvedExpression> usable =
        filters.stream().filter(one -> tests.testOf(one).isPresent()).collect(Collectors.toList());
    pushed.filter =
        usable.isEmpty()
            ? null
            : RowTest.all(
                usable.stream()
                    .flatMap(one -> tests.testOf(one).stream())
                    .collect(Collectors.toList()));
    // Flink demands that a source which is made again takes all that the first one took.
    return SupportsFilterPushDown.Result.of(
        chooses ? usable : filters, ReturnedFilter.all(table, filters));
  }

  /** Whether each row of each event is a row of the scan, so that statistics describe the scan. */
  boolean givesAllRows(PushDowns pushed) {
    return job.isBatch()
        && decoding.shape().onlyInserts()
        && !decoding.showsHistory()
        && maySkip()
        && pushed.limit == Long.MAX_VALUE
        && pushed.filter == null;
  }

  /** This may ask the server. */
  boolean gainsBy(Aggregates aggregates) {
    return index.usesEventStatistics() || (aggregates.areIndexedBy(index) && hasCountingIndex());
  }

  /** This may ask the server. */
  boolean gainsBy(Extreme first) {
    return index.usesEventStatistics() || (index.indexes(first.column) && hasCountingIndex());
  }

  private boolean hasCountingIndex() {
    return trustsIndexedRows() && mayHaveIndex.get();
  }

  /** A read that passes over truncated events may lose rows that the index has promised it. */
  private boolean trustsIndexedRows() {
    return index.countsRows() && options.onTruncation() == OnTruncation.FAIL;
  }

  IndexUse indexUse(PushDowns pushed) {
    BlockChoice choice = null;
    if (pushed.aggregates != null && pushed.aggregates.areIndexedBy(index)) {
      choice = pushed.aggregates.choice();
    } else if (pushed.first != null && index.indexes(pushed.first.column)) {
      choice = new BlockChoice(List.of(), List.of(pushed.first));
    }
    return index.use(pushed.filter, trustsIndexedRows() ? choice : null);
  }

  /** The scan's decoder, with all that its query lets it skip. */
  EventDecoder<RowData> around(EventDecoder<RowData> decoder, PushDowns pushed) {
    if (pushed.aggregates != null) {
      return new AggregatingDecoder(
          decoder, new EventScreen(index, pushed.columns), pushed.aggregates);
    } else if (pushed.first != null && index.usesEventStatistics()) {
      return new FirstRowsDecoder(decoder, new EventScreen(index, pushed.columns), pushed.first);
    } else if (pushed.watermarks == null) {
      return filtering(decoder, pushed, null);
    }
    return LatestTime.of(
            index, pushed.wholeColumns(), pushed.columns.size() + pushed.metadataKeys.size())
        .map(times -> filtering(decoder, pushed, times))
        .orElse(decoder);
  }

  <T> EventDecoder<T> filtering(
      EventDecoder<T> decoder, PushDowns pushed, FilteringDecoder.@Nullable Latest<T> times) {
    return pushed.filter == null || !index.usesEventStatistics()
        ? decoder
        : new FilteringDecoder<>(
            decoder, new EventScreen(index, pushed.columns), pushed.filter, times);
  }

  /** An estimate for the planner. This asks the server. */
  OptionalLong rows() {
    if (!options.readsAll()) {
      return OptionalLong.empty();
    } else if (decoding.shape().packsRows()) {
      return ScanSize.sampledRows(settings.get());
    }
    return decoding.shape().onlyInserts() ? ScanSize.rows(settings.get()) : OptionalLong.empty();
  }
}
