package dev.flinkpravega.sql.source;

import static dev.flinkpravega.sql.PravegaOptions.SCAN_COMMIT_BOOKMARK;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_DEAD_LETTER_REPLAY;

import dev.flinkpravega.client.index.RowTest;
import dev.flinkpravega.flink.table.FlinkStatement;
import dev.flinkpravega.flink.table.ReturnedFilter;
import dev.flinkpravega.source.Assignment;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.source.OnDecodeError;
import dev.flinkpravega.source.PravegaSource;
import dev.flinkpravega.source.PravegaSourceBuilder;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.plan.ScanSize;
import dev.flinkpravega.sql.codec.NestedFields;
import dev.flinkpravega.sql.codec.TableDecoding;
import dev.flinkpravega.sql.index.Filters;
import dev.flinkpravega.sql.index.TableIndex;
import dev.flinkpravega.sql.lookup.TableLookup;
import dev.flinkpravega.sql.options.JobSettings;
import dev.flinkpravega.sql.options.OptionReader;
import dev.flinkpravega.sql.options.UnusedOptions;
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
import org.apache.flink.streaming.api.datastream.DataStreamSource;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.source.DataStreamScanProvider;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.LookupTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.abilities.SupportsFilterPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsLimitPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsProjectionPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsReadingMetadata;
import org.apache.flink.table.connector.source.abilities.SupportsSourceWatermark;
import org.apache.flink.table.connector.source.abilities.SupportsStatisticReport;
import org.apache.flink.table.connector.source.abilities.SupportsWatermarkPushDown;
import org.apache.flink.table.connector.source.lookup.LookupFunctionProvider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.plan.stats.TableStats;
import org.apache.flink.table.types.DataType;

