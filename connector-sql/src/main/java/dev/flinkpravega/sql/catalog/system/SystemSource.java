package dev.flinkpravega.sql.catalog.system;

import dev.flinkpravega.flink.table.FlinkStatement;
import dev.flinkpravega.flink.table.InformedScan;
import dev.flinkpravega.flink.table.OptimizerSteps;
import dev.flinkpravega.flink.table.ReturnedFilter;
import dev.flinkpravega.sql.options.CatalogOptions;
import dev.flinkpravega.sql.options.ConnectionOptions;
import dev.flinkpravega.sql.options.OptionsWithCredentials;
import dev.flinkpravega.sql.options.TokenGuard;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSource;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.source.DataStreamScanProvider;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.abilities.SupportsFilterPushDown;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.util.Collector;

/** The bounded source of each table whose rows are {@link SystemRows}. */
@Internal
public class SystemSource implements ScanTableSource, InformedScan {
  private final String name;
  private final SystemRows rows;
  private NameFilter wanted;

  private SystemSource(String name, SystemRows rows, NameFilter wanted) {
    this.name = name;
    this.rows = rows;
    this.wanted = wanted;
  }

  /** Returns the source, or empty for a table whose rows are a stream's events. */
  public static Optional<DynamicTableSource> of(DynamicTableFactory.Context given) {
    Map<String, String> shown = given.getCatalogTable().getOptions();
    String name = shown.get(CatalogOptions.SYSTEM);
    if (name == null && !CatalogOptions.shows(CatalogOptions.SNAPSHOTS, shown)) {
      return Optional.empty();
    }
    new TokenGuard(given).check();
    Map<String, String> options =
        OptionsWithCredentials.reveal(given).getCatalogTable().getOptions();
    if (name == null) {
      SystemRows snapshots =
          new SnapshotRows(new ConnectionOptions(Configuration.fromMap(options)));
      return Optional.of(new SystemSource(CatalogOptions.SNAPSHOTS, snapshots, NameFilter.ALL));
    }
    SystemRows rows = SysTables.rows(name, given.getObjectIdentifier().getCatalogName(), options);
    OptimizerSteps.addTo(given.getConfiguration());
    // A source that Flink creates again must accept the filters that the original accepted.
    return Optional.of(
        FlinkStatement.REMAKING_SOURCE.isSeen()
            ? new Filtering(name, rows, NameFilter.ALL)
            : new SystemSource(name, rows, NameFilter.ALL));
  }

  @Override
  public ChangelogMode getChangelogMode() {
    return ChangelogMode.insertOnly();
  }

  @Override
  public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
    TypeInformation<RowData> type = context.createTypeInformation(rows.columns());
    Listing listing = new Listing(rows, wanted);
    return new DataStreamScanProvider() {
      @Override
      public DataStream<RowData> produceDataStream(
          ProviderContext operator, StreamExecutionEnvironment environment) {
        DataStreamSource<Long> once = environment.fromSequence(0, 0).setParallelism(1);
        SingleOutputStreamOperator<RowData> listed =
            once.flatMap(listing, type).setParallelism(1).name(asSummaryString());
        operator.generateUid("once").ifPresent(once::uid);
        operator.generateUid("rows").ifPresent(listed::uid);
        return listed;
      }

      @Override
      public boolean isBounded() {
        return true;
      }
    };
  }

  @Override
  public Optional<DynamicTableSource> takingFilters() {
    return rows instanceof SnapshotRows || this instanceof Filtering
        ? Optional.empty()
        : Optional.of(new Filtering(name, rows, wanted));
  }

  @Override
  public Optional<DynamicTableSource> takingAggregates() {
    return Optional.empty();
  }

  @Override
  public Optional<DynamicTableSource> forFirstRows(int field, boolean descending, long count) {
    return Optional.empty();
  }

  @Override
  public DynamicTableSource copy() {
    return this instanceof Filtering
        ? new Filtering(name, rows, wanted)
        : new SystemSource(name, rows, wanted);
  }

  @Override
  public String asSummaryString() {
    return "Pravega " + name;
  }

  /**
   * The variant with filter push-down, which only {@link OptimizerSteps} introduce. The filters
   * also stay in the plan.
   */
  private static final class Filtering extends SystemSource implements SupportsFilterPushDown {
    Filtering(String name, SystemRows rows, NameFilter wanted) {
      super(name, rows, wanted);
    }

    @Override
    public Result applyFilters(List<ResolvedExpression> offered) {
      List<ResolvedExpression> filters =
          offered.stream().map(ReturnedFilter::flattened).collect(Collectors.toList());
      super.wanted = new NameFilter(filters);
      return Result.of(super.wanted.narrows() ? filters : List.of(), filters);
    }
  }

  private static final class Listing extends RichFlatMapFunction<Long, RowData> {
    private static final long serialVersionUID = 1L;

    private final SystemRows rows;
    private final NameFilter wanted;

    Listing(SystemRows rows, NameFilter wanted) {
      this.rows = rows;
      this.wanted = wanted;
    }

    @Override
    public void flatMap(Long once, Collector<RowData> out) throws InterruptedException {
      rows.list(wanted, getRuntimeContext().getUserCodeClassLoader(), out::collect);
    }
  }
}
