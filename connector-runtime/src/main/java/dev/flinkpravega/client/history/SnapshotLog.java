package dev.flinkpravega.client.history;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.read.EventFrames;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Reads and appends the entries of one stream's log. One thread at a time uses it. */
final class SnapshotLog implements AutoCloseable {
  private static final int USUAL_ENTRY_BYTES = 4 << 10;
  private static final int PAGE_BYTES = 256 << 10;
  private static final int LARGEST_ENTRY_BYTES = 8 << 20;
  private static final int ENTRIES_KEPT = 200;

  private final StreamName stream;
  private final HistorySegment segment;
  private final Map<Long, Entry> known = new HashMap<>();
  private long length;

  SnapshotLog(PravegaConnection connection, StreamName stream) {
    this.stream = stream;
    segment = new HistorySegment(connection, stream);
  }

  HistorySegment segment() {
    return segment;
  }

  /**
   * Returns the offset of the next entry, as of the latest call of {@link #last} or {@link
   * #append}.
   */
  long length() {
    return length;
  }

  Optional<Entry> last() {
    HistorySegment.Extent extent = segment.extent();
    length = extent.end;
    if (extent.end == extent.start) {
      return Optional.empty();
    }
    long from = Math.max(extent.start, extent.end - USUAL_ENTRY_BYTES);
    Optional<ByteBuffer> read = segment.read(from, extent.end);
    if (read.isEmpty()) {
      return last(); // The log was trimmed just now, which happens rarely.
    }
    ByteBuffer bytes = read.get();
    int size = checked(bytes.getInt(bytes.limit() - Integer.BYTES) + Integer.BYTES);
    long offset = extent.end - size - EventFrames.HEADER;
    return offset < from
        ? at(offset).or(this::last)
        : Optional.of(parse(offset, bytes.position((int) (offset - from))));
  }

  /** Empty if the log does not have the entry, or no longer has it. */
  Optional<Entry> at(long offset) {
    if (offset == Entry.NONE || offset >= length) {
      return Optional.empty();
    }
    if (known.size() > ENTRIES_KEPT) {
      known.clear();
    }
    return Optional.ofNullable(
        known.computeIfAbsent(
            offset,
            same -> page(offset, length, USUAL_ENTRY_BYTES).stream().findFirst().orElse(null)));
  }

  /**
   * Gives the entries between two offsets to the visitor, for as long as that returns true. Returns
   * false if some have been removed.
   */
  boolean read(long from, long until, Predicate<Entry> visitor) {
    for (long offset = from; offset < Math.min(until, length); ) {
      List<Entry> page = page(offset, Math.min(until, length), PAGE_BYTES);
      if (page.isEmpty()) {
        return false;
      }
      if (!page.stream().allMatch(visitor)) {
        return true;
      }
      offset = page.get(page.size() - 1).end;
    }
    return true;
  }

  /**
   * Reads the entries in about this many bytes. The list is empty only if they have been removed.
   */
  private List<Entry> page(long from, long until, int bytes) {
    List<Entry> entries = new ArrayList<>();
    ByteBuffer read =
        segment.read(from, Math.min(until, from + bytes)).orElse(ByteBuffer.allocate(0));
    while (read.remaining() >= EventFrames.HEADER) {
      int size = EventFrames.HEADER + checked(read.getInt(read.position() + Integer.BYTES));
      if (size > read.remaining()) {
        return entries.isEmpty() && size > bytes ? page(from, until, size) : entries;
      }
      entries.add(parse(from + read.position(), read));
    }
    return entries;
  }

  private int checked(int size) {
    if (size <= 0 || size > LARGEST_ENTRY_BYTES) {
      throw unreadable(new IOException("An entry claims to have " + size + " bytes."));
    }
    return size;
  }

  private Entry parse(long offset, ByteBuffer frame) {
    byte[] bytes = new byte[(int) frame.getLong()];
    frame.get(bytes);
    try {
      return Entry.fromBytes(stream, offset, bytes);
    } catch (IOException e) {
      throw unreadable(e);
    }
  }

  private UnrecoverableException unreadable(IOException cause) {
    return new UnrecoverableException(
        "Cannot read the history of stream '" + stream + "'. " + cause.getMessage(), cause);
  }

  /**
   * Appends all entries or none, and only if the log ends at the first one's offset. False means
   * "read again".
   */
  boolean append(List<Entry> entries) {
    boolean stored =
        segment.append(
            entries.get(0).offset,
            entries.stream().map(Entry::toBytes).collect(Collectors.toList()));
    length = stored ? entries.get(entries.size() - 1).end : length;
    return stored;
  }

  /** Two adjacent entries. At the start or the end of the log, one of them is empty. */
  static final class Border {
    final Optional<Entry> before;
    final Optional<Entry> after;

    private Border(Optional<Entry> before, Optional<Entry> after) {
      this.before = before;
      this.after = after;
    }
  }

  /**
   * Finds the border between the entries that meet {@code isEarly} and those that do not, in a
   * logarithmic number of reads. Every entry before an early one must be early too.
   */
  Border search(Entry last, Predicate<Entry> isEarly) {
    if (last.offset == Entry.NONE) {
      return new Border(Optional.empty(), Optional.empty());
    }
    if (isEarly.test(last)) {
      return new Border(Optional.of(last), Optional.empty());
    }
    Entry late = last;
    for (int level = Entry.LEVELS - 1; level >= 0; ) {
      Optional<Entry> earlier = at(late.earlier[level]).filter(isEarly.negate());
      late = earlier.orElse(late);
      level -= earlier.isEmpty() ? 1 : 0;
    }
    return new Border(at(late.earlier[0]), Optional.of(late));
  }

  @Override
  public void close() {
    segment.close();
  }
}
