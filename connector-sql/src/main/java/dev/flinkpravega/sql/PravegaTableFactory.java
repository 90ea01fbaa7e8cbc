package dev.flinkpravega.sql;

import dev.flinkpravega.sql.arrow.ArrowFormat;
import dev.flinkpravega.sql.catalog.system.SystemSource;
import dev.flinkpravega.sql.codec.EventSnapshots;
import dev.flinkpravega.sql.codec.TableDecoding;
import dev.flinkpravega.sql.index.TableIndex;
import dev.flinkpravega.sql.options.Buckets;
import dev.flinkpravega.sql.options.CatalogOptions;
import dev.flinkpravega.sql.options.ConnectionOptions;
import dev.flinkpravega.sql.options.HintGuard;
import dev.flinkpravega.sql.options.HistoryOptions;
import dev.flinkpravega.sql.options.JobSettings;
import dev.flinkpravega.sql.options.KafkaWords;
import dev.flinkpravega.sql.options.OptionsWithCredentials;
import dev.flinkpravega.sql.options.TokenGuard;
import dev.flinkpravega.sql.schema.KnownFormat;
import dev.flinkpravega.sql.schema.TableShape;
import dev.flinkpravega.sql.sink.PravegaTableSink;
import dev.flinkpravega.sql.sink.RowChanges;
import dev.flinkpravega.sql.sink.SinkOptions;
import dev.flinkpravega.sql.source.PravegaTableSource;
import dev.flinkpravega.sql.source.ScanGuards;
import dev.flinkpravega.sql.source.ScanOptions;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.connector.format.DecodingFormat;
import org.apache.flink.table.connector.format.EncodingFormat;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.DeserializationFormatFactory;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.factories.SerializationFormatFactory;

/**
 * Creates the sources and sinks of {@code 'connector' = 'pravega'}. Its only I/O is to check, for
 * the planner, whether a table has an index.
 */
