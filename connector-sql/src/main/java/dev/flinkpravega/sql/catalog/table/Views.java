package dev.flinkpravega.sql.catalog.table;

import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.sql.catalog.store.Definitions;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.catalog.CatalogView;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogBaseTable;
import org.apache.flink.table.catalog.ResolvedCatalogView;
import org.apache.flink.table.catalog.exceptions.CatalogException;

/**
 * Converts a view to and from its stored form. Flink expands a view's query with the catalog's name
 * in this session. Another session may use another name, so the name is stored as a placeholder.
 */
@Internal
public final class Views {
  private static final String PLACEHOLDER = "`$this-catalog`";
  private static final String NAME = "`[^`]*+(?:``[^`]*+)*+`";

  /**
   * Matches a string literal, or a dotted name and its first three parts. Flink quotes them all.
   */
  private static final Pattern TOKEN =
      Pattern.compile(
          "'[^']*+'|(" + NAME + ")(?:\\.(" + NAME + ")\\.(" + NAME + "))?(?:\\." + NAME + ")*+");

  private Views() {}

  /**
   * Serializes a view. {@code exists} distinguishes a table of the catalog from a nested field
   * under an alias that has the catalog's name.
   */
  static byte[] toBytes(
      ResolvedCatalogBaseTable<?> definition, String catalog, Predicate<ObjectPath> exists) {
    CatalogView view = (CatalogView) definition;
    String original;
    try {
      original = view.getOriginalQuery();
    } catch (TableException e) {
      throw new CatalogException(
          "The catalog stores a view as SQL text, and a view created from a Table object"
              + " has none. Use CREATE VIEW, or createTemporaryView.");
    }
    TableOptions.refuseCredentials(view.getOptions());
    refuseToken(original);
    String query = storedQuery(view.getExpandedQuery(), catalog, exists);
    return Definitions.toBytes(
        new ResolvedCatalogView(withQuery(view, query), definition.getResolvedSchema()),
        view.getOptions());
  }

  static CatalogView shown(CatalogView stored, String catalog) {
    return withQuery(stored, shownQuery(stored.getExpandedQuery(), catalog));
  }

  public static String storedQuery(String expanded, String catalog, Predicate<ObjectPath> exists) {
    refuseToken(expanded);
    return renamed(expanded, TableInternals.escapeIdentifier(catalog), PLACEHOLDER, exists);
  }

  static String shownQuery(String stored, String catalog) {
    return renamed(stored, PLACEHOLDER, TableInternals.escapeIdentifier(catalog), path -> true);
  }

  private static void refuseToken(String query) {
    if (query.matches("(?s).*security\\.auth-token(?!-file).*")) {
      throw new CatalogException(
          "The query holds 'security.auth-token', and the catalog stores no credentials. Leave it out, or use 'security.auth-token-file'.");
    }
  }

  private static CatalogView withQuery(CatalogView view, String expanded) {
    return CatalogView.of(
        view.getUnresolvedSchema(),
        view.getComment(),
        view.getOriginalQuery(),
        expanded,
        view.getOptions());
  }

  private static String renamed(
      String query, String from, String to, Predicate<ObjectPath> exists) {
    return TOKEN
        .matcher(query)
        .replaceAll(
            token -> {
              boolean ours =
                  from.equals(token.group(1))
                      && token.group(3) != null
                      && Databases.isPravegaName(unquoted(token.group(2)))
                      && exists.test(
                          new ObjectPath(unquoted(token.group(2)), unquoted(token.group(3))));
              return Matcher.quoteReplacement(
                  ours ? to + token.group().substring(from.length()) : token.group());
            });
  }

  private static String unquoted(String name) {
    return name.substring(1, name.length() - 1).replace("``", "`");
  }
}
