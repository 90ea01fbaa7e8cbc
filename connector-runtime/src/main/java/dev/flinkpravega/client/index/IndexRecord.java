package dev.flinkpravega.client.index;

import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * All indexes of one stream, stored in one key-value entry. The record also names every page that
 * no index lists but whose entries may exist, so that whatever a dead process leaves can be found.
 * An instance is a copy of the stored record.
 */
final class IndexRecord {
  private static final int VERSION = 2;

  /** How long a writer gets to store a page's entries. This is far longer than it needs. */
  private static final Duration WRITING = Duration.ofMinutes(10);

  final List<StreamIndex> indexes = new ArrayList<>();

  /** The number of entries of each unlisted page, by its id. */
  final Map<Long, Long> loose = new TreeMap<>();

  /**
   * The start time of each unlisted page that is still being written. The other unlisted pages can
   * be deleted.
   */
  final Map<Long, Long> begun = new TreeMap<>();

  Optional<StreamIndex> withId(long id) {
    return indexes.stream().filter(index -> index.id == id).findAny();
  }

  /** Removes the matching indexes, and returns whether there were any. */
  boolean discardIndexes(Predicate<StreamIndex> which) {
    indexes.stream().filter(which).forEach(index -> discardPages(index, page -> true));
    return indexes.removeIf(which);
  }

  void discardPages(StreamIndex index, Predicate<Page> which) {
    index.pages.stream().filter(which).forEach(page -> loose.put(page.id, (long) page.entries()));
    index.pages.removeIf(which);
  }

  /**
   * Returns the unlisted pages that can be deleted. That includes pages whose writers have run out
   * of time, and those writers can then no longer list them.
   */
  Map<Long, Long> waste(long now) {
    begun.values().removeIf(since -> since < now - WRITING.toMillis());
    Map<Long, Long> waste = new TreeMap<>(loose);
    waste.keySet().removeAll(begun.keySet());
    return waste;
  }

  boolean isEmpty() {
    return indexes.isEmpty() && loose.isEmpty();
  }

  byte[] toBytes() {
    StoredWriter out =
        new StoredWriter(VERSION).putLongMap(loose).putLongMap(begun).putInt(indexes.size());
    indexes.forEach(index -> index.write(out));
    return out.finish();
  }

  static IndexRecord fromBytes(byte[] bytes) throws IOException {
    StoredReader in = new StoredReader("index record", bytes, VERSION);
    IndexRecord record = new IndexRecord();
    record.loose.putAll(in.getLongMap());
    record.begun.putAll(in.getLongMap());
    for (int left = in.getCount(); left > 0; left--) {
      record.indexes.add(StreamIndex.read(in));
    }
    in.finish();
    return record;
  }
}
