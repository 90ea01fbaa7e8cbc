package dev.flinkpravega.sql.source;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.Entry;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.history.Write;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.sql.PravegaOptions;
import dev.flinkpravega.sql.codec.EventSnapshots;
import dev.flinkpravega.sql.options.ConnectionOptions;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.source.DataStreamScanProvider;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.util.Collector;

/** The rows of {@code name$snapshots}: one for each snapshot that a stream keeps. */
@Internal
public final class SnapshotsSource implements ScanTableSource {
  public static final DataType COLUMNS =
      DataTypes.ROW(
              DataTypes.FIELD(EventSnapshots.ID, DataTypes.BIGINT().notNull()),
              DataTypes.FIELD(EventSnapshots.TIME, DataTypes.TIMESTAMP_LTZ(3).notNull()),
              DataTypes.FIELD("operation", DataTypes.STRING().notNull()),
              DataTypes.FIELD("job_id", DataTypes.STRING()),
              DataTypes.FIELD("job_name", DataTypes.STRING()),
              DataTypes.FIELD("rows_written", DataTypes.BIGINT()))
          .notNull();

  private final ConnectionOptions where;

  public SnapshotsSource(ConnectionOptions where) {
    this.where = where;
  }

  @Override
  public ChangelogMode getChangelogMode() {
    return ChangelogMode.insertOnly();
  }

  @Override
  public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
    TypeInformation<RowData> type = context.createTypeInformation(COLUMNS);
    Listing listing =
        new Listing(where.connection(), where.streams(PravegaOptions.SCAN_STREAMS).get(0));
    return new DataStreamScanProvider() {
      @Override
      public DataStream<RowData> produceDataStream(
          ProviderContext operator, StreamExecutionEnvironment environment) {
        return environment
            .fromSequence(0, 0)
            .setParallelism(1)
            .flatMap(listing, type)
            .setParallelism(1)
            .name("Snapshots");
      }

      @Override
      public boolean isBounded() {
        return true;
      }
    };
  }

  @Override
  public DynamicTableSource copy() {
    return new SnapshotsSource(where);
  }

  @Override
  public String asSummaryString() {
    return "Pravega snapshots";
  }

  private static final class Listing implements FlatMapFunction<Long, RowData> {
    private static final long serialVersionUID = 1L;

    private final ConnectionSettings settings;
    private final StreamName stream;

    Listing(ConnectionSettings settings, StreamName stream) {
      this.settings = settings;
      this.stream = stream;
    }

    @Override
    public void flatMap(Long once, Collector<RowData> out) {
      try (PravegaConnection connection = PravegaConnection.open(settings);
          History history = new History(connection, stream)) {
        new Streams(connection).require(stream, "stream", null);
        history
            .past(history.state(false))
            .snapshots(
                snapshot -> {
                  out.collect(rowOf(snapshot));
                  return true;
                });
      }
    }

    private static RowData rowOf(Entry snapshot) {
      Write write = snapshot.write();
      boolean hasJob = !write.author.jobId.isEmpty();
      return GenericRowData.of(
          snapshot.id(),
          TimestampData.fromInstant(snapshot.time()),
          StringData.fromString(write.author.operation.name()),
          hasJob ? StringData.fromString(write.author.jobId) : null,
          hasJob ? StringData.fromString(write.author.jobName) : null,
          write.rows == Write.UNKNOWN ? null : write.rows);
    }
  }
}
