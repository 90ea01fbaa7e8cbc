package dev.flinkpravega.sql.catalog.staging;

import dev.flinkpravega.flink.Topology;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.flink.annotation.Internal;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.StagedTable;
import org.apache.flink.table.catalog.TableDistribution;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.sink.DataStreamSinkProvider;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.abilities.SupportsBucketing;
import org.apache.flink.table.connector.sink.abilities.SupportsStaging;
import org.apache.flink.table.connector.sink.abilities.SupportsStaging.StagingPurpose;
import org.apache.flink.table.data.RowData;

/** The sink of an atomic CREATE or REPLACE TABLE AS. It runs the usual sink on a hidden stream. */
@Internal
public final class StagingSink implements DynamicTableSink, SupportsStaging, SupportsBucketing {
  private final Function<StagingPurpose, Optional<Target>> reserve;

  /** Stays empty if IF NOT EXISTS finds the table, which then gets no rows. */
  private Optional<Target> target = Optional.empty();

  public StagingSink(Function<StagingPurpose, Optional<Target>> reserve) {
    this.reserve = reserve;
  }

  @Override
  public StagedTable applyStaging(StagingContext context) {
    target = reserve.apply(context.getStagingPurpose());
    return target.isPresent() ? target.get().staged : new Unchanged();
  }

  /** Returns false, because the wrapped sink checks and applies the DISTRIBUTED clause. */
  @Override
  public boolean requiresBucketCount() {
    return false;
  }

  @Override
  public Set<TableDistribution.Kind> listAlgorithms() {
    return Set.of(TableDistribution.Kind.HASH, TableDistribution.Kind.UNKNOWN);
  }

  @Override
  public ChangelogMode getChangelogMode(ChangelogMode requested) {
    return target.map(given -> given.sink.getChangelogMode(requested)).orElse(requested);
  }

  @Override
  public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
    Optional<DataStreamSinkProvider> writer =
        target.map(given -> (DataStreamSinkProvider) given.sink.getSinkRuntimeProvider(context));
    return new DataStreamSinkProvider() {
      @Override
      @SuppressWarnings("unchecked") // A table's sink takes rows.
      public DataStreamSink<?> consumeDataStream(
          ProviderContext provider, DataStream<RowData> rows) {
        refuseEndless(rows);
        if (writer.isEmpty()) {
          return rows.sinkTo(new DiscardingSink<>());
        }
        DataStreamSink<?> written = writer.get().consumeDataStream(provider, rows);
        return Publication.after(
            rows, (DataStreamSink<RowData>) written, target.orElseThrow().staged);
      }
    };
  }

  private static void refuseEndless(DataStream<RowData> rows) {
    if (Topology.isSurelyEndless(rows)) {
      throw new ValidationException(
          "With 'table.rtas-ctas.atomicity-enabled', the table appears only when its query"
              + " ends, and this query never ends. Run it in batch mode, set 'scan.bounded.mode',"
              + " or turn that setting off.");
    }
  }

  @Override
  public DynamicTableSink copy() {
    StagingSink copy = new StagingSink(reserve);
    copy.target = target;
    return copy;
  }

  @Override
  public String asSummaryString() {
    return "Pravega";
  }

  /** A reserved stream, and the sink that writes it. */
  public static final class Target {
    private final StagedStream staged;
    private final DynamicTableSink sink;

    Target(StagedStream staged, DynamicTableSink sink) {
      this.staged = staged;
      this.sink = sink;
    }
  }

  private static final class Unchanged implements StagedTable {
    private static final long serialVersionUID = 1L;

    @Override
    public void begin() {}

    @Override
    public void commit() {}

    @Override
    public void abort() {}
  }
}
