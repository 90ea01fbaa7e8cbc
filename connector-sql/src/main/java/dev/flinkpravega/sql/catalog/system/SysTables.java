package dev.flinkpravega.sql.catalog.system;

import dev.flinkpravega.sql.PravegaTableFactory;
import dev.flinkpravega.sql.catalog.table.CatalogSettings;
import dev.flinkpravega.sql.catalog.table.TableWithCredentials;
import dev.flinkpravega.sql.options.CatalogOptions;
import dev.flinkpravega.sql.options.OptionReader;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.types.DataType;

/** The tables of database {@code sys}, whose rows are about all of a catalog's tables. */
@Internal
public final class SysTables {
  private static final String READERS = "readers";
  private static final String TABLES = "tables";

  public static final List<String> NAMES = List.of(READERS, TABLES);

  private SysTables() {}

  public static Optional<CatalogBaseTable> find(CatalogSettings settings, String given) {
    String name = given.toLowerCase(Locale.ROOT);
    if (!NAMES.contains(name)) {
      return Optional.empty();
    }
    Map<String, String> options = settings.asTableOptions();
    options.put(FactoryUtil.CONNECTOR.key(), PravegaTableFactory.IDENTIFIER);
    options.put(CatalogOptions.SYSTEM, name);
    Schema schema = Schema.newBuilder().fromRowDataType(columnsOf(name)).build();
    return Optional.of(
        new TableWithCredentials(
            CatalogTable.newBuilder().schema(schema).build(), settings.withCredentials(options)));
  }

  private static DataType columnsOf(String name) {
    return name.equals(TABLES) ? TableRows.COLUMNS : ReaderRows.COLUMNS;
  }

  /**
   * Returns a table's rows, given the options from {@link #find} plus the catalog's credentials.
   */
  static SystemRows rows(String name, String catalog, Map<String, String> options) {
    if (!NAMES.contains(name)) {
      throw OptionReader.refusal(
          "Option '%s' is reserved for the catalog. Leave it out.", CatalogOptions.SYSTEM);
    }
    return new Rows(name, catalog, options);
  }

  private static final class Rows implements SystemRows {
    private static final long serialVersionUID = 1L;

    private final String name;
    private final String catalog;
    private final HashMap<String, String> options;

    Rows(String name, String catalog, Map<String, String> options) {
      this.name = name;
      this.catalog = catalog;
      this.options = new HashMap<>(options);
    }

    @Override
    public DataType columns() {
      return columnsOf(name);
    }

    @Override
    public void list(NameFilter wanted, ClassLoader loader, Consumer<RowData> out)
        throws InterruptedException {
      try (Survey survey = new Survey(new CatalogSettings(catalog, options, loader))) {
        survey
            .rows(wanted, name.equals(TABLES) ? new TableRows(survey) : new ReaderRows(survey))
            .forEach(out);
      }
    }
  }
}
