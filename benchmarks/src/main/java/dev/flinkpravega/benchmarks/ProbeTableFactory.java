package dev.flinkpravega.benchmarks;

import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.SinkV2Provider;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.factories.FactoryUtil;

/** Makes a table of a {@link Feed} or a {@link Tally}. Jobs run in this JVM and share them. */
@Internal
public final class ProbeTableFactory implements DynamicTableSourceFactory, DynamicTableSinkFactory {
  private static final String IDENTIFIER = "probe";
  private static final ConfigOption<String> ID =
      ConfigOptions.key("id").stringType().noDefaultValue();
  private static final Map<String, Object> PROBES = new ConcurrentHashMap<>();

  /** Returns the table's options. */
  static Map<String, String> register(Object probe) {
    String id = UUID.randomUUID().toString();
    PROBES.put(id, probe);
    return Map.of("connector", IDENTIFIER, ID.key(), id);
  }

  static <T> T find(String id, Class<T> type) {
    return type.cast(Objects.requireNonNull(PROBES.get(id), id));
  }

  static void forgetAll() {
    PROBES.clear();
  }

  @Override
  public DynamicTableSource createDynamicTableSource(Context context) {
    return new ProbeTable(FactoryUtil.createTableFactoryHelper(this, context).getOptions().get(ID));
  }

  @Override
  public DynamicTableSink createDynamicTableSink(Context context) {
    return new ProbeTable(FactoryUtil.createTableFactoryHelper(this, context).getOptions().get(ID));
  }

  @Override
  public String factoryIdentifier() {
    return IDENTIFIER;
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of(ID);
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    return Set.of();
  }

  private static final class ProbeTable implements ScanTableSource, DynamicTableSink {
    private final String id;

    ProbeTable(String id) {
      this.id = id;
    }

    @Override
    public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
      return SourceProvider.of(new FeedSource(id));
    }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(DynamicTableSink.Context context) {
      String probe = id;
      Sink<RowData> sink = init -> find(probe, Tally.class).newWriter();
      return SinkV2Provider.of(sink);
    }

    @Override
    public ChangelogMode getChangelogMode() {
      return ChangelogMode.insertOnly();
    }

    @Override
    public ChangelogMode getChangelogMode(ChangelogMode requested) {
      return ChangelogMode.insertOnly();
    }

    @Override
    public ProbeTable copy() {
      return this;
    }

    @Override
    public String asSummaryString() {
      return IDENTIFIER;
    }
  }
}
