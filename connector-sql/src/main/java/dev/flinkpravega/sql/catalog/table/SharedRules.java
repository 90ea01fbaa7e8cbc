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

/** Sees to it that a database's tables with a key combine the rows of one stream in one way. */
final class SharedRules {
  private SharedRules() {}

  /** The options name the table's stream. The function looks up another table of the database. */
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
                "Table '%s' would have the stream of table '%s' and another '%s', so the two would make other rows of the same events. Give it the same value, or another stream.",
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
