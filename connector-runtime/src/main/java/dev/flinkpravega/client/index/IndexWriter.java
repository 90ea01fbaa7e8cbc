package dev.flinkpravega.client.index;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;

/**
 * Extends one index of a stream, a page at a time. A page's entries are written first, and one
 * compare-and-set then lists it, so a writer may die at any point and several may run at once.
 * Thread-safe.
 */
@Internal
public final class IndexWriter {
  /** Pravega allows an entry about 1 MB. The rest is for the pages that are being written. */
  private static final int LARGEST_RECORD = 1_000_000;

  private static final SecureRandom IDS = new SecureRandom();

  private final Indexes store;
  private final StreamName stream;
  private final StreamIndex wanted;

  /** Makes the index if it is missing. It takes the place of its table's others. */
  public IndexWriter(Indexes store, StreamName stream, StreamIndex wanted) {
    this.store = store;
    this.stream = stream;
    this.wanted = wanted;
    store.change(
        stream,
        record -> {
          record.discardIndexes(index -> index.isRivalOf(wanted) && !index.isLike(wanted));
          record
              .like(wanted)
              .ifPresentOrElse(
                  index -> index.table = wanted.table, () -> record.indexes.add(wanted));
          return record;
        });
  }

  /**
   * Removes the pages of what has been truncated.
   *
   * @param firstOffsets of each segment that the stream had a moment ago
   */
  public void trim(NavigableMap<Long, Long> firstOffsets) throws InterruptedException {
    store.change(
        stream,
        record -> {
          // A later segment is one that another writer has found since.
          record.indexes.forEach(
              index ->
                  record.discardPages(
                      index,
                      page ->
                          page.segment <= firstOffsets.lastKey()
                              && page.summary.end
                                  <= firstOffsets.getOrDefault(page.segment, Long.MAX_VALUE)));
          return record;
        });
    store.sweep(stream);
  }

  /** The index as it is now. */
  public StreamIndex index() {
    return store.change(stream, this::indexIn);
  }

  private StreamIndex indexIn(IndexRecord record) {
    return record
        .like(wanted)
        .orElseThrow(
            () ->
                new UnrecoverableException(
                    "The index of stream '"
                        + stream
                        + "' was dropped or replaced while it was being extended."));
  }

  /** The segments that have events before these offsets which the index lacks. */
  public List<Long> behind(Map<Long, Long> ends) {
    Map<Long, Long> covered = new HashMap<>();
    index().pages.forEach(page -> covered.put(page.segment, page.summary.end));
    return ends.keySet().stream()
        .filter(segment -> covered.getOrDefault(segment, 0L) < ends.getOrDefault(segment, 0L))
        .collect(Collectors.toList());
  }

  /** Gives a builder its segment's next events, until it is full or they end. */
  public interface Filler {
    void fill(PageBuilder page) throws IOException;
  }

  /** Returns once the index covers the segment from about {@code start} to {@code end}. */
  public void extend(long segment, long start, long end, Filler filler)
      throws IOException, InterruptedException {
    while (true) {
      Optional<Page> last = index().lastPageOf(segment);
      long covered = last.map(page -> page.summary.end).orElse(start);
      if (covered >= end) {
        return;
      }
      Optional<PageBuilder> reopened =
          last.filter(page -> !page.full)
              .map(page -> reopen(page, start))
              .filter(page -> !page.isFull());
      PageBuilder builder =
          reopened.orElseGet(() -> new PageBuilder(segment, covered, wanted.hashed));
      filler.fill(builder);
      commit(builder, last, reopened.isPresent() ? last : Optional.empty());
    }
  }

  /** Goes on in the last page, so that frequent calls make no more pages than rare ones. */
  private PageBuilder reopen(Page page, long start) {
    PageBuilder builder = new PageBuilder(page.segment, page.summary.end, wanted.hashed);
    try {
      builder.blocks.addAll(page.blocksFromBytes(store.entry(stream, page, 0)));
      for (int column = 0; column < page.shards.length; column++) {
        for (int shard = 0; shard < page.shards[column]; shard++) {
          builder
              .postings
              .get(column)
              .addShard(store.entry(stream, page, page.firstEntryOf(column) + shard));
        }
      }
      return builder;
    } catch (IOException unusable) {
      return new PageBuilder(page.segment, Math.max(start, page.summary.start), wanted.hashed);
    }
  }

  /** Lists the page only if the segment's last is still the one that it was built on. */
  private void commit(PageBuilder builder, Optional<Page> last, Optional<Page> replaced)
      throws InterruptedException {
    List<byte[]> entries = new ArrayList<>();
    Page page = builder.build(IDS.nextLong(), entries);
    store.change(
        stream,
        record -> {
          if (record.toBytes().length > LARGEST_RECORD) {
            throw new UnrecoverableException(
                "The indexes of stream '"
                    + stream
                    + "' have reached their limit, and later events are read without one. Name fewer columns in 'scan.index.columns', drop another table's index of the stream, or truncate it.");
          }
          record.loose.put(page.id, (long) page.entries());
          return record.begun.put(page.id, System.currentTimeMillis());
        });
    store.putEntries(stream, page, entries);
    store.change(
        stream,
        record -> {
          boolean inTime = record.begun.remove(page.id) != null;
          Optional<StreamIndex> index = record.like(wanted);
          Optional<Long> now =
              index.flatMap(found -> found.lastPageOf(page.segment)).map(found -> found.id);
          if (inTime && index.isPresent() && now.equals(last.map(found -> found.id))) {
            record.loose.remove(page.id);
            replaced.ifPresent(
                old -> record.discardPages(index.get(), listed -> listed.id == old.id));
            index.get().pages.add(page);
          }
          return record;
        });
    store.sweep(stream);
  }
}
