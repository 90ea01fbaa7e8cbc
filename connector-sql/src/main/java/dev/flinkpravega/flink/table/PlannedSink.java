package dev.flinkpravega.flink.table;

import dev.flinkpravega.flink.FlinkRelease;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

/**
 * Reads what the planner knows, but does not expose, about the changes that a streaming sink
 * receives. The results are the same for a new statement and for a compiled plan. Columns are
 * indexes into the sink's rows.
 */
@Internal
public final class PlannedSink {
  /** The operators that produce a new changelog by their own key, whatever their input was. */
  private static final Set<String> ORIGINS =
      Set.of(
          "GroupAggregate",
          "GlobalGroupAggregate",
          "PythonGroupAggregate",
          "ChangelogNormalize",
          "Deduplicate");

  private static final Set<String> RANKS = Set.of("Rank", "SortLimit", "Limit");
  private static final Set<String> JOINS = Set.of("Join", "MultiJoin");

  private final PlanNode sink;

  /** The context is the one that Flink gives a {@code DataStreamSinkProvider}. */
  public PlannedSink(ProviderContext context) {
    sink = PlanNode.enclosing(context);
  }

  public ChangelogMode changes() {
    return sink.get(ChangelogMode.class, "inputChangelogMode");
  }

  /** The shortest of the keys by which the query's changes are in order; empty if none is known. */
  public List<Integer> upsertKey() {
    return sink.find("inputUpsertKey").map(key -> list((int[]) key)).orElse(List.of());
  }

  /**
   * Returns the primary key as the planner sees it. Flink 1.20 also counts columns that are not
   * stored, and then uses the wrong columns.
   */
  public List<Integer> primaryKey() {
    return list(
        sink.get(
                ResolvedSchema.class,
                "tableSinkSpec",
                "contextResolvedTable",
                "resolvedTable",
                "resolvedSchema")
            .getPrimaryKeyIndexes());
  }

  /** Whether Flink has put its upsert materializer before the sink. */
  public boolean materializes() {
    return sink.get(Boolean.class, "upsertMaterialize");
  }

  /** Whether ON CONFLICT asks for something else than the latest row of a key. */
  public boolean keepsFirstRows() {
    return !FlinkRelease.running().mayBeBefore(2, 3)
        && sink.find("conflictStrategy")
            .filter(how -> !how.toString().contains("DEDUPLICATE"))
            .isPresent();
  }

  /** The sink's input as it is before Flink partitions it for its materializer. */
  @SuppressWarnings("unchecked") // The steps in between pass rows on as they are.
  public DataStream<RowData> beforeMaterializer(DataStream<RowData> rows) {
    Transformation<?> step = rows.getTransformation();
    while (!(step instanceof PartitionTransformation)) {
      step = step.getInputs().get(0);
    }
    return new DataStream<>(
        rows.getExecutionEnvironment(), (Transformation<RowData>) step.getInputs().get(0));
  }

  /** Whether the query is an aggregate without groups. */
  public boolean hasOneRow() {
    PlanNode node = sink.inputs().get(0);
    while (node.kind().equals("Calc")) {
      node = node.inputs().get(0);
    }
    return node.kind().endsWith("GroupAggregate") && node.get(int[].class, "grouping").length == 0;
  }

  /**
   * Whether the changes pass through a regular join, which may emit an update as a DELETE and an
   * INSERT.
   */
  public boolean joins() {
    return path(sink).anyMatch(node -> JOINS.contains(node.kind()));
  }

  /**
   * Returns the description of an operator that may emit nothing for the new version of a row,
   * although it emitted something for the old one.
   */
  public Optional<String> operatorThatDropsUpdates() {
    return path(sink)
        .filter(PlannedSink::dropsUpdates)
        .map(node -> node.get(String.class, "description"))
        .findFirst();
  }

