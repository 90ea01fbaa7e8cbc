package dev.flinkpravega.source.read;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.index.BlockChoice;
import dev.flinkpravega.client.index.IndexReader;
import dev.flinkpravega.client.index.Indexes;
import dev.flinkpravega.client.index.RowTest;
import dev.flinkpravega.client.read.Gaps;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.source.IndexUse;
import dev.flinkpravega.source.split.SegmentSplit;
import java.time.Duration;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.flink.metrics.Counter;

/**
 * Looks up in the index, on background threads, which byte ranges a reader can skip for its query.
 */
final class GapFinder implements AutoCloseable {
  private static final int THREADS = 4;
  private static final Duration RECORD_LIFE = Duration.ofSeconds(10);

  private final IndexUse use;
  private final boolean keepsTime;
  private final Counter skipped;
  private final Consumer<long[]> unread;
  private final PravegaConnection connection;
  private final Indexes indexes;
  private final ThreadPoolExecutor threads =
      new ThreadPoolExecutor(
          THREADS,
          THREADS,
          1,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(),
          PravegaConnection.threads("pravega-index"));
  private final Cache<StreamName, Optional<IndexReader>> opened =
      CacheBuilder.newBuilder().expireAfterWrite(RECORD_LIFE).maximumSize(THREADS).build();

  /**
   * @param keepsTime whether the read is unbounded and has watermarks
   * @param unread receives the counts of each range that a {@link BlockChoice} skips, when the
   *     reader jumps over it
   */
  GapFinder(
      PravegaConnection connection,
      IndexUse use,
      boolean keepsTime,
      Counter skipped,
      Consumer<long[]> unread) {
    this.connection = connection;
    this.unread = unread;
    this.use = use;
    this.keepsTime = keepsTime;
    this.skipped = skipped;
    indexes = new Indexes(connection);
    threads.allowCoreThreadTimeOut(true);
  }

  Gaps gapsIn(SegmentSplit split) {
    BlockChoice choice = use.choice;
    if (choice != null) {
      Queue<long[]> counts = new ConcurrentLinkedQueue<>();
      return new Gaps(
          CompletableFuture.supplyAsync(() -> choose(split, choice, counts), threads),
          bytes -> {
            skipped.inc(bytes);
            unread.accept(counts.remove());
          });
    }
    RowTest filter = use.filter;
    return filter == null
        ? Gaps.NONE
        : new Gaps(CompletableFuture.supplyAsync(() -> find(split, filter), threads), skipped::inc);
  }

  private Optional<IndexReader> indexOf(SegmentSplit split) {
    return opened
        .asMap()
        .computeIfAbsent(split.segment().stream(), stream -> use.forSkipping(indexes, stream));
  }

  /** Returns the gaps, and queues their counts in the order in which the feed jumps over them. */
  private NavigableMap<Long, Long> choose(
      SegmentSplit split, BlockChoice choice, Queue<long[]> counts) {
    NavigableMap<Long, Long> gaps = new TreeMap<>();
    Optional<IndexReader> index = indexOf(split);
    long segment = split.segment().id();
    // Nothing is skipped if the split's start has been truncated: the index still lists those rows,
    // and the read must detect the loss. Nor is anything skipped if the split starts inside an
    // event, because the index counts whole events.
    if (index.isPresent()
        && !split.position().isInsideEvent()
        && new Streams(connection).head(split.segment().stream()).offsetIn(segment)
            <= split.offset()) {
      choice
          .spared(index.get(), segment, split.offset(), split.endOffset())
          .forEach(
              (start, spared) -> {
                gaps.put(start, spared.end);
                counts.add(spared.counts);
              });
    }
    return gaps;
  }

  private NavigableMap<Long, Long> find(SegmentSplit split, RowTest filter) {
    Optional<IndexReader> index = indexOf(split);
    long segment = split.segment().id();
    try {
      if (index.isEmpty()) {
        return new TreeMap<>();
      }
      return keepsTime
          ? index
              .get()
              .gapsKeepingTime(
                  segment, split.offset(), filter, use.time == null ? null : use.time.column)
          : index.get().gaps(segment, split.offset(), split.endOffset(), filter);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CompletionException(e);
    }
  }

  @Override
  public void close() {
    threads.shutdownNow();
    indexes.close();
  }
}
