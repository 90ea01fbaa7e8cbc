package dev.flinkpravega.sql.sink;

import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.NewRows;
import dev.flinkpravega.client.history.RewritePlan;
import dev.flinkpravega.client.history.RewriteStart;
import dev.flinkpravega.client.history.Span;
import dev.flinkpravega.flink.Topology;
import dev.flinkpravega.flink.UnionOrder;
import dev.flinkpravega.flink.table.OptionHints;
import dev.flinkpravega.flink.table.PlannedSink;
import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.sink.PravegaSink;
import dev.flinkpravega.sink.PravegaSinkBuilder;
import dev.flinkpravega.sink.Semantic;
import dev.flinkpravega.source.PravegaSource;
import dev.flinkpravega.sql.arrow.ArrowFormat;
import dev.flinkpravega.sql.codec.EventMetadata;
import dev.flinkpravega.sql.codec.Parts;
import dev.flinkpravega.sql.codec.RowEncoder;
import dev.flinkpravega.sql.codec.TableEncoding;
import dev.flinkpravega.sql.compaction.Merging;
import dev.flinkpravega.sql.options.JobSettings;
import dev.flinkpravega.sql.options.OptionReader;
import dev.flinkpravega.sql.options.UnusedOptions;
import dev.flinkpravega.sql.rewrite.EarlierRows;
import dev.flinkpravega.sql.schema.RowKey;
import dev.flinkpravega.sql.schema.TableShape;
import dev.flinkpravega.sql.sink.RowChanges.Statement;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.TableDistribution;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.RowLevelModificationScanContext;
import org.apache.flink.table.connector.format.EncodingFormat;
import org.apache.flink.table.connector.sink.DataStreamSinkProvider;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.abilities.SupportsBucketing;
import org.apache.flink.table.connector.sink.abilities.SupportsOverwrite;
import org.apache.flink.table.connector.sink.abilities.SupportsRowLevelDelete;
import org.apache.flink.table.connector.sink.abilities.SupportsRowLevelUpdate;
import org.apache.flink.table.connector.sink.abilities.SupportsTruncate;
import org.apache.flink.table.connector.sink.abilities.SupportsWritingMetadata;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;
import org.jspecify.annotations.Nullable;

