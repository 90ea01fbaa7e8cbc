package dev.flinkpravega.sql.rewrite;

import dev.flinkpravega.client.write.StoredRow;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Summarises, by their digests, the events of one key that a statement writes. */
final class WrittenKey {
  private static final int BYTES = 5 * Long.BYTES;

  /**
   * The digest of the latest event from other writers; 0 if there is none, or it is not known yet.
   */
  long others;

  private long first;
  private long last;
  private long count;
  private long sum;

  /** Records an event of the statement's transaction. */
  void add(StoredRow event) {
    last = TableEvents.digestOf(event);
    first = count++ == 0 ? last : first;
    sum += last;
  }

  /**
   * Whether the digest is that of the statement's last event for the key, or of its first, which
   * may retract the old row.
   */
  boolean looksOwn(long digest) {
    return digest == first || digest == last;
  }

  /** Returns the indexes in a key's events at which the statement's own events may begin. */
  List<Integer> placesIn(List<Long> digests) {
    List<Integer> places = new ArrayList<>();
    long window = 0;
    for (int end = 0; end < digests.size(); end++) {
      int start = end + 1 - count();
      window += digests.get(end) - (start > 0 ? digests.get(start - 1) : 0);
      if (start >= 0 && window == sum && digests.get(start) == first) {
        places.add(start);
      }
    }
    return places;
  }

  int count() {
    return Math.toIntExact(count);
  }

  byte[] toBytes() {
    return ByteBuffer.allocate(BYTES)
        .putLong(others)
        .putLong(first)
        .putLong(last)
        .putLong(count)
        .putLong(sum)
        .array();
  }

  static WrittenKey fromBytes(byte[] bytes) {
    ByteBuffer in = ByteBuffer.wrap(bytes);
    WrittenKey key = new WrittenKey();
    key.others = in.getLong();
    key.first = in.getLong();
    key.last = in.getLong();
    key.count = in.getLong();
    key.sum = in.getLong();
    return key;
  }
}
