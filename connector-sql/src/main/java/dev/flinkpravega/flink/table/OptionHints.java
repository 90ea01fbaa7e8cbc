package dev.flinkpravega.flink.table;

import java.lang.reflect.Field;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.connector.ProviderContext;

/**
 * Reads the OPTIONS hint of a scan or a sink. A factory gets hints and options merged, or only the
 * options if Flink has lost the hint. The description of the plan's operator always lists the hint.
 */
@Internal
public final class OptionHints {
  private static final String HINTS = "org.apache.flink.table.planner.hint.FlinkHints";

  /** A hint that is handed down from a SELECT has an inheritPath, and Flink does not apply it. */
  private static final Pattern START = Pattern.compile("(?i)\\[OPTIONS (?!inheritPath:)");

  private static final Pattern OPTIONS =
      Pattern.compile("(?s)options:\\{(.*?)}](?=\\[\\w+[ \\]]|]](?:\\)$|, \\w+=\\[))");

  /**
   * Matches the comma between two options, but not one inside a value such as a list of stream
   * cuts.
   */
  private static final Pattern SEPARATOR =
      Pattern.compile(", (?=(?:\\w+[.-][\\w.-]+|connector|format|scope|stream)=)");

  private final String text;

  /** The context is the one that Flink gives a provider as it translates the plan. */
  public OptionHints(ProviderContext context) {
    String description = descriptionOf(context);
    if (description.isEmpty()) {
      throw TableInternals.missing("the description of an operator", "see a table's hints");
    }
    int start = description.indexOf(", hints=[");
    text = start < 0 ? "" : description.substring(start);
  }

  /** The options that Flink is to apply to the table. */
  public Map<String, String> options() {
    Map<String, String> options = new LinkedHashMap<>();
    Matcher start = START.matcher(text);
    if (!start.find()) {
      return options;
    }
    Matcher list = OPTIONS.matcher(text).region(start.end(), text.length());
    if (!list.lookingAt()) {
      throw TableInternals.missing("the usual list of an operator's hints", "apply them");
    }
    for (String option : SEPARATOR.split(list.group(1), -1)) {
      int equals = option.indexOf('=');
      options.put(option.substring(0, equals), option.substring(equals + 1));
    }
    return options;
  }

  /**
   * Whether the description shows a value for an option that ends with {@code key}, even if Flink
   * does not apply it.
   */
  public boolean prints(String key) {
    return Pattern.compile(Pattern.quote(key) + "=\\s*[^\\s,}]").matcher(text).find();
  }

  /**
   * Returns the operator's description, or empty if it cannot be found. Flink 2.3 and later provide
   * it. In earlier versions it is read from the operator, which the context captures as a lambda.
   */
  private static String descriptionOf(ProviderContext context) {
    try {
      try {
        return (String) ProviderContext.class.getMethod("getDescription").invoke(context);
      } catch (NoSuchMethodException older) {
        for (Field field : context.getClass().getDeclaredFields()) {
          if (field.getType().getSimpleName().startsWith("CommonExec")) {
            field.setAccessible(true);
            return (String) field.getType().getMethod("getDescription").invoke(field.get(context));
          }
        }
        return "";
      }
    } catch (ReflectiveOperationException e) {
      return "";
    }
  }

  /**
   * Whether the table may have hinted options, for COMPILE PLAN, which translates nothing. It
   * checks whether the options are in the map class that the planner uses for hinted ones. The
   * options of a {@code TableDescriptor} are in that class too.
   */
  public static boolean mayBeIn(ResolvedCatalogTable table) {
    try {
      @SuppressWarnings("unchecked") // It merges two maps of strings.
      Map<String, String> hinted =
          (Map<String, String>)
              Class.forName(HINTS, true, FlinkStatement.plannerLoader().orElse(null))
                  .getMethod("mergeTableOptions", Map.class, Map.class)
                  .invoke(null, Map.of("any", "hint"), table.getOptions());
      return table.copy(hinted).getOptions().getClass() == table.getOptions().getClass();
    } catch (ReflectiveOperationException cannotTell) {
      return true;
    }
  }
}
