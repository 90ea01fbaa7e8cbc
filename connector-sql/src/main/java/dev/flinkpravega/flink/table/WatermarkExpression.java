package dev.flinkpravega.flink.table;

import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.flink.WatermarkGenerators;
import java.lang.reflect.Field;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.generated.WatermarkGenerator;
import org.apache.flink.util.clock.SystemClock;

/** The code that the planner generated for a table's watermark, taken out of its strategy. */
@Internal
public final class WatermarkExpression {
  private final WatermarkGenerator generated;

  public WatermarkExpression(WatermarkStrategy<RowData> watermarks, MetricGroup metrics)
      throws ReflectiveOperationException {
    generated =
        generatedIn(WatermarkGenerators.create(watermarks, metrics, SystemClock.getInstance()));
  }

  public boolean isNull(RowData row) throws Exception {
    return generated.currentWatermark(row) == null;
  }

  /**
   * Finds the generated code by unwrapping the generators around it, following the types of their
   * fields.
   */
  private static WatermarkGenerator generatedIn(Object generator)
      throws ReflectiveOperationException {
    for (Field field : generator.getClass().getDeclaredFields()) {
      if (field.getType().getSimpleName().equals("WatermarkGenerator")) {
        field.setAccessible(true);
        Object inner = field.get(generator);
        return inner instanceof WatermarkGenerator
            ? (WatermarkGenerator) inner
            : generatedIn(inner);
      }
    }
    throw new UnrecoverableException(
        "The connector cannot find how this version of Flink computes a row's event time."
            + " Put the WATERMARK on a"
            + " physical column, or use a version that the connector supports.");
  }
}
