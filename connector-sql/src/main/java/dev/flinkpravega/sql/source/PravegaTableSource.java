package dev.flinkpravega.sql.source;

import dev.flinkpravega.flink.table.FlinkStatement;
import dev.flinkpravega.flink.table.InformedScan;
import dev.flinkpravega.flink.table.OptimizerSteps;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.source.OnDecodeError;
import dev.flinkpravega.source.PravegaSource;
import dev.flinkpravega.source.PravegaSourceBuilder;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.sql.codec.NestedFields;
import dev.flinkpravega.sql.codec.TableDecoding;
import dev.flinkpravega.sql.index.Aggregates;
import dev.flinkpravega.sql.index.TableIndex;
import dev.flinkpravega.sql.options.JobSettings;
import dev.flinkpravega.sql.options.OptionReader;
import dev.flinkpravega.sql.schema.TableShape;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.source.DataStreamScanProvider;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.LookupTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.abilities.SupportsAggregatePushDown;
import org.apache.flink.table.connector.source.abilities.SupportsFilterPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsLimitPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsProjectionPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsReadingMetadata;
import org.apache.flink.table.connector.source.abilities.SupportsSourceWatermark;
import org.apache.flink.table.connector.source.abilities.SupportsStatisticReport;
import org.apache.flink.table.connector.source.abilities.SupportsWatermarkPushDown;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.expressions.AggregateExpression;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.plan.stats.TableStats;
import org.apache.flink.table.types.DataType;

