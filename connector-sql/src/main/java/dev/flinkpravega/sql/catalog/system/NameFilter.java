package dev.flinkpravega.sql.catalog.system;

import com.google.common.collect.ImmutableSet;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.flink.table.expressions.CallExpression;
import org.apache.flink.table.expressions.FieldReferenceExpression;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.expressions.ValueLiteralExpression;
import org.apache.flink.table.functions.BuiltInFunctionDefinitions;
import org.apache.flink.table.functions.FunctionDefinition;
import org.jspecify.annotations.Nullable;

/** The database and table names that can match a query's WHERE conditions. Immutable. */
final class NameFilter implements Serializable {
  static final String DATABASE = "database_name";
  static final String TABLE = "table_name";
  static final NameFilter ALL = new NameFilter(List.of());

  private static final long serialVersionUID = 1L;

  // Null stands for any name.
  private final @Nullable ImmutableSet<String> databases;
  private final @Nullable ImmutableSet<String> tables;

  /**
   * Takes conditions that must all hold, and uses those that consist of {@code =}, IN, AND and OR.
   */
  NameFilter(List<ResolvedExpression> conditions) {
    databases =
        Optional.ofNullable(ofAll(DATABASE, conditions)).map(ImmutableSet::copyOf).orElse(null);
    tables = Optional.ofNullable(ofAll(TABLE, conditions)).map(ImmutableSet::copyOf).orElse(null);
  }

  /** Returns the databases that can match, or empty if any database can. */
  Optional<Set<String>> databases() {
    return Optional.ofNullable(databases);
  }

  boolean hasTable(String name) {
    return tables == null || tables.contains(name);
  }

  boolean narrows() {
    return databases != null || tables != null;
  }

  private static @Nullable Set<String> ofAll(String column, List<ResolvedExpression> parts) {
    Set<String> common = null;
    for (ResolvedExpression part : parts) {
      Set<String> names = of(column, part);
      if (common == null) {
        common = names;
      } else if (names != null) {
        common.retainAll(names);
      }
    }
    return common;
  }

  private static @Nullable Set<String> of(String column, ResolvedExpression condition) {
    if (!(condition instanceof CallExpression)) {
      return null;
    }
    FunctionDefinition function = ((CallExpression) condition).getFunctionDefinition();
    List<ResolvedExpression> parts = condition.getResolvedChildren();
    if (function == BuiltInFunctionDefinitions.AND) {
      return ofAll(column, parts);
    }
    Set<String> any = new TreeSet<>();
    if (function == BuiltInFunctionDefinitions.OR) {
      for (ResolvedExpression part : parts) {
        Set<String> names = of(column, part);
        if (names == null) {
          return null;
        }
        any.addAll(names);
      }
      return any;
    }
    if (function == BuiltInFunctionDefinitions.EQUALS
        && parts.stream().anyMatch(part -> isColumn(column, part))) {
      parts.stream()
          .filter(ValueLiteralExpression.class::isInstance)
          .flatMap(part -> ((ValueLiteralExpression) part).getValueAs(String.class).stream())
          .forEach(any::add);
    }
    return any.isEmpty() ? null : any;
  }

  private static boolean isColumn(String column, ResolvedExpression expression) {
    return expression instanceof FieldReferenceExpression
        && ((FieldReferenceExpression) expression).getName().equals(column);
  }
}
