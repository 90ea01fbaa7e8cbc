package dev.flinkpravega.client.index;

import dev.flinkpravega.client.StreamName;
import java.io.IOException;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Fetches a page's entries as they are needed. If an entry has been deleted, no block is skipped on
 * its account. One thread uses it.
 */
final class PageReader {
  private final Indexes store;
  private final StreamName stream;
  private final List<String> columns;
  private final Page page;
  private final Map<Integer, Optional<Postings>> shards = new HashMap<>();
  private final Map<Long, Optional<BitSet>> found = new HashMap<>();

  PageReader(Indexes store, StreamName stream, List<String> columns, Page page) {
    this.store = store;
    this.stream = stream;
    this.columns = columns;
    this.page = page;
  }

  List<Summary> blocks() {
    try {
      return page.blocksFromBytes(store.entry(stream, page, 0));
    } catch (IOException unusable) {
      return List.of();
    }
  }

  Optional<Bounds> bounds(String column, Summary summary) {
    return columns.contains(column) ? summary.bounds(columns.indexOf(column)) : Optional.empty();
  }

  /** Whether a row of this block may meet the test. A block of -1 means any block of the page. */
  boolean mayHold(RowTest test, Summary summary, int block) {
    // Test the bounds first. They are in memory, and often save fetching a shard.
    return test.mayHold(summary, columns, (column, hash) -> true)
        && test.mayHold(
            summary,
            columns,
            (column, hash) ->
                blocksWith(column, hash)
                    .map(blocks -> block < 0 ? !blocks.isEmpty() : blocks.get(block))
                    .orElse(true));
  }

  private Optional<BitSet> blocksWith(int column, int hash) {
    if (page.shards[column] == 0) {
      return Optional.empty();
    }
    return found.computeIfAbsent(
        ((long) hash << Integer.SIZE) | column,
        key ->
            shards
                .computeIfAbsent(
                    page.firstEntryOf(column) + Postings.shardOf(hash, page.shards[column]),
                    this::shard)
                .map(postings -> postings.blocksWith(hash)));
  }

  private Optional<Postings> shard(int entry) {
    try {
      return Optional.of(new Postings().addShard(store.entry(stream, page, entry)));
    } catch (IOException unusable) {
      return Optional.empty();
    }
  }
}
