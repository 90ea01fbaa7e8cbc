package dev.flinkpravega.sql.options;

import static dev.flinkpravega.sql.options.OptionReader.refusal;
import static org.apache.flink.table.api.config.TableConfigOptions.PLAN_COMPILE_CATALOG_OBJECTS;

import dev.flinkpravega.flink.table.FlinkStatement;
import dev.flinkpravega.flink.table.OptionHints;
import dev.flinkpravega.sql.PravegaOptions;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.config.TableConfigOptions.CatalogPlanCompilation;
import org.apache.flink.table.factories.DynamicTableFactory;

/** Refuses a statement in which Flink would print or store a token from the table's options. */
@Internal
public final class TokenGuard {
  private final DynamicTableFactory.Context context;
  private final Optional<String> option;

  /** Takes the context as Flink gave it, without the catalog's credentials. */
  public TokenGuard(DynamicTableFactory.Context context) {
    this.context = context;
    option =
        context.getCatalogTable().getOptions().entrySet().stream()
            .filter(entry -> !entry.getValue().isBlank())
            .map(Map.Entry::getKey)
            .filter(key -> key.endsWith(PravegaOptions.SECURITY_AUTH_TOKEN.key()))
            .findFirst();
  }

  public void check() {
    if (option.isEmpty()) {
      return;
    }
    // The Pravega catalog stores no token, so this one comes from a hint.
    if (context.getCatalogTable().getOptions() instanceof OptionsWithCredentials) {
      throw inHint(option.get());
    }
    // A plan shows a hint in its operator's description, even if the plan holds no options. An
    // error from a planner rule shows the hint too, so refuse already during parsing.
    if ((FlinkStatement.PARSING_FOR_PLAN.isSeen() && HintGuard.mayBeHinted(context))
        || FlinkStatement.COMPILE_PLAN.isRunningAnd(
            () -> goesIntoPlans() || HintGuard.mayBeHinted(context))) {
      throw refusal(
          "Flink %3$s write '%1$s' of table '%2$s' into the compiled plan. Put the token into a"
              + " file and name that in '%1$s-file', give it to the Pravega catalog, or use CREATE"
              + " TEMPORARY TABLE and no hint.",
          option.get(),
          context.getObjectIdentifier().asSummaryString(),
          goesIntoPlans() ? "would" : "could");
    }
  }

  /**
   * Refuses a token in a hint. Call it while a scan or a sink is translated, when the hints are
   * visible for tables of any catalog.
   */
  public static void check(OptionHints hints) {
    if (hints.prints(PravegaOptions.SECURITY_AUTH_TOKEN.key())) {
      throw inHint(PravegaOptions.SECURITY_AUTH_TOKEN.key());
    }
  }

  private static RuntimeException inHint(String key) {
    return refusal(
        "Flink prints a hint in plans and operator names, so it must not hold '%1$s'. Put the"
            + " token into a file, and name that in '%1$s-file'.",
        key);
  }

  private boolean goesIntoPlans() {
    boolean anonymous = context.getObjectIdentifier().toList().size() == 1;
    return anonymous
        || (!context.isTemporary()
            && context.getConfiguration().get(PLAN_COMPILE_CATALOG_OBJECTS)
                == CatalogPlanCompilation.ALL);
  }
}