@Internal
public final class PravegaTableFactory
    implements DynamicTableSourceFactory, DynamicTableSinkFactory {
  public static final String IDENTIFIER = "pravega";

  @Override
  public String factoryIdentifier() {
    return IDENTIFIER;
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of(FactoryUtil.FORMAT);
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    return PravegaOptions.all();
  }

  /**
   * Returns the options that a compiled plan takes from the catalog's current table. None of them
   * changes the table's rows.
   */
  @Override
  public Set<ConfigOption<?>> forwardOptions() {
    Set<ConfigOption<?>> options = new HashSet<>(ConnectionOptions.OPTIONS);
    options.add(PravegaOptions.LOOKUP_MAX_MEMORY);
    options.add(PravegaOptions.SCAN_RATE_LIMIT);
    options.add(PravegaOptions.SCAN_ASSIGNMENT);
    options.add(PravegaOptions.SCAN_CHANGELOG_MODE);
    options.add(PravegaOptions.SCAN_DISCOVERY_INTERVAL);
    options.add(PravegaOptions.SCAN_ON_TRUNCATION);
    options.add(PravegaOptions.SCAN_ON_DECODE_ERROR);
    options.add(PravegaOptions.SCAN_DEAD_LETTER_STREAM);
    options.add(PravegaOptions.SCAN_READER_GROUP_NAME);
    options.add(PravegaOptions.SCAN_MARKER_TIMEOUT);
    options.add(PravegaOptions.SINK_BUFFER_SIZE);
    options.add(PravegaOptions.SINK_SPILL_DIR);
    options.add(PravegaOptions.SINK_TRANSACTION_LEASE);
    return options;
  }

  @Override
  public DynamicTableSource createDynamicTableSource(Context given) {
    return SystemSource.of(given).orElseGet(() -> source(given));
  }

  private PravegaTableSource source(Context fromFlink) {
    HintGuard hints = new HintGuard(fromFlink, forwardOptions());
    Context given = hints.context();
    TokenGuard token = new TokenGuard(given);
    token.check();
    Context context = OptionsWithCredentials.reveal(given);
    FactoryUtil.TableFactoryHelper helper = helper(context);
    TableDecoding decoding = decoding(context, helper);
    JobSettings job = new JobSettings(context.getConfiguration());
    HistoryOptions.retention(helper.getOptions(), false);
    if (CatalogOptions.shows(CatalogOptions.CHANGES, given.getCatalogTable().getOptions())) {
      decoding =
          decoding.withSnapshots(
              new EventSnapshots(new ConnectionOptions(helper.getOptions()).connection()));
    }
    return PravegaTableSource.of(
        context.getObjectIdentifier().getObjectName(),
        new ScanOptions(helper.getOptions(), job.isBatch(), OptionsWithCredentials.isAtHome(given)),
        decoding,
        new TableIndex(context, helper.getOptions(), decoding),
        job,
        new ScanGuards(hints, token, this::source));
  }

  @Override
  public DynamicTableSink createDynamicTableSink(Context fromFlink) {
    HintGuard hints = new HintGuard(fromFlink, forwardOptions());
    Context given = hints.context();
    String name = given.getObjectIdentifier().getObjectName();
    Map<String, String> options = given.getCatalogTable().getOptions();
    boolean letters =
        options.containsKey(CatalogOptions.DEAD_LETTERS) && OptionsWithCredentials.isAtHome(given);
    // Dead letters can be overwritten, which erases them. All else on a system table is refused.
    Runnable refuseChange = () -> CatalogOptions.refuseSystemTable(name, options);
    if (!letters) {
      refuseChange.run();
    }
    new TokenGuard(given).check();
    hints.checkCompilingSink();
    if (!OptionsWithCredentials.isAtHome(given)) {
      CatalogOptions.refuseInheritedStream(
          given.getObjectIdentifier().asSummaryString(), given.getCatalogTable().getOptions());
    }
    Context revealed = OptionsWithCredentials.reveal(given);
    Context context = letters ? withoutKey(revealed) : revealed;
    Buckets.refusePartitions(context.getCatalogTable().getPartitionKeys());
    FactoryUtil.TableFactoryHelper helper = helper(context);
    EncodingFormat<SerializationSchema<RowData>> format =
        helper.discoverEncodingFormat(SerializationFormatFactory.class, FactoryUtil.FORMAT);
    validate(helper);
    TableShape shape = new TableShape(context, helper.getOptions(), format);
    return new PravegaTableSink(
            name,
            new SinkOptions(helper.getOptions()),
            shape,
            format,
            helper.getOptions().toMap(),
            new JobSettings(context.getConfiguration()),
            new RowChanges(
                name,
                shape,
                helper.getOptions(),
                CatalogOptions.isContinuous(
                    given.getObjectIdentifier().asSummaryString(),
                    given.getCatalogTable().getOptions()),
                () -> decoding(context, helper(context)),
                refuseChange))
        .withHintCheck(
            hinted -> {
              TokenGuard.check(hinted);
              hints.checkSink(hinted);
            });
  }

  /**
   * Dead letters as a sink sees them. Their key only hides repeated letters from queries. Without
   * it, an overwrite truncates the old events, where with it their bytes would stay as history.
   */
  private static Context withoutKey(Context context) {
    ResolvedCatalogTable table = context.getCatalogTable();
    Map<String, String> options = new HashMap<>(table.getOptions());
    options.put(
        PravegaOptions.SINK_STREAM.key(),
        options.getOrDefault(PravegaOptions.SCAN_STREAMS.key(), ""));
    ResolvedSchema columns = ResolvedSchema.of(table.getResolvedSchema().getColumns());
    return new FactoryUtil.DefaultDynamicTableContext(
        context.getObjectIdentifier(),
        new ResolvedCatalogTable(table.getOrigin().copy(options), columns),
        context.getEnrichmentOptions(),
        context.getConfiguration(),
        context.getClassLoader(),
        context.isTemporary());
  }

  private FactoryUtil.TableFactoryHelper helper(Context context) {
    ResolvedCatalogTable table = context.getCatalogTable();
    KafkaWords.refuse(table.getOptions(), table.getResolvedSchema());
    return FactoryUtil.createTableFactoryHelper(this, context);
  }

  private static void validate(FactoryUtil.TableFactoryHelper helper) {
    if (KnownFormat.of(helper.getOptions().get(FactoryUtil.FORMAT)) == KnownFormat.ARROW) {
      helper.validateExcept(PravegaOptions.FIELDS_PREFIX, ArrowFormat.JSON_PREFIX);
    } else {
      helper.validateExcept(PravegaOptions.FIELDS_PREFIX);
    }
  }

  private static TableDecoding decoding(Context context, FactoryUtil.TableFactoryHelper helper) {
    DecodingFormat<DeserializationSchema<RowData>> format =
        helper.discoverDecodingFormat(DeserializationFormatFactory.class, FactoryUtil.FORMAT);
    validate(helper);
    return new TableDecoding(
        new TableShape(context, helper.getOptions(), format), format, helper.getOptions().toMap());
  }
}
