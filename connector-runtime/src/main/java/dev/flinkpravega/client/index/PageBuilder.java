package dev.flinkpravega.client.index;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Builds a page from a segment's events, in order. For each event, add its values first and then
 * the event itself.
 */
@Internal
public final class PageBuilder {
  private static final int BLOCK_BYTES = 1 << 20;
  private static final int MOST_BLOCKS = 1 << Postings.BLOCK_BITS;
  private static final int MOST_POSTINGS = 2_000_000;

  /** The summaries of a page's blocks are one entry, which Pravega allows about 1 MB. */
  private static final int MOST_SUMMARY_BYTES = 1_000_000;

  final long segment;
  final List<Summary> blocks = new ArrayList<>();
  final List<Postings> postings = new ArrayList<>();
  private final List<Boolean> hashed;
  private final int[] places;
  private Summary block;

  PageBuilder(long segment, long start, List<Boolean> hashed) {
    this(segment, start, hashed, IntStream.range(0, hashed.size()).toArray());
  }

  /**
   * @param places for each column as the caller numbers them, its number in the index
   */
  PageBuilder(long segment, long start, List<Boolean> hashed, int[] places) {
    this.segment = segment;
    this.hashed = hashed;
    this.places = places;
    hashed.forEach(column -> postings.add(new Postings()));
    block = new Summary(start, hashed.size());
  }

  /**
   * Continues from the blocks of a stored page, whose postings must have been added. It drops the
   * blocks that end at or before the offset, and merges each small block with what follows it.
   */
  void resume(List<Summary> stored, long firstOffset) {
    int[] numbers = new int[stored.size()];
    for (int i = 0; i < numbers.length; i++) {
      Summary next = stored.get(i);
      if (next.end <= firstOffset) {
        numbers[i] = -1;
        continue;
      }
      numbers[i] = blocks.size();
      if (block.events == 0) {
        block = next;
      } else {
        block.append(next);
      }
      if (block.end - block.start >= BLOCK_BYTES) {
        endBlock();
      }
    }
    postings.forEach(column -> column.renumber(numbers));
  }

  public void addNull(int column) {
    block.addNull(places[column]);
  }

  /**
   * Adds a value that is not NULL.
   *
   * @param key the value's order key; null if it has no place in the order
   * @param identity bytes that are the same for equal values
   */
  public void addValue(int column, byte @Nullable [] key, byte[] identity) {
    int place = places[column];
    block.widen(
        place, key == null ? OrderKeys.least() : key, key == null ? OrderKeys.greatest() : key);
    if (hashed.get(place)) {
      postings.get(place).add(OrderKeys.hashOf(identity), blocks.size());
    }
  }

  /** Keeps every query from skipping the next event. */
  public void markOpaque() {
    block.opaque = true;
  }

  /** Adds an event that ends at this offset, and returns whether the page is now full. */
  public boolean addEvent(long end, int rows) {
    block.end = end;
    block.events++;
    block.rows += rows;
    if (end - block.start < BLOCK_BYTES) {
      return false;
    }
    endBlock();
    return isFull();
  }

  /** Where the next event begins. */
  public long end() {
    return block.end;
  }

  private void endBlock() {
    if (block.events > 0) {
      blocks.add(block);
      postings.forEach(Postings::endBlock);
      block = new Summary(block.end, hashed.size());
    }
  }

  /** Whether there is no room for another block. */
  boolean isFull() {
    return blocks.size() == MOST_BLOCKS
        || blocks.stream().mapToInt(Summary::storedBytes).sum()
            > MOST_SUMMARY_BYTES - Summary.mostStoredBytes(hashed.size())
        || postings.stream().mapToLong(Postings::size).sum() >= MOST_POSTINGS;
  }

  /** Adds the page's entries to the list. */
  Page build(long id, List<byte[]> entries) {
    endBlock();
    Summary whole = new Summary(blocks.get(0).start, hashed.size());
    blocks.forEach(whole::append);
    entries.add(Page.blocksToBytes(blocks));
    int[] shards = new int[hashed.size()];
    for (int column = 0; column < shards.length; column++) {
      List<byte[]> own = hashed.get(column) ? postings.get(column).toShards() : List.of();
      shards[column] = own.size();
      entries.addAll(own);
    }
    return new Page(id, segment, whole, blocks.size(), isFull(), shards);
  }
}
