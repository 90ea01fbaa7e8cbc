package dev.flinkpravega.sql.catalog;

import dev.flinkpravega.sql.catalog.table.CatalogSettings;
import dev.flinkpravega.sql.catalog.table.TableDefaults;
import dev.flinkpravega.sql.options.ConnectionOptions;
import dev.flinkpravega.sql.options.JobSettings;
import java.util.HashSet;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.factories.CatalogFactory;
import org.apache.flink.table.factories.FactoryUtil;

/** Creates catalogs with {@code 'type' = 'pravega'}. It does no I/O. */
@Internal
public final class PravegaCatalogFactory implements CatalogFactory {
  @Override
  public String factoryIdentifier() {
    return "pravega";
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of();
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    Set<ConfigOption<?>> options = new HashSet<>(ConnectionOptions.OPTIONS);
    options.addAll(CatalogSettings.OPTIONS);
    return options;
  }

  @Override
  public Catalog createCatalog(Context context) {
    FactoryUtil.createCatalogFactoryHelper(this, context)
        .validateExcept(CatalogSettings.JSON, TableDefaults.PREFIX);
    return new PravegaCatalog(
        context.getName(),
        new CatalogSettings(context.getName(), context.getOptions(), context.getClassLoader()),
        new JobSettings(context.getConfiguration()));
  }
}