/** The sink for one statement that writes to a table. */
@Internal
public final class PravegaTableSink
    implements DynamicTableSink,
        SupportsOverwrite,
        SupportsTruncate,
        SupportsRowLevelUpdate,
        SupportsRowLevelDelete,
        SupportsBucketing,
        SupportsWritingMetadata {
  private final String name;
  private final SinkOptions options;
  private final TableShape shape;
  private final EncodingFormat<SerializationSchema<RowData>> format;
  private final Map<String, String> tableOptions;
  private final JobSettings job;
  private final Optional<RowKey> routingKey;
  private final RowChanges changes;
  private final KeyedChanges keyed;
  private Statement statement = Statement.INSERT;
  private Consumer<OptionHints> hintCheck = hints -> {};

  public PravegaTableSink(
      String name,
      SinkOptions options,
      TableShape shape,
      EncodingFormat<SerializationSchema<RowData>> format,
      Map<String, String> tableOptions,
      JobSettings job,
      RowChanges changes) {
    this.changes = changes;
    this.name = name;
    this.options = options;
    this.shape = shape;
    this.format = format;
    this.tableOptions = tableOptions;
    this.job = job;
    keyed = new KeyedChanges(name, shape, options, job);
    routingKey = shape.routingKey(options.routingColumns());
    if (options.stream().isEmpty() && shape.merges()) {
      throw OptionReader.refusal(
          "Table '%s' has %s, which works on only one stream. Set 'stream' in place of"
              + " 'sink.stream-pattern'.",
          name, shape.mergeRule());
    }
    if (options.stream().isEmpty() && !shape.writesMetadata(EventMetadata.STREAM.key())) {
      throw OptionReader.refusal(
          "Under 'sink.stream-pattern' each row names its stream, and table '%s' has no column for that. Add one that is not VIRTUAL: `stream` STRING METADATA.",
          name);
    }
  }

  /**
   * Sets a check of the hints, which runs while the sink is translated and may refuse the
   * statement.
   */
  public PravegaTableSink withHintCheck(Consumer<OptionHints> check) {
    hintCheck = check;
    return this;
  }

  @Override
  public ChangelogMode getChangelogMode(ChangelogMode requested) {
    changes.checkWritable(job);
    if (shape.merges() && !job.isBatch()) {
      return MergingInsert.mode(shape.mergeRule(), requested)
          .orElseGet(() -> keyed.modeOfUpsertTable(requested));
    }
    return shape.kind() == TableShape.Kind.UPSERT
        ? keyed.modeOfUpsertTable(requested)
        : format.getChangelogMode();
  }

  @Override
  public Map<String, DataType> listWritableMetadata() {
    return options.stream().isEmpty()
        ? Map.of(EventMetadata.STREAM.key(), DataTypes.STRING())
        : Map.of();
  }

  /** Does nothing: the only writable metadata is the stream, which follows the physical columns. */
  @Override
  public void applyWritableMetadata(List<String> keys, DataType consumedType) {}

  @Override
  public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
    changes.checkAllowed(statement);
    // Deletions that a query writes in a change capture format keep the whole row, for readers
    // without a primary key.
    boolean keyOnlyDeletions =
        shape.kind() == TableShape.Kind.UPSERT
            || (statement == Statement.DELETE && shape.changesGoByKey());
    boolean inserts = statement == Statement.INSERT || statement == Statement.OVERWRITE;
    MergingInsert merging =
        shape.merges() && inserts ? new MergingInsert(name, shape, context) : null;
    Parts parts = merging != null ? merging.parts() : shape.merges() ? Parts.whole(shape) : null;
    PravegaSink<RowData> sink =
        build(
            new RowEncoder(
                TableEncoding.encoder(context, shape, format, tableOptions),
                shape,
                keyOnlyDeletions,
                parts));
    // The planner is not told sink.parallelism, because it would distribute rows round-robin before
    // the sink could partition them by key.
    return new DataStreamSinkProvider() {
      @Override
      public DataStreamSink<?> consumeDataStream(
          ProviderContext provider, DataStream<RowData> rows) {
        hintCheck.accept(new OptionHints(provider));
        DataStreamSink<RowData> end = attach(sink, inOrder(sink, rows, provider, merging), merging);
        options.uid().or(() -> provider.generateUid("sink")).ifPresent(end::uid);
        return end;
      }
    };
  }

  @Override
  public void applyOverwrite(boolean overwrite) {
    if (overwrite) {
      become(Statement.OVERWRITE);
    }
  }

  @Override
  public void executeTruncation() {
    become(Statement.TRUNCATE);
    options.run(plan(), connection -> NewRows.NONE);
  }

  /** Restores the table's rows to an earlier state, which the function looks up. */
  public void restore(Function<PravegaConnection, Span> state) {
    changes.checkWritable(job);
    changes.check(Statement.RESTORE, options.stream(), true);
    statement = Statement.RESTORE;
    options.run(
        plan(),
        connection ->
            new EarlierRows(
                connection,
                state.apply(connection),
                changes.events(this::plainEncoder, routingKey)));
  }

  /** Returns what a compaction needs to merge the rows of a table with a merge rule. */
  public Merging merging() {
    return Objects.requireNonNull(changes.events(this::plainEncoder, routingKey))
        .merging(changes.eventCheck(Statement.UPDATE));
  }

  private RewritePlan plan() {
    return changes.plan(statement, this::plainEncoder, routingKey);
  }

  private SerializationSchema<RowData> plainEncoder() {
    return TableEncoding.encoder(TableInternals.encodingContext(), shape, format, tableOptions);
  }

  @Override
  public RowLevelUpdateInfo applyRowLevelUpdate(
      List<Column> updated, @Nullable RowLevelModificationScanContext scan) {
    become(Statement.UPDATE);
    changes.checkUpdateOf(updated);
    return new RowLevelUpdateInfo() {
      @Override
      public Optional<List<Column>> requiredColumns() {
        return Optional.of(shape.storedColumns());
      }
    };
  }

  @Override
  public RowLevelDeleteInfo applyRowLevelDelete(@Nullable RowLevelModificationScanContext scan) {
    become(Statement.DELETE);
    return new RowLevelDeleteInfo() {
      @Override
      public Optional<List<Column>> requiredColumns() {
        return Optional.of(shape.storedColumns());
      }
    };
  }

  private void become(Statement next) {
    changes.checkWritable(job);
    changes.check(next, options.stream(), job.isBatch());
    statement = next;
  }

  @Override
  public Set<TableDistribution.Kind> listAlgorithms() {
    return Set.of(TableDistribution.Kind.HASH, TableDistribution.Kind.UNKNOWN);
  }

  @Override
  public boolean requiresBucketCount() {
    return false;
  }

  @Override
  public DynamicTableSink copy() {
    PravegaTableSink copy =
        new PravegaTableSink(name, options, shape, format, tableOptions, job, changes);
    copy.statement = statement;
    copy.hintCheck = hintCheck;
    return copy;
  }

  @Override
  public String asSummaryString() {
    return "Pravega";
  }

  private PravegaSink<RowData> build(RowEncoder encoder) {
    try {
      int field = shape.rowType().getFieldCount();
      PravegaSinkBuilder<RowData> builder =
          options
              .<RowData>newBuilder(
                  row -> row.isNullAt(field) ? null : row.getString(field).toString())
              .serializer(encoder);
      routingKey.ifPresent(builder::routingKey);
      if (shape.packsRows()) {
        builder.columns(new ArrowFormat(shape, tableOptions).columns());
      }
      if (statement != Statement.INSERT) {
        builder.semantic(Semantic.EXACTLY_ONCE);
      }

      return builder.build();
    } catch (IllegalArgumentException e) {
      throw refusal(e);
    }
  }

  /**
   * Prepares the rows so that applying each key's changes in arrival order gives the right table.
   */
  private DataStream<RowData> inOrder(
      PravegaSink<RowData> sink,
      DataStream<RowData> rows,
      ProviderContext provider,
      @Nullable MergingInsert merging) {
    if (routingKey.isPresent()) {
      UnionOrder.keep(rows);
    }
    keyed.requireRightChanges(provider);
    Optional<PlannedSink> plan = keyed.plan(provider);
    if (plan.isEmpty()) {
      return rows;
    }
    if (merging != null && merging.checkUpdates(plan.get())) {
      // Bypass Flink's materializer, which keeps one row per key. The merge rule needs them all.
      return plan.get().materializes() ? plan.get().beforeMaterializer(rows) : rows;
    }
    if (shape.kind() == TableShape.Kind.UPSERT) {
      sink.mergeUpdates(keyed.updates(rows, plan.get()));
    }
    return keyed.byKey(rows, plan.get(), provider);
  }

  private DataStreamSink<RowData> attach(
      PravegaSink<RowData> sink, DataStream<RowData> rows, @Nullable MergingInsert merging) {
    try {
      Semantic semantic = sink.preview(rows, job.session());
      UnusedOptions.warn(name, options.idle().ofSink(semantic == Semantic.EXACTLY_ONCE));
      if (merging != null) {
        merging.checkGuarantee(semantic, options.onRewind());
      }
      if (statement != Statement.INSERT) {
        RewriteStart start = sink.rewrite(plan());
        Topology.sourcesOf(rows, PravegaSource.class)
            .forEach(source -> source.feed(start, changes.eventCheck(statement)));
      }
    } catch (IllegalArgumentException e) {
      throw refusal(e);
    }
    DataStreamSink<RowData> end = rows.sinkTo(sink).name(name);
    Topology.setParallelism(
        end,
        options.parallelism().orElse(rows.getParallelism()),
        options.parallelism().isPresent());
    return end;
  }

  private ValidationException refusal(IllegalArgumentException cause) {
    return new ValidationException("Cannot write table '" + name + "'. " + cause.getMessage());
  }
}
