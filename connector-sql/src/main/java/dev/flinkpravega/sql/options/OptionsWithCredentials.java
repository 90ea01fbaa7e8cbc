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
 * A catalog table's options, with the catalog's credentials kept outside the map's entries. Code
 * that prints, copies or stores options sees only the entries; only the table factory reads the
 * credentials.
 *
 * <p>{@code Catalog.getFactory()} cannot supply the credentials, because Flink does not call it for
 * the sink of a compiled plan. Flink does pass this same map instance to the factory, as the
 * enrichment options.
 */
@Internal
public final class OptionsWithCredentials extends AbstractMap<String, String> {
  private final Map<String, String> entries;
  private final Map<Entry<String, String>, Map<String, String>> credentials;
  private Set<String> hinted = Set.of();

  /**
   * Creates options with hidden credentials.
   *
   * @param credentials the options to add, keyed by the option (key and value) that names their
   *     server. So a hint that points the table at another server does not send the credentials
   *     there.
   */
  public OptionsWithCredentials(
      Map<String, String> entries, Map<Entry<String, String>, Map<String, String>> credentials) {
    this.entries = Collections.unmodifiableMap(new TreeMap<>(entries));
    this.credentials = Map.copyOf(credentials);
  }

  /**
   * Returns other entries with the same credentials. The keys that differ are recorded as hinted.
   */
  public OptionsWithCredentials with(Map<String, String> otherEntries) {
    OptionsWithCredentials copy = new OptionsWithCredentials(otherEntries, credentials);
    copy.hinted = new TreeSet<>(hinted);
    Sets.symmetricDifference(otherEntries.entrySet(), entries.entrySet())
        .forEach(option -> copy.hinted.add(option.getKey()));
    return copy;
  }

  /** Whether a hint has changed a catalog table's options. Takes the context as Flink gave it. */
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

  /** Whether the table belongs to a Pravega catalog, and uses that catalog's controller. */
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

  /**
   * Whether the table uses this server. A compiled plan takes server addresses from the catalog's
   * current table.
   */
  private static boolean uses(DynamicTableFactory.Context context, Entry<String, String> server) {
    String own = context.getCatalogTable().getOptions().get(server.getKey());
    return server
        .getValue()
        .equals(context.getEnrichmentOptions().getOrDefault(server.getKey(), own));
  }

  /**
   * Returns the context with plain options. They include those that the catalog chose, those that a
   * DISTRIBUTED clause implies, and the catalog's credentials unless the table has its own.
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
