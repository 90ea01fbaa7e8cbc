package dev.flinkpravega.sql.sink;

import static dev.flinkpravega.sql.options.OptionReader.refusal;

import dev.flinkpravega.flink.table.PlannedSink;
import dev.flinkpravega.sink.OnRewind;
import dev.flinkpravega.sink.Semantic;
import dev.flinkpravega.sql.codec.Parts;
import dev.flinkpravega.sql.schema.MergeRule;
import dev.flinkpravega.sql.schema.MergeRule.Aggregate;
import dev.flinkpravega.sql.schema.MergeRule.Engine;
import dev.flinkpravega.sql.schema.TableShape;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.types.RowKind;

/** An INSERT into a table with a merge rule: which columns it writes, and whether it may. */
final class MergingInsert {
  private static final String AS_ROWS =
      "or insert from a table with 'scan.changelog-as-rows', which takes nothing back";

  private final String table;
  private final TableShape shape;
  private final MergeRule rule;

  /** The physical columns outside the key that the statement names. Empty if it has no list. */
  private final Optional<List<Integer>> named;

  @SuppressWarnings("deprecation") // Flink 1.20 has no SupportsTargetColumnWriting.
  MergingInsert(String table, TableShape shape, DynamicTableSink.Context context) {
    this.table = table;
    this.shape = shape;
    rule = shape.mergeRule();
    named = context.getTargetColumns().filter(paths -> paths.length > 0).map(this::columnsAt);
    for (int column : List.of(shape.timeColumn(), shape.sequenceColumn())) {
      if (column >= 0 && !shape.primaryKey().contains(column) && !written().contains(column)) {
        throw refusal(
            "Cannot write table '%s'. Each of its events needs a value in `%s`, which is its %s. Add that column to the statement's list.",
            table,
            nameOf(column),
            column == shape.timeColumn() ? "event time" : "'sequence.field'");
      }
    }
  }

  /** Flink counts computed and metadata columns too. */
  private List<Integer> columnsAt(int[][] paths) {
    List<Integer> columns = new ArrayList<>();
    for (int[] path : paths) {
      if (path.length != 1 || path[0] < 0) {
        throw refusal(
            "Cannot write table '%s'. Its rule merges whole columns, and the statement names a field inside one. Name the column.",
            table);
      }
      int column = shape.rowType().getFieldIndex(shape.allColumns().get(path[0]).getName());
      if (column >= 0 && !shape.primaryKey().contains(column)) {
        columns.add(column);
      }
    }
    return columns;
  }

  private List<Integer> written() {
    return named.orElseGet(
        () ->
            IntStream.range(0, shape.rowType().getFieldCount())
                .filter(column -> !shape.primaryKey().contains(column))
                .boxed()
                .collect(Collectors.toList()));
  }

  private String nameOf(int column) {
    return shape.rowType().getFieldNames().get(column);
  }

  /**
   * What a streaming statement asks of the planner. Empty where that is what any upsert table asks.
   */
  static Optional<ChangelogMode> mode(MergeRule rule, ChangelogMode offered) {
    if (offered.containsOnly(RowKind.INSERT)) {
      return Optional.of(ChangelogMode.insertOnly());
    } else if (rule.engine() == Engine.PARTIAL_UPDATE) {
      return Optional.empty();
    }
    return Optional.of(rule.sequence().isPresent() ? KeyedChanges.UPSERTS : ChangelogMode.all());
  }

  Parts parts() {
    return Parts.inserted(shape, named);
  }

  /** Refuses to write a sum in a way that may repeat or lose a row. */
  void checkGuarantee(Semantic semantic, OnRewind onRewind) {
    Optional<String> sum =
        written().stream()
            .map(this::nameOf)
            .filter(name -> rule.aggregateOf(name) == Aggregate.SUM)
            .findFirst();
    if (sum.isPresent() && semantic != Semantic.EXACTLY_ONCE) {
      throw refusal(
          "Cannot write table '%s'. Column `%s` is a sum, which a repeated or lost row would make wrong for good, and this job does not write exactly once. Set 'execution.checkpointing.interval', and leave out 'sink.semantic' or set it to 'exactly-once'.",
          table, sum.get());
    } else if (sum.isPresent() && onRewind == OnRewind.REPEAT) {
      throw refusal(
          "Cannot write table '%s'. Column `%s` is a sum, to which 'sink.on-rewind' = 'repeat' would add rows twice. Leave the option out.",
          table, sum.get());
    }
  }

  /**
   * Refuses a query whose updates the rule cannot follow. Returns true if each of its changes is to
   * be written as it is, and false if they have to go by the table's key, as for any upsert table.
   */
  boolean checkUpdates(PlannedSink plan) {
    if (rule.sequence().isPresent()) {
      checkUpserts(plan);
    } else if (rule.engine() == Engine.AGGREGATION) {
      checkRetractions(plan);
    } else if (rule.engine() == Engine.FIRST_ROW) {
      throw refusalOfUpdates("a first row stays. Use a query that only inserts, " + AS_ROWS);
    } else if (named.isEmpty()) {
      throw refusalOfUpdates(
          "the statement does not say which columns are its own to clear. Name them, as in INSERT INTO `"
              + table
              + "` (`"
              + String.join("`, `", shape.rowType().getFieldNames())
              + "`), without those that others write");
    }
    return rule.engine() != Engine.PARTIAL_UPDATE;
  }

  private void checkRetractions(PlannedSink plan) {
    for (int column : written()) {
      Aggregate aggregate = rule.aggregateOf(nameOf(column));
      if (aggregate != Aggregate.SUM) {
        throw refusalOfUpdates(
            String.format(
                "nothing can be taken out of '%s' in column `%s`. Name only the key and sums in the statement's list of columns, %s",
                aggregate, nameOf(column), AS_ROWS));
      }
    }
    if (plan.changes().contains(RowKind.UPDATE_AFTER)
        && !plan.changes().contains(RowKind.UPDATE_BEFORE)) {
      throw refusalOfUpdates(
          "the plan lacks the rows that it takes out of the sums. Compile it again");
    }
  }

  /** As a deletion, the row before an update would hide an update to a lower sequence value. */
  private void checkUpserts(PlannedSink plan) {
    if (plan.changes().contains(RowKind.UPDATE_BEFORE)
        || !Set.copyOf(plan.upsertKey()).equals(Set.copyOf(shape.primaryKey()))
        || plan.reorders(shape.primaryKey())
        || plan.operatorThatDropsUpdates().isPresent()) {
      throw refusalOfUpdates(
          "a row that has won cannot give way to an older one. Use a query whose updates go by the table's key and pass no filter, "
              + AS_ROWS);
    }
  }

  private ValidationException refusalOfUpdates(String reason) {
    return refusal(
        "Cannot write table '%s'. The query takes rows back, and under %s %s.",
        table, rule, reason);
  }
}
