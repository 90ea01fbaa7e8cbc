package dev.flinkpravega.sql.options;

import static org.apache.flink.table.api.config.TableConfigOptions.PLAN_COMPILE_CATALOG_OBJECTS;

import dev.flinkpravega.flink.FlinkRelease;
import dev.flinkpravega.flink.table.FlinkStatement;
import dev.flinkpravega.flink.table.OptionHints;
import dev.flinkpravega.sql.PravegaOptions;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.api.config.TableConfigOptions.CatalogPlanCompilation;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.factories.DynamicTableFactory.Context;
import org.apache.flink.table.factories.FactoryUtil;

/**
 * Ensures that an OPTIONS hint takes effect, or else refuses the statement. Flink loses hints when
 * it creates a table's source or sink a second time, for a compiled plan or to reuse a scan:
 *
 * <ul>
 *   <li>It keeps a scan's hinted options only since 2.0, and a sink's since 2.1.
 *   <li>A plan holds none of a temporary table's options.
 *   <li>Forwarded options are taken from the catalog's table, even if the hint set them.
 * </ul>
 */
@Internal
public final class HintGuard {
  private final Context context;
  private final Set<String> forwarded;

  /** Takes the context as Flink gave it, without the catalog's credentials. */
  public HintGuard(Context given, Set<ConfigOption<?>> forwardOptions) {
    forwarded = forwardOptions.stream().map(ConfigOption::key).collect(Collectors.toSet());
    Map<String, String> today = given.getEnrichmentOptions();
    if (today.isEmpty()) {
      context = given;
    } else if (!FlinkStatement.EXECUTE_PLAN.isRunning()) {
      context = with(given, given.getCatalogTable(), Map.of());
    } else {
      // If the plan sets a changelog mode, its operators were chosen for that mode, so keep it.
      String mode = PravegaOptions.SCAN_CHANGELOG_MODE.key();
      boolean named = given.getCatalogTable().getOptions().containsKey(mode);
      context =
          with(given, given.getCatalogTable(), without(today, named ? Set.of(mode) : Set.of()));
    }
    refuseMergeRule(OptionsWithCredentials.hintedKeys(given));
  }

  /**
   * Refuses a hint that sets the merge rule. A different rule would read different rows from the
   * same events, or write events that other readers merge differently.
   */
  private void refuseMergeRule(Set<String> hinted) {
    Optional<String> key = hinted.stream().filter(PravegaOptions::isOfMergeRule).findFirst();
    if (key.isPresent()) {
      throw OptionReader.refusal(
          "A hint cannot set '%s' of table '%s', because all readers and writers of a stream must"
              + " merge its rows in the same way. Leave it out of the hint, and set it where the"
              + " table is created.",
          key.get(), table());
    }
  }

  /**
   * Returns the context to use. It has options from the catalog's current table only while a
   * compiled plan is executed.
   */
  public Context context() {
    return context;
  }

  /** Returns the context with the hint's options put back, or empty if Flink has lost none. */
  public Optional<Context> restored(OptionHints hints) {
    Map<String, String> lost = lost(hints);
    if (lost.isEmpty()) {
      return Optional.empty();
    }
    Map<String, String> options = new HashMap<>(context.getCatalogTable().getOptions());
    options.putAll(lost);
    return Optional.of(
        with(
            context,
            context.getCatalogTable().copy(options),
            without(context.getEnrichmentOptions(), lost.keySet())));
  }

  /**
   * Refuses a sink whose hint Flink has lost. Call it while the sink is translated. The hint cannot
   * be restored then, because the planner has already built the job for the sink without it.
   */
  public void checkSink(OptionHints hints) {
    Map<String, String> lost = lost(hints);
    if (!lost.isEmpty()) {
      throw OptionReader.refusal(
          "The compiled plan would write table '%s' without its hint for '%s'. Put the hint's"
              + " options into a table's definition, and compile the plan again without the hint.",
          table(), String.join("', '", lost.keySet()));
    }
  }

  /** Refuses to compile what {@link #checkSink} is sure to refuse. */
  public void checkCompilingSink() {
    boolean stored =
        !FlinkRelease.running().mayBeBefore(2, 1)
            && context.getConfiguration().get(PLAN_COMPILE_CATALOG_OBJECTS)
                == CatalogPlanCompilation.ALL;
    if (OptionsWithCredentials.isHinted(context)
        && !stored
        && FlinkStatement.COMPILE_PLAN.isRunning()) {
      throw OptionReader.refusal(
          "Flink %s leaves OPTIONS hints out of this compiled plan, so the plan would not use those"
              + " of table '%s'. Put the options into a table's definition.",
          FlinkRelease.running(), table());
    }
  }

  /**
   * Refuses to compile a lookup join that may have a hint. The join's description lists no hints,
   * so a lost one could not be detected later.
   */
  public void checkCompilingLookup() {
    if (FlinkStatement.COMPILE_PLAN.isRunningAnd(() -> mayBeHinted(context))) {
      throw OptionReader.refusal(
          "A compiled plan can lose the OPTIONS hint of a lookup join, and table '%s' has a hint or"
              + " comes from a TableDescriptor, which looks the same. Define it with all its options"
              + " by CREATE TABLE, and join it without a hint.",
          table());
    }
  }

  /**
   * Whether the table may have a hint. The answer is exact for the Pravega catalog's tables. Call
   * it only within a call from the planner.
   */
  static boolean mayBeHinted(Context given) {
    if (given.getCatalogTable().getOptions() instanceof OptionsWithCredentials) {
      return OptionsWithCredentials.isHinted(given);
    }
    return OptionHints.mayBeIn(given.getCatalogTable());
  }

  private Map<String, String> lost(OptionHints hints) {
    Map<String, String> lost = new TreeMap<>(hints.options());
    refuseMergeRule(lost.keySet());
    lost.entrySet().removeIf(hint -> holds(hint.getKey(), hint.getValue()));
    return lost;
  }

  private boolean holds(String key, String value) {
    Map<String, String> options = context.getCatalogTable().getOptions();
    String today = context.getEnrichmentOptions().get(key);
    if (today != null && forwarded.contains(key)) {
      return value.equals(today);
    }
    // The format decides which of its options it forwards.
    boolean ofFormat = key.startsWith(options.get(FactoryUtil.FORMAT.key()) + ".");
    return value.equals(options.get(key)) && (today == null || !ofFormat || value.equals(today));
  }

  private String table() {
    return context.getObjectIdentifier().asSummaryString();
  }

  private static Map<String, String> without(Map<String, String> options, Set<String> keys) {
    Map<String, String> rest = new HashMap<>(options);
    rest.keySet().removeAll(keys);
    return options instanceof OptionsWithCredentials
        ? ((OptionsWithCredentials) options).with(rest)
        : rest;
  }

  private static Context with(
      Context given, ResolvedCatalogTable table, Map<String, String> enrichment) {
    return new FactoryUtil.DefaultDynamicTableContext(
        given.getObjectIdentifier(),
        table,
        enrichment,
        given.getConfiguration(),
        given.getClassLoader(),
        given.isTemporary());
  }
}
