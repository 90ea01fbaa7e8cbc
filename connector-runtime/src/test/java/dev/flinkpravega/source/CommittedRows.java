package dev.flinkpravega.source;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.SupportsCommitter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * An exactly-once sink into this JVM's memory, so that source tests do not rest on our own sink.
 */
final class CommittedRows implements Sink<String>, SupportsCommitter<String> {
  private static final long serialVersionUID = 1L;
  private static final Map<String, List<String>> UNCOMMITTED = new ConcurrentHashMap<>();
  private static final Map<String, List<String>> COMMITTED = new ConcurrentHashMap<>();

  private final String id = UUID.randomUUID().toString();

  /** In the order of their commits. */
  List<String> rows() {
    return List.copyOf(committed());
  }

  int count() {
    return committed().size();
  }

  void discard() {
    COMMITTED.remove(id);
  }

  private List<String> committed() {
    return COMMITTED.computeIfAbsent(id, key -> Collections.synchronizedList(new ArrayList<>()));
  }

  @Override
  public SinkWriter<String> createWriter(WriterInitContext context) {
    return new CommittingSinkWriter<String, String>() {
      private List<String> batch = new ArrayList<>();

      @Override
      public void write(String row, Context ignored) {
        batch.add(row);
      }

      @Override
      public Collection<String> prepareCommit() {
        String name = UUID.randomUUID().toString();
        UNCOMMITTED.put(name, batch);
        batch = new ArrayList<>();
        return List.of(name);
      }

      @Override
      public void flush(boolean endOfInput) {}

      @Override
      public void close() {}
    };
  }

  @Override
  public Committer<String> createCommitter(CommitterInitContext context) {
    return new Committer<>() {
      @Override
      public void commit(Collection<CommitRequest<String>> requests) {
        for (CommitRequest<String> request : requests) {
          Optional.ofNullable(UNCOMMITTED.remove(request.getCommittable()))
              .ifPresent(committed()::addAll);
        }
      }

      @Override
      public void close() {}
    };
  }

  @Override
  public SimpleVersionedSerializer<String> getCommittableSerializer() {
    return org.apache.flink.streaming.api.functions.sink.filesystem.bucketassigners
        .SimpleVersionedStringSerializer.INSTANCE;
  }
}
