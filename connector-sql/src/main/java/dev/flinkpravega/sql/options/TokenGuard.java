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

/** Refuses the statements in which Flink would write out a token that a table's options hold. */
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
    // Our catalog stores no token, so this one is a hint's.
    if (context.getCatalogTable().getOptions() instanceof OptionsWithCredentials) {
      throw inHint(option.get());
    }
    // A plan names a hint in the description of its operator, also where it holds no options. So
    // does the error of a planner's rule, which is why the parser's turn is the time to refuse.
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

  /** Call it as a scan or a sink is translated, when the hints of any catalog's table show. */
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
