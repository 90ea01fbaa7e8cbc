package dev.flinkpravega.flink;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.UnionTransformation;

/**
 * Keeps each key's order from a {@code UNION ALL} to a sink. The planner puts its own operators in
 * between, such as the {@code NOT NULL} check. If a branch has a different parallelism, Flink
 * distributes its rows to them round-robin, and no key is available there to partition by. In that
 * case those operators run with parallelism 1.
 */
@Internal
public final class UnionOrder {
  private UnionOrder() {}

  public static void keep(DataStream<?> rows) {
    List<Transformation<?>> between = new ArrayList<>();
    Transformation<?> step = rows.getTransformation();
    while (step instanceof OneInputTransformation) {
      between.add(step);
      step = step.getInputs().get(0);
    }
    if (between.isEmpty() || !(step instanceof UnionTransformation)) {
      return;
    }
    int byDefault = rows.getExecutionEnvironment().getParallelism();
    long kinds =
        Stream.concat(branches(step), Stream.of(between.get(between.size() - 1)))
            .filter(branch -> !(branch instanceof PartitionTransformation))
            .map(branch -> branch.getParallelism() > 0 ? branch.getParallelism() : byDefault)
            .distinct()
            .count();
    if (kinds > 1) {
      between.forEach(operator -> operator.setParallelism(1, true));
    }
  }

  private static Stream<Transformation<?>> branches(Transformation<?> step) {
    return step instanceof UnionTransformation
        ? step.getInputs().stream().flatMap(UnionOrder::branches)
        : Stream.of(step);
  }
}
