package dev.flinkpravega.client.history;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Streams;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Gives a job's sink and its sources the same {@link Rewrite}. It is looked up when the first of
 * them is serialized, which happens as the job is submitted. So EXPLAIN does not contact Pravega, a
 * refusal comes before the job starts, and a restart does not move the statement's start.
 */
@Internal
public final class RewriteStart implements Serializable {
  private static final long serialVersionUID = 1L;

  private final ConnectionSettings settings;
  private final StreamName stream;
  private final @Nullable StreamCreation creation;
  private final RewritePlan plan;
  private @Nullable Rewrite rewrite;

  public RewriteStart(
      ConnectionSettings settings,
      StreamName stream,
      @Nullable StreamCreation creation,
      RewritePlan plan) {
    this.settings = settings;
    this.stream = stream;
    this.creation = creation;
    this.plan = plan;
  }

  public StreamName stream() {
    return stream;
  }

  public RewritePlan plan() {
    return plan;
  }

  /** Whether the statement's stream is on this connection's server. It may block. */
  public boolean isAt(PravegaConnection connection) {
    return new Streams(connection).isAlsoAt(settings, stream);
  }

  public synchronized Rewrite get() {
    if (rewrite == null) {
      try (PravegaConnection connection = PravegaConnection.open(settings);
          History history = new History(connection, stream)) {
        new Streams(connection).require(stream, "sink.stream", creation);
        rewrite = Rewrite.begin(history, plan);
      }
    }
    return rewrite;
  }

  private void writeObject(ObjectOutputStream out) throws IOException {
    get();
    out.defaultWriteObject();
  }
}
