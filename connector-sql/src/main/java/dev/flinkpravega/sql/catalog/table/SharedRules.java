package dev.flinkpravega.sql.catalog.table;

import dev.flinkpravega.sql.catalog.store.Directory;
import dev.flinkpravega.sql.schema.MergeRule;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.exceptions.CatalogException;

/**
 * Ensures that a database's tables with a primary key on the same stream have the same merge rule.
 */
final class SharedRules {
  private SharedRules() {}

  /**
   * Refuses a table whose merge rule differs from another's on its stream. {@code options} must
   * name that stream, and {@code tables} looks up the database's other tables.
   */
  static void require(
      String name,
      CatalogBaseTable table,
      TableOptions options,
      Directory directory,
      Function<String, Optional<LoadedTable>> tables) {
    if (!options.isLocal() || table.getUnresolvedSchema().getPrimaryKey().isEmpty()) {
      return;
    }
    MergeRule rule = new MergeRule(options.effective());
    Set<String> others = new TreeSet<>();
    options.streams().forEach(stream -> others.addAll(directory.users(stream)));
    others.remove(name);
    for (String other : others) {
      Optional<String> key =
          tables.apply(other).flatMap(found -> compare(table, options, rule, found));
      if (key.isPresent()) {
        throw new CatalogException(
            String.format(
                "Table '%s' would share a stream with table '%s' but have a different"
                    + " '%s', so the two would merge the same events into different rows. Give"
                    + " it the same value, or another stream.",
                name, other, key.get()));
      }
    }
  }

  private static Optional<String> compare(
      CatalogBaseTable table, TableOptions options, MergeRule rule, LoadedTable other) {
    Schema schema = other.table.getUnresolvedSchema();
    List<String> shared = namesIn(schema);
    shared.retainAll(namesIn(table.getUnresolvedSchema()));
    return other
        .options
        .filter(its -> its.isLocal() && schema.getPrimaryKey().isPresent())
        .filter(its -> !Collections.disjoint(its.rowStreams(), options.rowStreams()))
        .flatMap(its -> rule.differenceFrom(new MergeRule(its.effective()), shared));
  }

  private static List<String> namesIn(Schema schema) {
    return schema.getColumns().stream()
        .map(Schema.UnresolvedColumn::getName)
        .collect(Collectors.toCollection(ArrayList::new));
  }
}
