package dev.flinkpravega.sql.source;

import static dev.flinkpravega.sql.PravegaOptions.SCAN_COMMIT_BOOKMARK;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_DEAD_LETTER_REPLAY;

import dev.flinkpravega.source.Assignment;
import dev.flinkpravega.source.PravegaSource;
import dev.flinkpravega.sql.options.UnusedOptions;
import java.util.function.BiFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSource;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.source.DataStreamScanProvider;
import org.apache.flink.table.data.RowData;

/**
 * Adds a scan's source to the job. The planner is not told {@code scan.parallelism}, because it
 * would distribute rows round-robin to the next operator, which loses each key's order. Instead,
 * the operators up to the first shuffle inherit the source's parallelism.
 */
final class ScanProvider<T> implements DataStreamScanProvider {
  private final String name;
  private final ScanOptions options;
  private final PravegaSource<T> source;
  private final BiFunction<DataStreamSource<T>, ProviderContext, DataStream<RowData>> toRows;

  ScanProvider(
      String name,
      ScanOptions options,
      PravegaSource<T> source,
      BiFunction<DataStreamSource<T>, ProviderContext, DataStream<RowData>> toRows) {
    this.name = name;
    this.options = options;
    this.source = source;
    this.toRows = toRows;
  }

  @Override
  public DataStream<RowData> produceDataStream(
      ProviderContext context, StreamExecutionEnvironment environment) {
    UnusedOptions.warn(name, options.idle().ofScan(source.assignment() == Assignment.READER_GROUP));
    DataStreamSource<T> stream = environment.fromSource(source, source.watermarkStrategy(), name);
    options.parallelism().ifPresent(stream::setParallelism);
    // In a compiled plan, the planner replaces this uid with its own.
    options.uid().ifPresent(stream::uid);
    options
        .commitBookmark()
        .map(bookmark -> BookmarkHint.check(name, SCAN_COMMIT_BOOKMARK.key(), bookmark, context))
        .or(
            () ->
                options
                    .replay()
                    .map(
                        replay ->
                            BookmarkHint.check(
                                name, SCAN_DEAD_LETTER_REPLAY.key(), replay, context)))
        .ifPresent(source::checkOnSubmission);
    return toRows.apply(stream, context);
  }

  @Override
  public boolean isBounded() {
    return options.isBounded();
  }
}
