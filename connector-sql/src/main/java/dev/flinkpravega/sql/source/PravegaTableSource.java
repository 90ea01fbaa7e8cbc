package dev.flinkpravega.sql.source;

import static dev.flinkpravega.sql.PravegaOptions.SCAN_COMMIT_BOOKMARK;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_DEAD_LETTER_REPLAY;

import dev.flinkpravega.client.index.RowTest;
import dev.flinkpravega.flink.table.FlinkStatement;
import dev.flinkpravega.flink.table.TableInternals;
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
import dev.flinkpravega.sql.options.IdleOptions;
import dev.flinkpravega.sql.options.JobSettings;
import dev.flinkpravega.sql.options.OptionReader;
import dev.flinkpravega.sql.schema.TableShape;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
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
import org.jspecify.annotations.Nullable;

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

  private List<Integer> columns;

  /** Null unless some field is only a part of its column. */
  private @Nullable List<int[]> paths;

  private @Nullable RowTest filter;
  private List<String> metadataKeys = List.of();
  private long limit = Long.MAX_VALUE;
  private @Nullable WatermarkStrategy<RowData> watermarks;
  private boolean pravegaWatermarks;
  private Runnable planCheck = () -> {};

  /**
   * Flink gives each filter a scan of its own once a source takes filters, where it would share
   * one. That changes a job's operators, so one with state to keep takes filters only if its table
   * asks.
   */
  public static PravegaTableSource of(
      String name, ScanOptions options, TableDecoding decoding, TableIndex index, JobSettings job) {
    boolean keepsState =
        options.uid().isPresent() || (job.takesCheckpoints() && !options.isBounded());
    boolean filters =
        index.skipsByAny()
            && options.commitBookmark().isEmpty()
            && options.replay().isEmpty()
            && (!keepsState || index.isAskedFor());
    // A plan may have been compiled with other settings.
    return filters || FlinkStatement.isLoadingPlan()
        ? new Filtering(name, options, decoding, index, job)
        : new PravegaTableSource(name, options, decoding, index, job);
  }

  private PravegaTableSource(
      String name, ScanOptions options, TableDecoding decoding, TableIndex index, JobSettings job) {
    this.index = index;
    this.name = name;
    this.options = options;
    this.decoding = decoding;
    this.job = job;
    columns =
        IntStream.range(0, decoding.shape().rowType().getFieldCount())
            .boxed()
            .collect(Collectors.toList());
    if (!options.keepsKeyOrder() && decoding.shape().kind() != TableShape.Kind.APPEND) {
      throw OptionReader.refusal(
          "'scan.ordering' is 'none', but table '%s' holds changes, which are right only in their"
              + " order. Leave the option out.",
          name);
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

  /** The check runs whenever a query with this scan is optimized, and may refuse it. */
  public PravegaTableSource withPlanCheck(Runnable check) {
    planCheck = check;
    return this;
  }

  @Override
  public ChangelogMode getChangelogMode() {
    planCheck.run();
    return job.isBatch() ? ChangelogMode.insertOnly() : decoding.changes();
  }

  @Override
  public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
    // The batch planner asks for no changelog mode, but it asks for this.
    planCheck.run();
    if (foldsChanges()) {
      LatestRows latest = new LatestRows(decoding, context, columns, metadataKeys);
      return provider(build(builder -> builder.decoder(latest)), latest::of);
    }
    EventDecoder<RowData> decoder =
        paths == null
            ? decoding.decoder(columns, metadataKeys, watermarks)
            : NestedFields.decoder(decoding, paths, metadataKeys);
    if (options.replay().isPresent()) {
      return provider(replay(decoder), Function.identity());
    }
    return provider(build(builder -> pushDown(builder.decoder(decoder))), Function.identity());
  }

  @Override
  public LookupRuntimeProvider getLookupRuntimeProvider(LookupContext context) {
    planCheck.run();
    ScanSettings settings = keyedStream("look up");
    return LookupFunctionProvider.of(
        new TableLookup(
            name,
            settings,
            decoding,
            columns,
            metadataKeys,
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
    columns = Arrays.stream(projectedFields).map(path -> path[0]).collect(Collectors.toList());
    paths =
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
    metadataKeys = List.copyOf(keys);
  }

  @Override
  public void applyLimit(long rows) {
    // The first n changes are not n rows. The planner keeps its own limit either way.
    if (decoding.shape().onlyInserts()) {
      limit = rows;
    }
  }

  @Override
  public void applyWatermark(WatermarkStrategy<RowData> strategy) {
    watermarks = strategy;
  }

  @Override
  public void applySourceWatermark() {
    pravegaWatermarks = true;
  }

  @Override
  public DynamicTableSource copy() {
    PravegaTableSource copy =
        this instanceof Filtering
            ? new Filtering(name, options, decoding, index, job)
            : new PravegaTableSource(name, options, decoding, index, job);
    copy.paths = paths;
    copy.filter = filter;
    copy.columns = columns;
    copy.metadataKeys = metadataKeys;
    copy.limit = limit;
    copy.watermarks = watermarks;
    copy.pravegaWatermarks = pravegaWatermarks;
    copy.planCheck = planCheck;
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
    if (watermarks != null) {
      builder.watermarks(withTimestamps(watermarks));
    }
    if (pravegaWatermarks) {
      builder.pravegaWatermarks();
    }
    return builder.limit(limit);
  }

  /** The planner's strategy gives records no timestamps, which the lag metrics need. */
  private WatermarkStrategy<RowData> withTimestamps(WatermarkStrategy<RowData> strategy) {
    int field = columns.indexOf(decoding.shape().timeColumn());
    if (field < 0) {
      return strategy;
    }
    int precision =
        TableInternals.getPrecision(decoding.shape().rowType().getTypeAt(columns.get(field)));
    return strategy.withTimestampAssigner(
        (row, none) ->
            row.isNullAt(field) ? none : row.getTimestamp(field, precision).getMillisecond());
  }

  private <T> PravegaSource<T> build(
      Function<PravegaSourceBuilder<T>, PravegaSourceBuilder<T>> query) {
    try {
      return query
          .apply(options.<T>newBuilder().index(index.use(filter)))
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
        IdleOptions.warn(
            name, options.idle().ofScan(source.assignment() == Assignment.READER_GROUP));
        DataStreamSource<T> stream =
            environment.fromSource(source, source.watermarkStrategy(), name);
        options.parallelism().ifPresent(stream::setParallelism);
        // In a compiled plan, the planner puts its own uid in this one's place.
        options.uid().ifPresent(stream::uid);
        options
            .commitBookmark()
            .map(bookmark -> BookmarkHint.check(name, SCAN_COMMIT_BOOKMARK.key(), bookmark, stream))
            .or(
                () ->
                    options
                        .replay()
                        .map(
                            replay ->
                                BookmarkHint.check(
                                    name, SCAN_DEAD_LETTER_REPLAY.key(), replay, stream)))
            .ifPresent(source::checkOnSubmission);
        return toRows.apply(stream);
      }

      @Override
      public boolean isBounded() {
        return options.isBounded();
      }
    };
  }

  /** Returns those that the index can use. */
  private List<ResolvedExpression> accept(List<ResolvedExpression> filters) {
    Filters tests =
        new Filters(
            index,
            paths == null
                ? columns
                : paths.stream()
                    .map(path -> path.length == 1 ? path[0] : -1)
                    .collect(Collectors.toList()),
            job.zone());
    List<ResolvedExpression> accepted =
        filters.stream().filter(one -> tests.testOf(one).isPresent()).collect(Collectors.toList());
    filter =
        accepted.isEmpty()
            ? null
            : RowTest.all(
                accepted.stream()
                    .flatMap(one -> tests.testOf(one).stream())
                    .collect(Collectors.toList()));
    // A plan demands that those which it holds are taken again.
    return FlinkStatement.isLoadingPlan() ? filters : accepted;
  }

  private static final class Filtering extends PravegaTableSource
      implements SupportsFilterPushDown {
    Filtering(
        String name,
        ScanOptions options,
        TableDecoding decoding,
        TableIndex index,
        JobSettings job) {
      super(name, options, decoding, index, job);
    }

    /** All stay in the plan: an index rules out blocks, not rows. */
    @Override
    public Result applyFilters(List<ResolvedExpression> filters) {
      List<ResolvedExpression> flat =
          filters.stream().map(Filters::flattened).collect(Collectors.toList());
      return Result.of(super.accept(flat), flat);
    }
  }
}