/** One scan of a table: collects what the planner pushes down, and hands it to the source. */
@Internal
public class PravegaTableSource
    implements ScanTableSource,
        LookupTableSource,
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
  private PushDowns pushed;
  private boolean fromStoredPlan;

  /** Whether the planner has still to learn which filters this source takes. */
  private boolean choosesFilters;

  public static PravegaTableSource of(
      String name,
      ScanOptions options,
      TableDecoding decoding,
      TableIndex index,
      JobSettings job,
      ScanGuards guards) {
    PravegaTableSource plain = new PravegaTableSource(name, options, decoding, index, job, guards);
    // The first source may have had other settings, and the second must take the same filters.
    PravegaTableSource source =
        FlinkStatement.REMAKING_SOURCE.isSeen() || plain.gainsByFilters()
            ? new Filtering(plain)
            : plain;
    source.fromStoredPlan = StoredPlans.concern(decoding.shape(), job);
    return source;
  }

  /**
   * Taking filters has a price. Flink overflows its stack on a long IN list before the source sees
   * it, so only a table with an index takes them. Flink also gives each filter a scan of its own
   * where it would share one. The operators of a job with state must not depend on whether there is
   * an index today, so such a job takes filters only if its table asks.
   */
  private boolean gainsByFilters() {
    if (!index.skipsByAny()
        || options.commitBookmark().isPresent()
        || options.replay().isPresent()) {
      return false;
    }
    boolean keepsState = options.uid().isPresent() || job.takesCheckpoints();
    return index.isAskedFor()
        || (!keepsState && FlinkStatement.PLANNING.isSeen() && ScanSize.mayHaveIndex(settings()));
  }

  private PravegaTableSource(PravegaTableSource other) {
    this(other.name, other.options, other.decoding, other.index, other.job, other.guards);
    pushed = new PushDowns(other.pushed);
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
          "Table '%s' holds changes, and a replayed one would undo those that came after it. Its stream still has every event, so rebuild the target from the table instead, as with INSERT OVERWRITE.",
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
    // The batch planner asks for no changelog mode, but it asks for this.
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
    if (foldsChanges()) {
      LatestRows latest = new LatestRows(decoding, context, pushed.columns, pushed.metadataKeys);
      return provider(build(builder -> builder.decoder(latest)), latest::of);
    }
    EventDecoder<RowData> decoder =
        pushed.paths == null
            ? decoding.decoder(pushed.columns, pushed.metadataKeys, pushed.watermarks)
            : NestedFields.decoder(decoding, pushed.paths, pushed.metadataKeys);
    if (options.replay().isPresent()) {
      return provider(replay(decoder), Function.identity());
    }
    return provider(build(builder -> pushDown(builder.decoder(decoder))), Function.identity());
  }

  @Override
  public LookupRuntimeProvider getLookupRuntimeProvider(LookupContext context) {
    guards.checkLookup();
    ScanSettings settings = keyedStream("look up");
    return LookupFunctionProvider.of(
        new TableLookup(
            name,
            settings,
            decoding,
            pushed.columns,
            pushed.metadataKeys,
            context.getKeys(),
            options.lookupMemory().getBytes(),
            !job.isBatch()));
  }

  public TableIndex index() {
    return index;
  }

  /** How the table is read, whatever the query. */
  public ScanSettings settings() {
    return settings(UnaryOperator.identity());
  }

  /**
   * Flink asks in batch mode, where the catalog has none. It then applies the filter's share
   * itself.
   */
  @Override
  public TableStats reportStatistics() {
    OptionalLong rows =
        decoding.shape().onlyInserts() && options.readsAll()
            ? ScanSize.rows(settings())
            : OptionalLong.empty();
    return rows.isPresent() ? new TableStats(rows.getAsLong()) : TableStats.UNKNOWN;
  }

  public TableDecoding decoding() {
    return decoding;
  }

  /** How to read the table's one stream. The verb completes "Cannot … table t", for a refusal. */
  public ScanSettings keyedStream(String verb) {
    if (decoding.shape().primaryKey().isEmpty()) {
      throw OptionReader.refusal(
          "Cannot %s table '%s': that goes by key, and it has no PRIMARY KEY. Declare one.",
          verb, name);
    }
    if (!options.isOneWholeStream()) {
      throw OptionReader.refusal(
          "Cannot %s table '%s': that needs all of one stream, and its 'scan.*' options choose several, a part, or a bookmark to move. Use a table without them.",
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
          "'scan.dead-letter.replay' notes at checkpoints what it has replayed, and this job takes none. Run it in streaming mode with 'execution.checkpointing.interval' set; it ends by itself.");
    }
    return pushDown(
            options
                .<RowData>newReplayBuilder()
                .decoder(
                    new ReplayedLetters(
                        decoder,
                        settings(builder -> builder.onDecodeError(OnDecodeError.DEAD_LETTER)))))
        .decoderReusesNothing()
        .checkpointing(true)
        .build();
  }

  @Override
  public boolean supportsNestedProjection() {
    // In a streaming job it could remove an operator, whose savepoints would then not restore.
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
  public DynamicTableSource copy() {
    PravegaTableSource copy =
        this instanceof Filtering ? new Filtering(this) : new PravegaTableSource(this);
    // The planner offers filters to a copy. A source that it makes again gets them itself.
    copy.choosesFilters = true;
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
      PravegaSourceBuilder<T> builder = options.<T>newBuilder().index(index.use(pushed.filter));
      return query
          .apply(decoding.showsHistory() ? builder.readKeptHistory() : builder)
          .decoderReusesNothing()
          .checkpointing(job.takesCheckpoints())
          .build();
    } catch (IllegalArgumentException e) {
      throw new ValidationException("Cannot read table '" + name + "'. " + e.getMessage());
    }
  }

  /**
   * The planner is not told {@code scan.parallelism}. It would deal rows out in turn to the next
   * operator, which loses each key's order; this way, operators up to the first shuffle inherit it.
   */
  private <T> DataStreamScanProvider provider(
      PravegaSource<T> source, Function<DataStream<T>, DataStream<RowData>> toRows) {
    return new DataStreamScanProvider() {
      @Override
      public DataStream<RowData> produceDataStream(
          ProviderContext context, StreamExecutionEnvironment environment) {
        UnusedOptions.warn(
            name, options.idle().ofScan(source.assignment() == Assignment.READER_GROUP));
        DataStreamSource<T> stream =
            environment.fromSource(source, source.watermarkStrategy(), name);
        options.parallelism().ifPresent(stream::setParallelism);
        // In a compiled plan, the planner puts its own uid in this one's place.
        options.uid().ifPresent(stream::uid);
        options
            .commitBookmark()
            .map(
                bookmark -> BookmarkHint.check(name, SCAN_COMMIT_BOOKMARK.key(), bookmark, context))
            .or(
                () ->
                    options
                        .replay()
                        .map(
                            replay ->
                                BookmarkHint.check(
                                    name, SCAN_DEAD_LETTER_REPLAY.key(), replay, context)))
            .ifPresent(source::checkOnSubmission);
        return toRows.apply(stream);
      }

      @Override
      public boolean isBounded() {
        return options.isBounded();
      }
    };
  }

  /** All filters stay in the plan: an index rules out blocks, not rows. */
  private SupportsFilterPushDown.Result take(List<ResolvedExpression> offered) {
    List<ResolvedExpression> filters =
        offered.stream().map(ReturnedFilter::flattened).collect(Collectors.toList());
    // A compiled plan runs in the zone that it was compiled in.
    Filters tests =
        new Filters(
            index, pushed.wholeColumns(), Optional.of(job.zone()).filter(zone -> choosesFilters));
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
        choosesFilters ? usable : filters, ReturnedFilter.all(name, filters));
  }

  private static final class Filtering extends PravegaTableSource
      implements SupportsFilterPushDown {
    Filtering(PravegaTableSource other) {
      super(other);
    }

    @Override
    public Result applyFilters(List<ResolvedExpression> filters) {
      return super.take(filters);
    }
  }
}
