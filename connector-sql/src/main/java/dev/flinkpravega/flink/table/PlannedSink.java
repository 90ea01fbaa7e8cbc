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
 * What the planner knows of the changes that a streaming sink gets, and does not tell it. It is the
 * same for a new statement and for a compiled plan. Columns are indexes into the sink's rows.
 */
@Internal
public final class PlannedSink {
  /** These make changes of their own, by their own key, whatever their input's were. */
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

  /** Flink 1.20 also counts the columns that are not stored, and then looks at the wrong ones. */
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
   * Whether the changes pass a regular join, which may give an update as a DELETE and an INSERT.
   */
  public boolean joins() {
    return path(sink).anyMatch(node -> JOINS.contains(node.kind()));
  }

  /** An operator that may give nothing for an updated row, where it gave something before. */
  public Optional<String> operatorThatDropsUpdates() {
    return path(sink)
        .filter(PlannedSink::dropsUpdates)
        .map(node -> node.get(String.class, "description"))
        .findFirst();
  }

  /**
   * Whether a Top-N moves rows from place to place, and these columns lack the place. It gives a
   * row its new place before it takes the old one back, so only the place is an upsert key, though
   * the planner counts its input's keys too.
   */
  public boolean reorders(Collection<Integer> columns) {
    return reorders(sink.inputs().get(0), Set.copyOf(columns));
  }

  /**
   * An outer join with a condition beyond its keys, whose optional side has an upsert key. In
   * mini-batches Flink takes it that a row of that side has the same matches after an update as
   * before, and so loses or invents rows without a match.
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

  /** The input's columns that these are copies or casts of. */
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

  /** The node and those before it, back to the ones that made its changes. */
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
