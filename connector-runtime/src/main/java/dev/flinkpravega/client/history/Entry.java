package dev.flinkpravega.client.history;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.read.EventFrames;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Arrays;
import java.util.Map;
import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * One entry of a stream's log: a snapshot, a claim, or a note that a claim ended without a commit.
 * The last entry alone gives the table's current state. An entry does not change after it is
 * created.
 */
@Internal
public final class Entry {
  /** The offset that means "no entry". */
  static final long NONE = -1;

  static final int LEVELS = 8;

  private static final int VERSION = 1;
  private static final int BITS_PER_LEVEL = 3;

  /** The type of an entry. The names are stored in the log. */
  enum Kind {
    SNAPSHOT,
    CLAIM,
    NOTE
  }

  // The offsets in the log at which this entry begins and ends.
  long offset = NONE;
  long end;

  Kind kind = Kind.NOTE;
  long sequence;
  long incarnation;

  /**
   * For each level k, the offset of the latest earlier entry whose sequence is a multiple of 8^k.
   */
  long[] earlier = new long[LEVELS];

  /** The offset of the latest snapshot that moved the start of new readers. */
  long base = NONE;

  /** A hash of the stream's head, which shows whether the head has moved since this entry. */
  long headHash;

  /**
   * Until this time, the stream's tail is known to have stayed at the previous entry's stream cut.
   */
  long quietUntil;

  /** The claimed transaction; null unless this entry is a claim. */
  @Nullable UUID transaction;

  long id;
  long time;
  long overwrites;
  Cut cut;
  Write write = Write.of(new Author("", Operation.EXTERNAL, "", ""), Write.UNKNOWN);

  private Entry(Cut cut) {
    this.cut = cut;
  }

  /**
   * Returns a placeholder that precedes a stream's first entry, which will be written at this
   * offset.
   */
  static Entry beforeFirst(Cut head, long incarnation, long overwrites, long offset) {
    Entry none = new Entry(head);
    Arrays.fill(none.earlier, NONE);
    none.incarnation = incarnation;
    none.overwrites = overwrites;
    none.end = offset;
    return none;
  }

  /**
   * Returns this snapshot's number. Other kinds of entry have the latest snapshot's, or 0 if none.
   */
  public long id() {
    return id;
  }

  public Instant time() {
    return Instant.ofEpochMilli(time);
  }

  /**
   * Returns the stream's tail at this entry. It includes all or nothing of each batch statement.
   */
  public Cut cut() {
    return cut;
  }

  public Write write() {
    return write;
  }

  boolean isSnapshot() {
    return kind == Kind.SNAPSHOT;
  }

  /** Whether it is a claim of this transaction. */
  boolean claims(UUID wanted) {
    return wanted.equals(transaction);
  }

  Entry snapshot(Write written, Look look, long wasQuietUntil) {
    Entry next = next(Kind.SNAPSHOT, written.endingAt(look.tail)).at(look);
    next.id = id + 1;
    next.quietUntil = Math.max(time, wasQuietUntil);
    next.overwrites += written.replaces() ? 1 : 0;
    next.base = next.write.start == Write.Start.STAYS ? base : next.offset;
    return next.measured();
  }

  Entry claim(Write written, UUID claimed, Look look) {
    Entry next =
        next(Kind.CLAIM, written.from == null ? written.from(look.tail, written.start) : written)
            .at(look);
    next.transaction = claimed;
    return next.measured();
  }

  /** Returns the note that ends this claim after its transaction was aborted. */
  Entry release() {
    return next(Kind.NOTE, Write.of(write.author, 0)).measured();
  }

  /** Returns the first entry for a stream that version 0.2.0 has overwritten or compacted. */
  Entry migrated(Look look, boolean compacted) {
    Author author = new Author("", compacted ? Operation.COMPACT : Operation.EXTERNAL, "", "");
    Write written = Write.of(author, Write.UNKNOWN);
    Entry next =
        next(Kind.NOTE, compacted ? written.from(look.head, Write.Start.MOVES) : written).at(look);
    next.base = compacted ? next.offset : NONE;
    return next.measured();
  }

  private Entry next(Kind nextKind, Write written) {
    Entry next = new Entry(cut);
    next.offset = end;
    next.kind = nextKind;
    next.sequence = sequence + 1;
    next.incarnation = incarnation;
    Arrays.setAll(
        next.earlier,
        level ->
            Long.numberOfTrailingZeros(sequence) >= level * BITS_PER_LEVEL
                ? offset
                : earlier[level]);
    next.base = base;
    next.headHash = headHash;
    next.id = id;
    next.time = time;
    next.quietUntil = time;
    next.overwrites = overwrites;
    next.write = written;
    return next;
  }

  /** Sets the tail, head and time. The time always advances, even if two writers' clocks differ. */
  private Entry at(Look look) {
    cut = look.tail;
    time = Math.max(time + 1, look.time);
    headHash = hashOf(look.head);
    return this;
  }

  private Entry measured() {
    end = offset + EventFrames.HEADER + toBytes().length;
    return this;
  }

  static long hashOf(Cut head) {
    return UUID.nameUUIDFromBytes(head.offsets().toString().getBytes(UTF_8))
        .getLeastSignificantBits();
  }

  /**
   * Serializes the entry with its length at the end, so that the last entry can be found from the
   * end of the log.
   */
  byte[] toBytes() {
    StoredWriter out = new StoredWriter(VERSION).putString(kind.name());
    out.putLong(sequence).putLong(incarnation);
    Arrays.stream(earlier).forEach(out::putLong);
    out.putLong(base).putLong(headHash).putLong(quietUntil).putOptionalId(transaction);
    out.putLong(id).putLong(time).putLong(overwrites).putLongMap(cut.offsets());
    write.writeTo(out);
    byte[] record = out.finish();
    return ByteBuffer.allocate(record.length + Integer.BYTES)
        .put(record)
        .putInt(record.length)
        .array();
  }

  static Entry fromBytes(StreamName stream, long offset, byte[] bytes) throws IOException {
    StoredReader in =
        new StoredReader(
            "entry of a history",
            Arrays.copyOf(bytes, Math.max(0, bytes.length - Integer.BYTES)),
            VERSION);
    Entry entry = new Entry(new Cut(stream, Map.of()));
    entry.offset = offset;
    entry.end = offset + EventFrames.HEADER + bytes.length;
    entry.kind = in.getParsed(Kind::valueOf);
    entry.sequence = in.getLong();
    entry.incarnation = in.getLong();
    for (int level = 0; level < LEVELS; level++) {
      entry.earlier[level] = in.getLong();
    }
    entry.base = in.getLong();
    entry.headHash = in.getLong();
    entry.quietUntil = in.getLong();
    entry.transaction = in.getOptionalId();
    entry.id = in.getLong();
    entry.time = in.getLong();
    entry.overwrites = in.getLong();
    entry.cut = new Cut(stream, in.getLongMap());
    entry.write = Write.read(stream, in);
    in.finish();
    return entry;
  }
}
