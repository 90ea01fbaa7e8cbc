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
 * Decides whether and how a scan uses an index or its events' statistics to skip data. A source's
 * copies share one instance.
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
   * Whether the job has state that must stay restorable. With pushed-down filters, Flink creates a
   * scan for each filter where it would otherwise share one. So the filters that such a job accepts
   * must not depend on whether an index exists now, on the format, or on what later versions can
   * skip.
   */
  private boolean keepsState() {
    return options.uid().isPresent() || job.takesCheckpoints();
  }

  /**
   * Whether the source declares filter push-down. Only a table with an index does, because Flink
   * then overflows its stack on a long IN list before the source sees it.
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

  /** Whether the source accepts the filters that {@code OptimizerSteps} finds safe to push down. */
  boolean takesOfferedFilters() {
    return index.usesEventStatistics() && maySkip() && !keepsState();
  }

  /**
   * Accepts the usable filters. All filters also stay in the plan, because statistics rule out
   * blocks and events, not single rows.
   *
   * @param chooses whether the planner is still asking which filters the source accepts, rather
   *     than recreating the source
   */
  SupportsFilterPushDown.Result take(
      String table, List<ResolvedExpression> offered, PushDowns pushed, boolean chooses) {
    List<ResolvedExpression> filters =
        offered.stream().map(ReturnedFilter::flattened).collect(Collectors.toList());
    // A compiled plan runs in the time zone that it was compiled in, not in the session's.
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
    // Flink requires a recreated source to accept all the filters that the original accepted.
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

  /** Whether pushing these aggregates down saves work. This may ask the server. */
  boolean gainsBy(Aggregates aggregates) {
    return index.usesEventStatistics() || (aggregates.areIndexedBy(index) && hasCountingIndex());
  }

  /** Whether pushing this sort with a limit down saves work. This may ask the server. */
  boolean gainsBy(Extreme first) {
    return index.usesEventStatistics() || (index.indexes(first.column) && hasCountingIndex());
  }

  private boolean hasCountingIndex() {
    return trustsIndexedRows() && mayHaveIndex.get();
  }

  /**
   * Whether the index's row counts hold for this read. A read that skips truncated events may miss
   * rows that the index has counted.
   */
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

  /** Wraps the scan's decoder so that it skips the events that the query does not need. */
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

  /** Estimates the number of rows for the planner. This asks the server. */
  OptionalLong rows() {
    if (!options.readsAll()) {
      return OptionalLong.empty();
    } else if (decoding.shape().packsRows()) {
      return ScanSize.sampledRows(settings.get());
    }
    return decoding.shape().onlyInserts() ? ScanSize.rows(settings.get()) : OptionalLong.empty();
  }
}
