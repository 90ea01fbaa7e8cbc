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

/** Validates an INSERT into a table with a merge rule, and finds the columns that it writes. */
final class MergingInsert {
  private static final String AS_ROWS =
      "or insert from a table with 'scan.changelog-as-rows', which retracts nothing";

  private final String table;
  private final TableShape shape;
  private final MergeRule rule;

  /** The physical non-key columns in the statement's column list. Empty if it has no list. */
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

  /**
   * Converts target paths to physical non-key columns. Flink's indexes also count computed and
   * metadata columns.
   */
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
   * Returns the changelog mode that a streaming INSERT requests, or empty to request the same as
   * any upsert table.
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
          "Cannot write table '%s'. Column `%s` is a sum, which a repeated or lost row would make"
              + " permanently wrong, and this job does not write exactly once. Set"
              + " 'execution.checkpointing.interval', and leave out 'sink.semantic' or set it to"
              + " 'exactly-once'.",
          table, sum.get());
    } else if (sum.isPresent() && onRewind == OnRewind.REPEAT) {
      throw refusal(
          "Cannot write table '%s'. Column `%s` is a sum, to which 'sink.on-rewind' = 'repeat' would add rows twice. Leave the option out.",
          table, sum.get());
    }
  }

  /**
   * Refuses a query whose updates the merge rule cannot apply. Returns true if each change is to be
   * written as it is, and false if the changes must be applied by primary key, as in any upsert
   * table.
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
          "the sums need UPDATE_BEFORE rows, which the plan lacks. Compile it again");
    }
  }

  /**
   * Requires pure upserts by the table's key. An UPDATE_BEFORE is written as a deletion, which
   * would hide an update to a lower sequence value.
   */
  private void checkUpserts(PlannedSink plan) {
    if (plan.changes().contains(RowKind.UPDATE_BEFORE)
        || !Set.copyOf(plan.upsertKey()).equals(Set.copyOf(shape.primaryKey()))
        || plan.reorders(shape.primaryKey())
        || plan.operatorThatDropsUpdates().isPresent()) {
      throw refusalOfUpdates(
          "a row that has won cannot give way to an older one. Use a query that updates by the"
              + " table's key and does not filter its updates, "
              + AS_ROWS);
    }
  }

  private ValidationException refusalOfUpdates(String reason) {
    return refusal(
        "Cannot write table '%s'. The query takes rows back, and under %s %s.",
        table, rule, reason);
  }
}
