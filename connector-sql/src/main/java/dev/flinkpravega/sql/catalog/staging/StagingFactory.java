package dev.flinkpravega.sql.catalog.staging;

import static org.apache.flink.table.factories.FactoryUtil.CONNECTOR;

import dev.flinkpravega.sql.PravegaTableFactory;
import java.util.Set;
import java.util.function.Function;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.FactoryUtil;

/** Creates the sink of a CREATE or REPLACE TABLE AS whose table is not in the catalog yet. */
@Internal
public final class StagingFactory implements DynamicTableSinkFactory {
  private final Function<Context, DynamicTableSink> pravegaSink;

  public StagingFactory(Function<Context, DynamicTableSink> pravegaSink) {
    this.pravegaSink = pravegaSink;
  }

  @Override
  public DynamicTableSink createDynamicTableSink(Context context) {
    String connector =
        context.getCatalogTable().getOptions().getOrDefault(CONNECTOR.key(), factoryIdentifier());
    if (connector.equals(factoryIdentifier()) && !context.isTemporary()) {
      return pravegaSink.apply(context);
    }
    return FactoryUtil.discoverFactory(
            context.getClassLoader(), DynamicTableSinkFactory.class, connector)
        .createDynamicTableSink(context);
  }

  @Override
  public String factoryIdentifier() {
    return PravegaTableFactory.IDENTIFIER;
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of();
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    return Set.of();
  }
}