/** One scan of a table: collects what the planner pushes down, and hands it to the source. */
@Internal
public class PravegaTableSource
    implements ScanTableSource,
        LookupTableSource,
        InformedScan,
        SupportsProjectionPushDown,
        SupportsReadingMetadata,
        SupportsLimitPushDown,
        SupportsStatisticReport,
        SupportsWatermarkPushDown,
        SupportsSourceWatermark {
  private final String name;
  private final ScanOptions options;
  private final TableDecoding decoding;
  private final JobSettings job;
  private final TableIndex index;
  private final ScanGuards guards;
  final Lookups lookups;
  private ScanShortcuts shortcuts;
  private PushDowns pushed;
  private boolean fromStoredPlan;

  /**
   * Whether this is a copy, which may decline the planner's push-downs. A source that the planner
   * recreates must accept them.
   */
  private boolean isCopy;

  public static PravegaTableSource of(
      String name,
      ScanOptions options,
      TableDecoding decoding,
      TableIndex index,
      JobSettings job,
      ScanGuards guards) {
    PravegaTableSource plain = new PravegaTableSource(name, options, decoding, index, job, guards);
    // A recreated source must accept the original's push-downs, even if its settings differ.
    PravegaTableSource source =
        FlinkStatement.REMAKING_SOURCE.isSeen()
            ? new Aggregating(plain)
            : plain.shortcuts.declaresFilters() ? new Filtering(plain) : plain;
    source = plain.lookups.withShuffle(source);
    OptimizerSteps.addTo(job.session());
    source.fromStoredPlan = StoredPlans.concern(decoding.shape(), job);
    return source;
  }

  PravegaTableSource(PravegaTableSource other) {
    this(other.name, other.options, other.decoding, other.index, other.job, other.guards);
    pushed = new PushDowns(other.pushed);
    shortcuts = other.shortcuts;
    fromStoredPlan = other.fromStoredPlan;
  }

  private PravegaTableSource(
      String name,
      ScanOptions options,
      TableDecoding decoding,
      TableIndex index,
      JobSettings job,
      ScanGuards guards) {
    this.index = index;
    this.name = name;
    this.options = options;
    this.decoding = decoding;
    this.job = job;
    this.guards = guards;
    lookups = new Lookups(name, options, decoding, job, guards);
    shortcuts = new ScanShortcuts(options, decoding, index, job, this::settings);
    pushed = new PushDowns(decoding.shape());
    if (!options.keepsKeyOrder() && decoding.shape().kind() != TableShape.Kind.APPEND) {
      throw OptionReader.refusal(
          "'scan.ordering' is 'none', but table '%s' holds changes, which are right only in their"
              + " order. Leave the option out.",
          name);
    }
    if (!decoding.shape().onlyInserts()) {
      options.checkEndFitsChanges(name);
    }
    if (options.replay().isPresent() && !decoding.shape().onlyInserts()) {
      throw OptionReader.refusal(
          "Table '%s' holds changes, and replaying one would undo the changes that came after it."
              + " Its stream still has every event, so rebuild the target from the table instead,"
              + " for example with INSERT OVERWRITE.",
          name);
    }
    if (foldsChanges() && decoding.shape().primaryKey().isEmpty()) {
      throw OptionReader.refusal(
          "A batch query reads the latest row of each key from format '%s', and the table has no key. Declare a PRIMARY KEY, or run in streaming mode with 'scan.bounded.mode' = 'latest'.",
          decoding.shape().formatName());
    }
  }

  @Override
  public ChangelogMode getChangelogMode() {
    guards.checkScan();
    return job.isBatch() ? ChangelogMode.insertOnly() : decoding.changes();
  }

  @Override
  public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
    // Check here too, because the batch planner does not call getChangelogMode().
    guards.checkScan();
    DataStreamScanProvider own = provider(context);
    return new DataStreamScanProvider() {
      @Override
      public DataStream<RowData> produceDataStream(
          ProviderContext operator, StreamExecutionEnvironment environment) {
        Optional<PravegaTableSource> hinted = guards.withLostHints(operator);
        PravegaTableSource source = hinted.orElse(PravegaTableSource.this);
        source.pushed = pushed;
        if (source.fromStoredPlan) {
          StoredPlans.checkTakesUpserts(source.decoding.shape());
        }
        return (hinted.isPresent() ? source.provider(context) : own)
            .produceDataStream(operator, environment);
      }

      @Override
      public boolean isBounded() {
        return own.isBounded();
      }
    };
  }

  private DataStreamScanProvider provider(ScanContext context) {
    if (decoding.shape().merges()) {
      MergedScan scan = new MergedScan(name, options, decoding, job, pushed);
      return job.isBatch()
          ? provider(scan.batchDecoder(shortcuts), Function.identity())
          : new ScanProvider<>(
              name,
              options,
              this.<RowData>build(
                  builder -> pushDown(builder.decoder(scan.streamingDecoder(shortcuts)))),
              scan::rowsOf);
    }
    if (foldsChanges()) {
      LatestRows latest = new LatestRows(decoding, context, pushed.columns, pushed.metadataKeys);
      return provider(shortcuts.filtering(latest, pushed, null), latest::of);
    }
    EventDecoder<RowData> decoder =
        pushed.paths == null
            ? decoding.withTime(
                decoding.decoder(pushed.columns, pushed.metadataKeys), pushed.watermarks)
            : NestedFields.decoder(decoding, pushed.paths, pushed.metadataKeys);
    if (options.replay().isPresent()) {
      return provider(replay(decoder));
    }
    EventDecoder<RowData> last = shortcuts.around(decoder, pushed);
    return provider(build(builder -> pushDown(builder.decoder(last))));
  }

  @Override
  public LookupRuntimeProvider getLookupRuntimeProvider(LookupContext context) {
    return lookups.provider(context, pushed, this::settings);
  }

  public TableIndex index() {
    return index;
  }

  /** Returns the settings for reading the table, without any push-downs. */
  public ScanSettings settings() {
    return settings(UnaryOperator.identity());
  }

  /**
   * Estimates the number of rows. Flink asks in batch mode if the catalog has no statistics, and
   * applies the filter's selectivity itself.
   */
  @Override
  public TableStats reportStatistics() {
    OptionalLong rows = shortcuts.rows();
    return rows.isPresent() ? new TableStats(rows.getAsLong()) : TableStats.UNKNOWN;
  }

  public TableDecoding decoding() {
    return decoding;
  }

  /**
   * Returns the settings for reading the table's single stream by key, or refuses. The verb
   * completes the error "Cannot … table t".
   */
  public ScanSettings keyedStream(String verb) {
    if (decoding.shape().primaryKey().isEmpty()) {
      throw OptionReader.refusal(
          "Cannot %s table '%s': this operation works by key, and the table has no PRIMARY KEY."
              + " Declare one.",
          verb, name);
    }
    if (!options.isOneWholeStream()) {
      throw OptionReader.refusal(
          "Cannot %s table '%s': that needs all of one stream, and its 'scan.*' options read"
              + " several streams or part of one, or move a bookmark. Use a table without them.",
          verb, name);
    }
    return settings();
  }

  private ScanSettings settings(UnaryOperator<PravegaSourceBuilder<RowData>> change) {
    return this.<RowData>build(
            builder -> change.apply(builder).decoder(decoding.decoder(List.of(), List.of())))
        .settings();
  }

  private PravegaSource<RowData> replay(EventDecoder<RowData> decoder) {
    if (!job.takesCheckpoints()) {
      throw OptionReader.refusal(
          "'scan.dead-letter.replay' records its progress at checkpoints, and this job takes"
              + " none. Run it in streaming mode with 'execution.checkpointing.interval' set; it"
              + " ends by itself.");
    }
    return pushDown(
            options
                .<RowData>newReplayBuilder()
                .decoder(
                    new ReplayedLetters(
                        decoder,
                        settings(builder -> builder.onDecodeError(OnDecodeError.DEAD_LETTER)))))
        .decoderReusesNothing()
        .eventRows(index.eventRows())
        .checkpointing(true)
        .build();
  }

  @Override
  public boolean supportsNestedProjection() {
    // In streaming mode this could remove an operator, and existing savepoints would not restore.
    return job.isBatch() && NestedFields.suit(decoding.shape());
  }

  @Override
  public void applyProjection(int[][] projectedFields, DataType producedType) {
    pushed.columns =
        Arrays.stream(projectedFields).map(path -> path[0]).collect(Collectors.toList());
    pushed.paths =
        Arrays.stream(projectedFields).anyMatch(path -> path.length > 1)
            ? List.of(projectedFields)
            : null;
  }

  @Override
  public Map<String, DataType> listReadableMetadata() {
    return decoding.metadata();
  }

  @Override
  public void applyReadableMetadata(List<String> keys, DataType producedType) {
    pushed.metadataKeys = List.copyOf(keys);
  }

  @Override
  public void applyLimit(long rows) {
    pushed.limit = rows;
  }

  @Override
  public void applyWatermark(WatermarkStrategy<RowData> strategy) {
    pushed.watermarks = strategy;
  }

  @Override
  public void applySourceWatermark() {
    pushed.pravegaWatermarks = true;
  }

  @Override
  public Optional<DynamicTableSource> takingFilters() {
    return this instanceof Filtering || !shortcuts.takesOfferedFilters()
        ? Optional.empty()
        : Optional.of(new Filtering(this).copy());
  }

  @Override
  public Optional<DynamicTableSource> takingAggregates() {
    return shortcuts.givesAllRows(pushed) ? Optional.of(new Aggregating(this)) : Optional.empty();
  }

  private boolean take(List<AggregateExpression> calls, DataType resultType) {
    Optional<Aggregates> taken =
        Aggregates.of(index, pushed.wholeColumns(), calls, resultType)
            .filter(all -> shortcuts.givesAllRows(pushed) && (!isCopy || shortcuts.gainsBy(all)));
    if (taken.isEmpty() && !isCopy) {
      // Flink ignores the result when it recreates a source, so returning false is not enough.
      throw OptionReader.refusal(
          "The compiled plan pushes an aggregate down to table '%s', which can no longer compute"
              + " it. Compile the plan again.",
          name);
    }
    pushed.aggregates = taken.orElse(null);
    return taken.isPresent();
  }

  @Override
  public Optional<DynamicTableSource> forFirstRows(int field, boolean descending, long rows) {
    PravegaTableSource copy = copy();
    if (shortcuts.givesAllRows(pushed) && pushed.aggregates == null) {
      copy.pushed.first =
          index
              .firstRows(pushed.wholeColumns(), field, descending, rows)
              .filter(shortcuts::gainsBy)
              .orElse(null);
    }
    return copy.pushed.first == null ? Optional.empty() : Optional.of(copy);
  }

  @Override
  public PravegaTableSource copy() {
    PravegaTableSource copy =
        this instanceof Aggregating
            ? new Aggregating(this)
            : this instanceof Filtering ? new Filtering(this) : new PravegaTableSource(this);
    copy = lookups.withShuffle(copy);
    copy.isCopy = true;
    return copy;
  }

  @Override
  public String asSummaryString() {
    return "Pravega";
  }

  private boolean foldsChanges() {
    return job.isBatch() && !decoding.shape().onlyInserts();
  }

  private PravegaSourceBuilder<RowData> pushDown(PravegaSourceBuilder<RowData> builder) {
    return pushed.applyTo(builder, decoding.shape());
  }

  private <T> PravegaSource<T> build(
      Function<PravegaSourceBuilder<T>, PravegaSourceBuilder<T>> query) {
    try {
      PravegaSourceBuilder<T> builder = options.<T>newBuilder().index(shortcuts.indexUse(pushed));
      return query
          .apply(decoding.showsHistory() ? builder.readKeptHistory() : builder)
          .decoderReusesNothing()
          .eventRows(index.eventRows())
          .checkpointing(job.takesCheckpoints())
          .build();
    } catch (IllegalArgumentException e) {
      throw new ValidationException("Cannot read table '" + name + "'. " + e.getMessage());
    }
  }

  private <T> DataStreamScanProvider provider(
      EventDecoder<T> decoder, Function<DataStream<T>, DataStream<RowData>> toRows) {
    return new ScanProvider<T>(
        name,
        options,
        build(builder -> builder.decoder(decoder)),
        (records, operator) -> toRows.apply(records));
  }

  private DataStreamScanProvider provider(PravegaSource<RowData> source) {
    return new ScanProvider<>(name, options, source, (rows, operator) -> rows);
  }

  static class Filtering extends PravegaTableSource implements SupportsFilterPushDown {
    Filtering(PravegaTableSource other) {
      super(other);
    }

    @Override
    public Result applyFilters(List<ResolvedExpression> filters) {
      return super.shortcuts.take(super.name, filters, super.pushed, super.isCopy);
    }
  }

  /**
   * A source that accepts aggregates. It is created only after the planner has offered filters, or
   * to receive the same filters again.
   */
  static class Aggregating extends Filtering implements SupportsAggregatePushDown {
    Aggregating(PravegaTableSource other) {
      super(other);
    }

    @Override
    public boolean applyAggregates(
        List<int[]> groups, List<AggregateExpression> calls, DataType resultType) {
      return groups.size() == 1
          && groups.get(0).length == 0
          && ((PravegaTableSource) this).take(calls, resultType);
    }
  }
}