  /**
   * Whether a Top-N changes the ranks of rows, and these columns do not include the rank. A Top-N
   * emits a row with its new rank before it retracts the old one, so only the rank is an upsert
   * key, although the planner also counts the input's keys.
   */
  public boolean reorders(Collection<Integer> columns) {
    return reorders(sink.inputs().get(0), Set.copyOf(columns));
  }

  /**
   * Returns the description of an outer join that has a non-equi condition and an upsert key on its
   * optional side. In mini-batch mode, Flink assumes that a row of that side has the same matches
   * after an update as before, and so loses or invents unmatched rows.
   */
  public Optional<String> joinThatMiniBatchesBreak() {
    return all(sink)
        .filter(node -> node.kind().equals("Join") && dropsUpdates(node))
        .filter(
            node -> {
              String type = node.get(Enum.class, "joinSpec", "joinType").name();
              return (Set.of("LEFT", "FULL").contains(type) && hasKeys(node, "rightUpsertKeys"))
                  || (Set.of("RIGHT", "FULL").contains(type) && hasKeys(node, "leftUpsertKeys"));
            })
        .map(node -> node.get(String.class, "description"))
        .findFirst();
  }

  private static boolean hasKeys(PlanNode join, String field) {
    return join.find(field).filter(keys -> !((List<?>) keys).isEmpty()).isPresent();
  }

  private static Stream<PlanNode> all(PlanNode node) {
    return Stream.concat(Stream.of(node), node.inputs().stream().flatMap(PlannedSink::all));
  }

  private static boolean reorders(PlanNode node, Set<Integer> columns) {
    if (ORIGINS.contains(node.kind())) {
      return false;
    }
    if (RANKS.contains(node.kind())) {
      String range = node.get(Object.class, "rankRange").toString();
      boolean numbered = node.get(Boolean.class, "outputRankNumber");
      return numbered
          ? !columns.contains(width(node) - 1) && !range.endsWith("rankEnd=1")
          : range.contains("rankStart=") && !range.contains("rankStart=1,");
    }
    Set<Integer> read = node.kind().equals("Calc") ? readBy(node, columns) : columns;
    int offset = 0;
    for (PlanNode input : node.inputs()) {
      int first = offset;
      if (reorders(input, read.stream().map(i -> i - first).collect(Collectors.toSet()))) {
        return true;
      }
      offset += node.kind().equals("Union") ? 0 : width(input);
    }
    return false;
  }

  /** Returns the input columns that these output columns copy or cast. */
  private static Set<Integer> readBy(PlanNode calc, Set<Integer> columns) {
    List<?> projection = calc.get(List.class, "projection");
    return columns.stream()
        .filter(column -> column >= 0 && column < projection.size())
        .map(column -> projection.get(column).toString())
        .filter(text -> text.matches("\\$\\d+|CAST\\(\\$\\d+\\):.*"))
        .map(text -> Integer.valueOf(text.replaceAll("\\D*(\\d+).*", "$1")))
        .collect(Collectors.toSet());
  }

  private static boolean dropsUpdates(PlanNode node) {
    switch (node.kind()) {
      case "Join":
        return node.find("joinSpec", "nonEquiCondition").isPresent();
      case "TemporalJoin":
        return !node.get(Enum.class, "joinSpec", "joinType").name().equals("LEFT");
      case "LookupJoin":
        return !node.get(Enum.class, "joinType").name().equals("LEFT");
      default:
        return node.kind().equals("MultiJoin") || node.kind().endsWith("Correlate");
    }
  }

  /** Returns the node and its upstream nodes, back to the operators that produced its changes. */
  private static Stream<PlanNode> path(PlanNode node) {
    return ORIGINS.contains(node.kind()) || RANKS.contains(node.kind())
        ? Stream.of(node)
        : Stream.concat(Stream.of(node), node.inputs().stream().flatMap(PlannedSink::path));
  }

  private static int width(PlanNode node) {
    return node.get(RowType.class, "outputType").getFieldCount();
  }

  private static List<Integer> list(int[] columns) {
    return Arrays.stream(columns).boxed().collect(Collectors.toList());
  }
}
