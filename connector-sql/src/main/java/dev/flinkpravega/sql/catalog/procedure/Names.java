package dev.flinkpravega.sql.catalog.procedure;

import dev.flinkpravega.client.StreamName;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.catalog.ObjectPath;

/**
 * Resolves an argument of the form {@code 'scope/stream'} or {@code 'database.table'} to a stream
 * or a table.
 */
final class Names {
  private Names() {}

  /** Returns the named stream, which need not exist, or the stream of the named table. */
  static StreamName stream(ProcedureCatalog catalog, String text) {
    return isStream(text) ? StreamName.parse(text, null) : catalog.streamOf(table(catalog, text));
  }

  static ObjectPath table(ProcedureCatalog catalog, String text) {
    List<ObjectPath> found = tablesNamed(catalog, text);
    if (found.isEmpty() && isStream(text)) {
      return tableOn(catalog, StreamName.parse(text, null));
    }
    if (found.size() != 1) {
      throw new IllegalArgumentException(
          String.format(
              "'%s' names %s of this catalog. Expected 'scope/stream' or 'database.table', with backticks around a table's name that has a dot or a slash.",
              text, found.isEmpty() ? "no table" : "several tables"));
    }
    return found.get(0);
  }

  private static boolean isStream(String text) {
    return text.contains("/") && !text.contains("`");
  }

  private static ObjectPath tableOn(ProcedureCatalog catalog, StreamName stream) {
    List<String> tables = catalog.tablesOn(stream);
    if (tables.size() != 1) {
      throw new IllegalArgumentException(
          String.format(
              "This procedure needs exactly one table, but database '%s' has %s on stream"
                  + " '%s'. Name the table, as 'database.table'.",
              stream.scope(),
              tables.isEmpty() ? "no table" : "the tables " + String.join(", ", tables),
              stream));
    }
    return new ObjectPath(stream.scope(), tables.get(0));
  }

  /** Tries each dot as the separator, because both names may contain dots or be in backticks. */
  private static List<ObjectPath> tablesNamed(ProcedureCatalog catalog, String text) {
    List<ObjectPath> found = new ArrayList<>();
    for (int dot = text.indexOf('.'); dot >= 0; dot = text.indexOf('.', dot + 1)) {
      String database = unquoted(text.substring(0, dot));
      String table = unquoted(text.substring(dot + 1));
      if (!database.isBlank()
          && !table.isBlank()
          && catalog.tableExists(new ObjectPath(database, table))) {
        found.add(new ObjectPath(database, table));
      }
    }
    return found;
  }

  private static String unquoted(String name) {
    return name.strip().replaceAll("^`(.*)`$", "$1").replace("``", "`");
  }
}
