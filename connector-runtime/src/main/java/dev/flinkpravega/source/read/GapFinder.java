package dev.flinkpravega.source.read;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.index.IndexReader;
import dev.flinkpravega.client.index.Indexes;
import dev.flinkpravega.client.index.RowTest;
import dev.flinkpravega.client.read.Gaps;
import dev.flinkpravega.source.IndexUse;
import dev.flinkpravega.source.split.SegmentSplit;
import java.time.Duration;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.flink.metrics.Counter;

/** Looks up, away from the task's thread, what the query's filter lets a reader pass over. */
final class GapFinder implements AutoCloseable {
  private static final int THREADS = 4;
  private static final Duration RECORD_LIFE = Duration.ofSeconds(10);

  private final IndexUse use;
  private final boolean keepsTime;
  private final Counter skipped;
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

  /** {@code keepsTime} is for an endless read with watermarks. */
  GapFinder(PravegaConnection connection, IndexUse use, boolean keepsTime, Counter skipped) {
    this.use = use;
    this.keepsTime = keepsTime;
    this.skipped = skipped;
    indexes = new Indexes(connection);
    threads.allowCoreThreadTimeOut(true);
  }

  Gaps gapsIn(SegmentSplit split) {
    RowTest filter = use.filter;
    return filter == null
        ? Gaps.NONE
        : new Gaps(CompletableFuture.supplyAsync(() -> find(split, filter), threads), skipped::inc);
  }

  private NavigableMap<Long, Long> find(SegmentSplit split, RowTest filter) {
    Optional<IndexReader> index =
        opened
            .asMap()
            .computeIfAbsent(split.segment().stream(), stream -> use.forRows(indexes, stream));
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
