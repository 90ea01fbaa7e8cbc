package dev.flinkpravega.client.index;

import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/**
 * Which blocks of a page have which values of one column: pairs of a 32-bit hash and a block's
 * number. They are stored in shards by hash, so finding a value reads a small part of them, where
 * Bloom filters would have to be read for every block.
 */
final class Postings {
  static final int BLOCK_BITS = 10;

  private static final int VERSION = 1;
  private static final int PER_SHARD = 10_000;

  private long[] pairs = new long[0];
  private int size;
  private int blockStart;

  int size() {
    return size;
  }

  void add(int hash, int block) {
    add(pair(hash, block));
  }

  private void add(long pair) {
    if (size == pairs.length) {
      pairs = Arrays.copyOf(pairs, size + size / 2 + 1024);
    }
    pairs[size++] = pair;
  }

  private static long pair(int hash, int block) {
    return (Integer.toUnsignedLong(hash) << BLOCK_BITS) | block;
  }

  /** Ends a block, and drops its duplicate hashes. */
  void endBlock() {
    Arrays.sort(pairs, blockStart, size);
    int kept = blockStart;
    for (int i = blockStart; i < size; i++) {
      if (kept == blockStart || pairs[i] != pairs[kept - 1]) {
        pairs[kept++] = pairs[i];
      }
    }
    size = kept;
    blockStart = kept;
  }

  /** Gives block {@code i} the number {@code numbers[i]}, or drops its pairs if that is -1. */
  void renumber(int[] numbers) {
    int kept = 0;
    for (int i = 0; i < size; i++) {
      int block = numbers[(int) (pairs[i] & ((1 << BLOCK_BITS) - 1))];
      if (block >= 0) {
        pairs[kept++] = pair((int) (pairs[i] >>> BLOCK_BITS), block);
      }
    }
    size = kept;
    blockStart = kept;
  }

  static int shardOf(int hash, int shards) {
    return (int) ((Integer.toUnsignedLong(hash) * shards) >>> Integer.SIZE);
  }

  /**
   * Each shard holds the differences between its sorted pairs, seven bits a byte, low bits first.
   */
  List<byte[]> toShards() {
    // Sort all pairs and drop duplicates, since a resumed block may have received a value again.
    blockStart = 0;
    endBlock();
    int count = 1 + size / PER_SHARD;
    List<byte[]> shards = new ArrayList<>();
    int next = 0;
    for (int shard = 0; shard < count; shard++) {
      int first = next;
      while (next < size && shardOf((int) (pairs[next] >>> BLOCK_BITS), count) == shard) {
        next++;
      }
      ByteBuffer out = ByteBuffer.allocate((next - first) * Long.BYTES);
      for (int i = first; i < next; i++) {
        long step = pairs[i] - (i == first ? 0 : pairs[i - 1]);
        for (; step > 0x7f; step >>>= 7) {
          out.put((byte) (step | 0x80));
        }
        out.put((byte) step);
      }
      shards.add(
          new StoredWriter(VERSION).putBytes(Arrays.copyOf(out.array(), out.position())).finish());
    }
    return shards;
  }

  /** Adds a stored shard, and returns this object. Shards must be added in order. */
  Postings addShard(byte[] shard) throws IOException {
    StoredReader in = new StoredReader("shard of an index", shard, VERSION);
    long pair = 0;
    int shift = 0;
    for (byte part : in.getBytes()) {
      pair += (part & 0x7fL) << shift;
      shift = part < 0 ? shift + 7 : 0;
      if (part >= 0) {
        add(pair);
      }
    }
    in.finish();
    blockStart = size;
    return this;
  }

  /** Returns the blocks that have this hash. The postings must have been read from shards. */
  BitSet blocksWith(int hash) {
    BitSet blocks = new BitSet();
    long first = pair(hash, 0);
    int found = Arrays.binarySearch(pairs, 0, size, first);
    for (int i = found < 0 ? -found - 1 : found;
        i < size && pairs[i] - first < 1 << BLOCK_BITS;
        i++) {
      blocks.set((int) (pairs[i] - first));
    }
    return blocks;
  }
}
