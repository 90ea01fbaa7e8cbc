package dev.flinkpravega.sink;

import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;

/** Writes rows to a Pravega stream, one event each. */
@PublicEvolving
public final class PravegaSink<T> implements Sink<T> {
  private static final long serialVersionUID = 1L;

  PravegaSink() {}

  public static <T> PravegaSinkBuilder<T> builder() {
    return new PravegaSinkBuilder<>();
  }

  @Override
  public SinkWriter<T> createWriter(WriterInitContext context) {
    throw new UnsupportedOperationException("The writers are not built yet.");
  }
}
