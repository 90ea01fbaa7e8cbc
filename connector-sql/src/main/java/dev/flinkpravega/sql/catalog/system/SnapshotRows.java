package dev.flinkpravega.sql.catalog.system;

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
import java.util.function.Consumer;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;

/** The rows of {@code name$snapshots}: one for each snapshot that a stream keeps. */
final class SnapshotRows implements SystemRows {
  static final DataType COLUMNS =
      DataTypes.ROW(
              DataTypes.FIELD(EventSnapshots.ID, DataTypes.BIGINT().notNull()),
              DataTypes.FIELD(EventSnapshots.TIME, DataTypes.TIMESTAMP_LTZ(3).notNull()),
              DataTypes.FIELD("operation", DataTypes.STRING().notNull()),
              DataTypes.FIELD("job_id", DataTypes.STRING()),
              DataTypes.FIELD("job_name", DataTypes.STRING()),
              DataTypes.FIELD("rows_written", DataTypes.BIGINT()))
          .notNull();

  private static final long serialVersionUID = 1L;

  private final ConnectionSettings settings;
  private final StreamName stream;

  SnapshotRows(ConnectionOptions where) {
    settings = where.connection();
    stream = where.streams(PravegaOptions.SCAN_STREAMS).get(0);
  }

  @Override
  public DataType columns() {
    return COLUMNS;
  }

  @Override
  public void list(NameFilter wanted, ClassLoader loader, Consumer<RowData> out) {
    try (PravegaConnection connection = PravegaConnection.open(settings);
        History history = new History(connection, stream)) {
      new Streams(connection).require(stream, "stream", null);
      history
          .past(history.state(false))
          .snapshots(
              snapshot -> {
                out.accept(rowOf(snapshot));
                return true;
              });
    }
  }

  private static RowData rowOf(Entry snapshot) {
    Write write = snapshot.write();
    boolean hasJob = !write.author.jobId.isEmpty();
    return SystemRows.row(
        snapshot.id(),
        snapshot.time(),
        write.author.operation.name(),
        hasJob ? write.author.jobId : null,
        hasJob ? write.author.jobName : null,
        write.rows == Write.UNKNOWN ? null : write.rows);
  }
}
