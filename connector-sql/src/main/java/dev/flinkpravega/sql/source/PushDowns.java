package dev.flinkpravega.sql.source;

import dev.flinkpravega.client.index.Extreme;
import dev.flinkpravega.client.index.RowTest;
import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.source.PravegaSourceBuilder;
import dev.flinkpravega.sql.index.Aggregates;
import dev.flinkpravega.sql.schema.TableShape;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** What the planner has pushed into one scan. */
final class PushDowns {
  List<Integer> columns;

  /** The paths of the projected fields; null unless one of them is nested. */
  @Nullable List<int[]> paths;

  @Nullable RowTest filter;
  @Nullable Aggregates aggregates;

  /** Set if the query sorts the rows and keeps only the first. */
  @Nullable Extreme first;

  List<String> metadataKeys = List.of();
  long limit = Long.MAX_VALUE;
  @Nullable WatermarkStrategy<RowData> watermarks;
  boolean pravegaWatermarks;

  /** Starts with nothing pushed down. */
  PushDowns(TableShape shape) {
    columns =
        IntStream.range(0, shape.rowType().getFieldCount()).boxed().collect(Collectors.toList());
  }

  PushDowns(PushDowns other) {
    columns = other.columns;
    paths = other.paths;
    filter = other.filter;
    aggregates = other.aggregates;
    first = other.first;
    metadataKeys = other.metadataKeys;
    limit = other.limit;
    watermarks = other.watermarks;
    pravegaWatermarks = other.pravegaWatermarks;
  }

  /** For each field of the scan's rows, its physical column, or -1 if the field is nested. */
  List<Integer> wholeColumns() {
    return paths == null
        ? columns
        : paths.stream().map(path -> path.length == 1 ? path[0] : -1).collect(Collectors.toList());
  }

  /** Sets the watermarks and the limit. */
  PravegaSourceBuilder<RowData> applyTo(PravegaSourceBuilder<RowData> builder, TableShape shape) {
    if (watermarks != null) {
      builder.watermarks(withTimestamps(watermarks, shape));
    }
    if (pravegaWatermarks) {
      builder.pravegaWatermarks();
    }
    // The first n changes need not give n rows. The planner keeps its own limit either way.
    return builder.limit(shape.onlyInserts() ? limit : Long.MAX_VALUE);
  }

  /**
   * Adds a timestamp assigner. The planner's strategy has none, and the lag metrics need
   * timestamps.
   */
  private WatermarkStrategy<RowData> withTimestamps(
      WatermarkStrategy<RowData> strategy, TableShape shape) {
    int field = columns.indexOf(shape.timeColumn());
    if (field < 0) {
      return strategy;
    }
    int precision = TableInternals.getPrecision(shape.rowType().getTypeAt(columns.get(field)));
    return strategy.withTimestampAssigner(
        (row, none) ->
            row.isNullAt(field) ? none : row.getTimestamp(field, precision).getMillisecond());
  }
}
