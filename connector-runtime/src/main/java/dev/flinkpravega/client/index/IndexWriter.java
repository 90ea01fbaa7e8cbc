package dev.flinkpravega.client.index;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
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
  private final List<String> columns;
  private final long id;

  /**
   * Continues the table's index, even after a change of its other columns, or the index of a table
   * with the same definition. Otherwise this creates an index, which replaces the table's other
   * ones.
   */
  public IndexWriter(Indexes store, StreamName stream, StreamIndex wanted) {
    this.store = store;
    this.stream = stream;
    columns = wanted.columns;
    id = store.change(stream, record -> takeUp(record, wanted).id);
  }

  private static StreamIndex takeUp(IndexRecord record, StreamIndex wanted) {
    StreamIndex index =
        record.indexes.stream()
            .filter(wanted::mayExtend)
            .max(Comparator.comparing(stored -> stored.table.equals(wanted.table)))
            .orElseGet(
                () -> {
                  StreamIndex empty =
                      new StreamIndex(wanted.decoding, wanted.table, wanted.columns, wanted.hashed);
                  record.indexes.add(empty);
                  return empty;
                });
    // The stored decoding only ever gets weaker, so a writer with an earlier definition may still
    // add its page.
    index.decoding = wanted.decoding.after(index.decoding);
    index.table = wanted.table;
    while (index.id == 0) {
      index.id = IDS.nextLong();
    }
    record.discardIndexes(other -> other.id != index.id && other.table.equals(wanted.table));
    return index;
  }

  /**
   * Removes the pages whose events have been truncated.
   *
   * @param firstOffsets the first offset of each segment that the stream had a moment ago
   */
  public void trim(NavigableMap<Long, Long> firstOffsets) throws InterruptedException {
    store.change(
        stream,
        record -> {
          // Keep the pages of later segments, which another writer has found in the meantime.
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
        .withId(id)
        .orElseThrow(
            () ->
                new UnrecoverableException(
                    "The index of stream '"
                        + stream
                        + "' was dropped or replaced while it was being extended."));
  }

  /** Gives a builder its segment's next events, until it is full or they end. */
  public interface Filler {
    void fill(PageBuilder page) throws IOException;
  }

  /**
   * Returns once the index covers the segment from about {@code start} to {@code end}.
   *
   * @param start the segment's first offset that has not been truncated
   */
  public void extend(long segment, long start, long end, Filler filler)
      throws IOException, InterruptedException {
    while (true) {
      StreamIndex index = index();
      Optional<Page> last = index.lastPageOf(segment);
      long covered = Math.max(start, last.map(page -> page.summary.end).orElse(start));
      if (covered >= end) {
        return;
      }
      Optional<PageBuilder> reopened =
          last.filter(page -> !page.full && page.summary.end == covered)
              .map(page -> reopen(index, page, start))
              .filter(page -> !page.isFull());
      PageBuilder builder = reopened.orElseGet(() -> builder(index, segment, covered));
      filler.fill(builder);
      commit(builder, index, reopened.isPresent() ? last : Optional.empty());
    }
  }

  /** Creates a builder that maps the table's column order to that of the index. */
  private PageBuilder builder(StreamIndex index, long segment, long start) {
    return new PageBuilder(
        segment, start, index.hashed, columns.stream().mapToInt(index.columns::indexOf).toArray());
  }

  /** Reopens the last page to continue it, so that frequent calls store no more than rare ones. */
  private PageBuilder reopen(StreamIndex index, Page page, long start) {
    PageBuilder builder = builder(index, page.segment, page.summary.end);
    try {
      List<Summary> blocks = page.blocksFromBytes(store.entry(stream, page, 0));
      for (int column = 0; column < page.shards.length; column++) {
        for (int shard = 0; shard < page.shards[column]; shard++) {
          builder
              .postings
              .get(column)
              .addShard(store.entry(stream, page, page.firstEntryOf(column) + shard));
        }
      }
      builder.resume(blocks, start);
      return builder;
    } catch (IOException unusable) {
      return builder(index, page.segment, Math.max(start, page.summary.start));
    }
  }

  /**
   * Stores the page, and lists it only if the segment's index still ends where the page was begun.
   */
  private void commit(PageBuilder builder, StreamIndex before, Optional<Page> replaced)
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
                    + "' have reached their limit, and later events are read without an index. "
                    + "Name fewer columns in 'scan.index.columns', drop another table's index of "
                    + "the stream, or truncate the stream.");
          }
          record.loose.put(page.id, (long) page.entries());
          return record.begun.put(page.id, System.currentTimeMillis());
        });
    store.putEntries(stream, page, entries);
    store.change(
        stream,
        record -> {
          boolean inTime = record.begun.remove(page.id) != null;
          Optional<StreamIndex> index = record.withId(id);
          if (inTime && index.isPresent() && endsAlike(before, index.get(), page.segment)) {
            record.loose.remove(page.id);
            replaced.ifPresent(
                old -> record.discardPages(index.get(), listed -> listed.id == old.id));
            index.get().pages.add(page);
          }
          return record;
        });
    store.sweep(stream);
  }

  /**
   * Whether the segment's index still ends with the same page. If it has no pages, no expiry may
   * have run in between, because an expiry must also stop a first page that is being written.
   */
  private static boolean endsAlike(StreamIndex before, StreamIndex now, long segment) {
    Optional<Long> last = before.lastPageOf(segment).map(page -> page.id);
    return last.equals(now.lastPageOf(segment).map(page -> page.id))
        && (last.isPresent() || before.forgotten.equals(now.forgotten));
  }
}
