package dev.flinkpravega.sql.catalog;

import static org.apache.flink.table.factories.FactoryUtil.CONNECTOR;

import dev.flinkpravega.sql.PravegaTableFactory;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.abilities.SupportsStaging.StagingPurpose;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.FactoryUtil;

/**
 * Makes the sink of an atomic CREATE or REPLACE TABLE AS, whose table is not in the catalog yet.
 */
final class StagingFactory implements DynamicTableSinkFactory {
  private final BiFunction<Context, StagingPurpose, Optional<StagingSink.Target>> reserve;

  StagingFactory(BiFunction<Context, StagingPurpose, Optional<StagingSink.Target>> reserve) {
    this.reserve = reserve;
  }

  @Override
  public DynamicTableSink createDynamicTableSink(Context context) {
    String connector =
        context.getCatalogTable().getOptions().getOrDefault(CONNECTOR.key(), factoryIdentifier());
    if (connector.equals(factoryIdentifier()) && !context.isTemporary()) {
      return new StagingSink(purpose -> reserve.apply(context, purpose));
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
