package dev.flinkpravega.client.index;

import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * A run of one segment's blocks, as the stream's index record lists it. The blocks' summaries and
 * the columns' {@link Postings} are stored in separate entries, which never change. Immutable.
 */
final class Page {
  private static final int VERSION = 1;

  final long id;
  final long segment;
  final Summary summary;
  final int blocks;

  /** Whether the next blocks go into another page. */
  final boolean full;

  /** By column: the number of entries that hold its postings, or 0 if it has none. */
  final int[] shards;

  Page(long id, long segment, Summary summary, int blocks, boolean full, int[] shards) {
    this.id = id;
    this.segment = segment;
    this.summary = summary;
    this.blocks = blocks;
    this.full = full;
    this.shards = shards;
  }

  /**
   * Returns the number of entries. The first holds the blocks; the shards follow, column by column.
   */
  int entries() {
    return firstEntryOf(shards.length);
  }

  int firstEntryOf(int column) {
    return 1 + Arrays.stream(shards, 0, column).sum();
  }

  static byte[] blocksToBytes(List<Summary> blocks) {
    StoredWriter out = new StoredWriter(VERSION).putInt(blocks.size());
    blocks.forEach(block -> block.write(out));
    return out.finish();
  }

  List<Summary> blocksFromBytes(byte[] bytes) throws IOException {
    StoredReader in = new StoredReader("page of an index", bytes, VERSION);
    List<Summary> read = new ArrayList<>();
    for (int left = in.getCount(); left > 0; left--) {
      read.add(Summary.read(in, shards.length));
    }
    in.finish();
    return read;
  }

  void write(StoredWriter out) {
    out.putLong(id).putLong(segment);
    summary.write(out);
    out.putInt(blocks).putBoolean(full);
    Arrays.stream(shards).forEach(out::putInt);
  }

  static Page read(StoredReader in, int columns) throws IOException {
    Page page =
        new Page(
            in.getLong(),
            in.getLong(),
            Summary.read(in, columns),
            in.getInt(),
            in.getBoolean(),
            new int[columns]);
    for (int column = 0; column < columns; column++) {
      page.shards[column] = in.getInt();
    }
    return page;
  }
}
