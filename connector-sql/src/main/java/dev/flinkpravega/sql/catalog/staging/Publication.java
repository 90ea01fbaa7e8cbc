package dev.flinkpravega.sql.catalog.staging;

import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.flink.Topology;
import org.apache.flink.api.common.io.FinalizeOnMaster;
import org.apache.flink.api.common.io.OutputFormat;
import org.apache.flink.api.common.serialization.DeserializationSchema.InitializationContext;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.table.data.RowData;

/**
 * Publishes a {@link StagedStream} as the last step of its job, so that the job succeeds only if
 * the table has its rows. This is an output format because Flink calls nothing else at that moment.
 */
final class Publication implements OutputFormat<RowData>, FinalizeOnMaster {
  private static final long serialVersionUID = 1L;

  private final StagedStream staged;

  private Publication(StagedStream staged) {
    this.staged = staged;
  }

  /**
   * Adds a branch that carries no rows and publishes the stream once {@code writer} has finished.
   */
  @SuppressWarnings("deprecation") // The newer sink API has no hook in the job manager.
  static DataStreamSink<?> after(
      DataStream<RowData> rows, DataStreamSink<RowData> writer, StagedStream staged) {
    DataStream<RowData> none = Topology.following(rows, rows.filter(row -> false).name("No rows"));
    // A job that is stopped with a savepoint also counts as finished, but its input does not end.
    DataStream<RowData> ended = Topology.atEndOf(none, "End of query", staged::markFilled);
    // The planner keeps only the inputs of the sink that we return. The writer adds no rows.
    return ended
        .union(Topology.after(writer, rows.getExecutionEnvironment()))
        .writeUsingOutputFormat(new Publication(staged))
        .name("Publish table")
        .setParallelism(1);
  }

  @Override
  public void finalizeGlobal(FinalizationContext context) {
    try {
      staged.publish();
    } catch (UnrecoverableException e) {
      throw e;
    } catch (RuntimeException e) { // A restart would write all rows again.
      throw new UnrecoverableException(
          e.getMessage()
              + " The table has all its old or all its new rows. Run the statement again.",
          e);
    }
  }

  @Override
  public void configure(Configuration parameters) {}

  @Override
  public void open(InitializationContext context) {}

  @Override
  public void writeRecord(RowData row) {}

  @Override
  public void close() {}
}
