package dev.flinkpravega.sink;

import dev.flinkpravega.client.StreamLineage;
import dev.flinkpravega.sink.writeahead.LaneMark;
import dev.flinkpravega.sink.writeahead.LogCommitter;
import dev.flinkpravega.sink.writeahead.PendingLog;
import dev.flinkpravega.sink.writeahead.PendingLogSerializer;
import java.util.Collection;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.StatefulSinkWriter;
import org.apache.flink.api.connector.sink2.SupportsCommitter;
import org.apache.flink.api.connector.sink2.SupportsWriterState;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.lineage.LineageVertex;
import org.apache.flink.streaming.api.lineage.LineageVertexProvider;

/**
 * Writes rows to a Pravega stream, one event each.
 *
 * <p>It has a writer and a committer under every {@link Semantic}. So a savepoint restores under
 * another semantic or stream, and its pending rows still reach the stream they were written for.
 */
@PublicEvolving
public final class PravegaSink<T>
    implements Sink<T>,
        SupportsWriterState<T, LaneMark>,
        SupportsCommitter<PendingLog>,
        LineageVertexProvider {
  static final String METRIC_GROUP = "pravega";
  private static final long serialVersionUID = 1L;

  private final SinkSettings settings;
  private final RowEncoder<T> encoder;

  PravegaSink(SinkSettings settings, RowEncoder<T> encoder) {
    this.settings = settings;
    this.encoder = encoder;
  }

  public static <T> PravegaSinkBuilder<T> builder() {
    return new PravegaSinkBuilder<>();
  }

  @Internal
  @Override
  public SinkWriter<T> createWriter(WriterInitContext context) {
    return restoreWriter(context, List.of());
  }

  @Internal
  @Override
  public StatefulSinkWriter<T, LaneMark> restoreWriter(
      WriterInitContext context, Collection<LaneMark> state) {
    return RowWriter.open(settings, encoder, context, state);
  }

  @Internal
  @Override
  public SimpleVersionedSerializer<LaneMark> getWriterStateSerializer() {
    return new LaneMark.Serializer();
  }

  @Internal
  @Override
  public Committer<PendingLog> createCommitter(CommitterInitContext context) {
    return new LogCommitter(
        settings.connection,
        settings.writeAhead.lease(),
        context.metricGroup().addGroup(METRIC_GROUP));
  }

  @Internal
  @Override
  public SimpleVersionedSerializer<PendingLog> getCommittableSerializer() {
    return new PendingLogSerializer();
  }

  @Override
  public LineageVertex getLineageVertex() {
    return () -> List.of(new StreamLineage(settings.connection, settings.stream.toString()));
  }
}
