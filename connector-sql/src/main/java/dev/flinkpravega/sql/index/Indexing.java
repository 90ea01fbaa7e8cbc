package dev.flinkpravega.sql.index;

import com.google.common.collect.Maps;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.connection.UnreachableException;
import dev.flinkpravega.client.index.IndexWriter;
import dev.flinkpravega.client.index.Indexes;
import dev.flinkpravega.client.index.PageBuilder;
import dev.flinkpravega.client.index.StreamIndex;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.plan.SegmentRanges;
import dev.flinkpravega.source.scan.Ranges;
import dev.flinkpravega.source.split.SegmentSplit;
import dev.flinkpravega.sql.work.Task;
import dev.flinkpravega.sql.work.WorkJob;
import dev.flinkpravega.sql.work.Worker;
import dev.flinkpravega.sql.work.Workers;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import org.apache.flink.annotation.Internal;

/**
 * Brings a table's index up to the tails of its streams. Each worker takes some segments, several
 * at a time.
 */
@Internal
public final class Indexing implements Task {
  private static final long serialVersionUID = 1L;
  private static final int MOST_TRIES = 10;
  private static final int THREADS = Math.min(4, Runtime.getRuntime().availableProcessors());

  private final List<StreamName> streams;
  private final StreamIndex description;
  private final Summariser summariser;
  private final boolean packed;

  public Indexing(TableIndex table, List<StreamName> streams) {
    this.streams = List.copyOf(streams);
    description = table.description();
    summariser = new Summariser(table);
    packed = table.decoding.shape().packsRows();
  }

  /** Returns how many subtasks the work could use, or 0 if it is too small to be worth a job. */
  public int usefulSubtasks(PravegaConnection connection) throws InterruptedException {
    List<Lack> lacks = lacks(connection, heads(connection));
    return WorkJob.isWorthIt(Lack.bytesOf(lacks), packed) ? lacks.size() : 0;
  }

  @Override
  public void run(PravegaConnection connection, Workers workers) throws Exception {
    for (int tries = 1; ; tries++) {
      List<Cut> heads = heads(connection);
      try {
        List<Workers.Part<Indexing>> parts = new ArrayList<>();
        for (List<Lack> share :
            Workers.deal(lacks(connection, heads), lack -> lack.bytes, workers.count())) {
          parts.add(worker -> extend(worker, share));
        }
        workers.run(this, parts);
        return;
      } catch (PravegaException e) {
        // The retention policy may have removed what was being read.
        if (tries == MOST_TRIES
            || e instanceof UnreachableException
            || heads(connection).equals(heads)) {
          throw e;
        }
      }
    }
  }

  /** The table's index of each stream. */
  public Collection<StreamIndex> indexes(PravegaConnection connection) {
    try (Indexes indexes = new Indexes(connection)) {
      return SideBySide.map(
          connection, streams, stream -> new IndexWriter(indexes, stream, description).index());
    }
  }

  private List<Cut> heads(PravegaConnection connection) {
    return SideBySide.map(connection, streams, new Streams(connection)::head);
  }

  /**
   * Returns the segments that are not fully indexed. Also creates a missing index, and removes
   * truncated ranges from an existing one.
   */
  private List<Lack> lacks(PravegaConnection connection, List<Cut> heads)
      throws InterruptedException {
    List<Lack> lacks = Collections.synchronizedList(new ArrayList<>());
    try (Indexes indexes = new Indexes(connection)) {
      SideBySide.run(
          connection,
          heads,
          head -> {
            SegmentRanges all = new SegmentRanges(connection, head, null);
            IndexWriter writer = new IndexWriter(indexes, head.stream(), description);
            writer.trim(new TreeMap<>(Maps.toMap(all.segments(), all::start)));
            StreamIndex index = writer.index();
            for (long segment : all.segments()) {
              long bytes = all.end(segment) - Math.max(all.start(segment), index.endIn(segment));
              if (bytes > 0) {
                lacks.add(new Lack(all.whole(segment), bytes));
              }
            }
          });
    }
    return lacks;
  }

  private void extend(Worker<?> worker, List<Lack> share) throws InterruptedException {
    worker.progress().expect(Lack.bytesOf(share));
    try (Indexes indexes = new Indexes(worker.connection())) {
      SideBySide.run(
          worker.connection(), share, THREADS, lack -> extend(worker, indexes, lack.range));
    }
  }

  private void extend(Worker<?> worker, Indexes indexes, SegmentSplit range)
      throws IOException, InterruptedException {
    BiPredicate<Event, PageBuilder> add = summariser.open();
    SegmentId segment = range.segment();
    new IndexWriter(indexes, segment.stream(), description)
        .extend(
            segment.id(),
            range.offset(),
            range.endOffset(),
            page ->
                Ranges.read(
                    worker.connection(),
                    segment,
                    page.end(),
                    range.endOffset(),
                    event -> {
                      worker.progress().read(event);
                      return !add.test(event, page);
                    }));
  }

  /** A segment whose last bytes are not indexed yet. */
  private static final class Lack implements Serializable {
    private static final long serialVersionUID = 1L;
    final SegmentSplit range;
    final long bytes;

    Lack(SegmentSplit range, long bytes) {
      this.range = range;
      this.bytes = bytes;
    }

    static long bytesOf(List<Lack> lacks) {
      return lacks.stream().mapToLong(lack -> lack.bytes).sum();
    }
  }
}
