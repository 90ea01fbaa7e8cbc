package dev.flinkpravega.sql.options;

import static dev.flinkpravega.sql.PravegaOptions.CONTROLLER_URI;

import com.google.common.collect.Sets;
import dev.flinkpravega.client.history.Entry;
import java.util.AbstractMap;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.factories.FactoryUtil;

/**
 * A catalog table's options, which carry the catalog's credentials beside their entries. Whatever
 * prints, copies or stores options sees the entries alone; only the table factory finds the rest.
 *
 * <p>{@code Catalog.getFactory()} cannot do this job: Flink does not ask it for the sink of a
 * compiled plan. It does hand this very map to the factory, as the enrichment options.
 */
@Internal
public final class OptionsWithCredentials extends AbstractMap<String, String> {
  private final Map<String, String> entries;
  private final Map<Entry<String, String>, Map<String, String>> credentials;
  private Set<String> hinted = Set.of();

  /**
   * @param credentials options to add, by the option (key and value) that names the server which
   *     they are for. A hint that points the table elsewhere thus takes no credentials along.
   */
  public OptionsWithCredentials(
      Map<String, String> entries, Map<Entry<String, String>, Map<String, String>> credentials) {
    this.entries = Collections.unmodifiableMap(new TreeMap<>(entries));
    this.credentials = Map.copyOf(credentials);
  }

  /** The same credentials beside other entries. */
  public OptionsWithCredentials with(Map<String, String> otherEntries) {
    OptionsWithCredentials copy = new OptionsWithCredentials(otherEntries, credentials);
    copy.hinted = new TreeSet<>(hinted);
    Sets.symmetricDifference(otherEntries.entrySet(), entries.entrySet())
        .forEach(option -> copy.hinted.add(option.getKey()));
    return copy;
  }

  /** Whether a hint has changed the options of a catalog's table, as Flink gave them. */
  static boolean isHinted(DynamicTableFactory.Context given) {
    return !hintedKeys(given).isEmpty();
  }

  /** The options that a hint has changed. Empty for a table of another catalog. */
  static Set<String> hintedKeys(DynamicTableFactory.Context given) {
    Map<String, String> options = given.getCatalogTable().getOptions();
    return options instanceof OptionsWithCredentials
        ? ((OptionsWithCredentials) options).hinted
        : Set.of();
  }

  @Override
  public Set<Entry<String, String>> entrySet() {
    return entries.entrySet();
  }

  /** Whether the table is a Pravega catalog's, and on that catalog's server. */
  public static boolean isAtHome(DynamicTableFactory.Context context) {
    return credentials(context).keySet().stream()
        .anyMatch(server -> server.getKey().equals(CONTROLLER_URI.key()) && uses(context, server));
  }

  private static Map<Entry<String, String>, Map<String, String>> credentials(
      DynamicTableFactory.Context context) {
    return Stream.of(context.getCatalogTable().getOptions(), context.getEnrichmentOptions())
        .filter(options -> options instanceof OptionsWithCredentials)
        .map(options -> ((OptionsWithCredentials) options).credentials)
        .findFirst()
        .orElse(Map.of());
  }

  /** A compiled plan takes its servers' addresses from the catalog of today. */
  private static boolean uses(DynamicTableFactory.Context context, Entry<String, String> server) {
    String own = context.getCatalogTable().getOptions().get(server.getKey());
    return server
        .getValue()
        .equals(context.getEnrichmentOptions().getOrDefault(server.getKey(), own));
  }

  /**
   * The context with plain options: what the catalog chose, what a DISTRIBUTED clause says, and the
   * catalog's credentials unless the table has its own.
   */
  public static DynamicTableFactory.Context reveal(DynamicTableFactory.Context context) {
    ResolvedCatalogTable table = context.getCatalogTable();
    Map<String, String> options =
        Buckets.applied(CatalogOptions.resolve(table.getOptions()), table.getDistribution());
    credentials(context)
        .forEach(
            (server, secrets) -> {
              if (uses(context, server)
                  && Collections.disjoint(options.keySet(), secrets.keySet())) {
                options.putAll(secrets);
              }
            });
    return new FactoryUtil.DefaultDynamicTableContext(
        context.getObjectIdentifier(),
        table.copy(options),
        context.getEnrichmentOptions(),
        context.getConfiguration(),
        context.getClassLoader(),
        context.isTemporary());
  }
}
