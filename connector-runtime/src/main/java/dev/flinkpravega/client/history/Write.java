package dev.flinkpravega.client.history;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.util.Objects;
import java.util.OptionalLong;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** What one statement or job wrote to a stream, or is about to. Immutable. */
@Internal
public final class Write {
  /** Stands for an unknown number of rows or bytes. */
  public static final long UNKNOWN = -1;

  /** What a write does to the position at which new readers start. The names are stored. */
  enum Start {
    STAYS,
    /** The start moves to {@link #from}. Later events make those before it redundant. */
    MOVES,
    /**
     * The start moves to the end of a write that deletes every row, unless others have written
     * since {@link #from}.
     */
    MOVES_IF_ALONE,
    /** The start moves to {@link #from}. The rows before it are replaced without change events. */
    REPLACES,
    /** As {@link #REPLACES}, and the stream is truncated there at once. */
    TRUNCATES
  }

  public final Author author;
  public final long rows;

  /** The bytes that the write adds to the stream, including a header for each event. */
  final long bytes;

  /**
   * From this stream cut to the write's end, rows are not ordered by time. Null if they are in the
   * order in which they arrived.
   */
  final @Nullable Cut from;

  final Start start;

  Write(Author author, long rows, long bytes, @Nullable Cut from, Start start) {
    this.author = author;
    this.rows = rows;
    this.bytes = bytes;
    this.from = from;
    this.start = start;
  }

  static Write of(Author author, long rows) {
    return new Write(author, rows, UNKNOWN, null, Start.STAYS);
  }

  Write from(Cut cut, Start how) {
    return new Write(author, rows, bytes, cut, how);
  }

  /**
   * Resolves {@code MOVES_IF_ALONE}, once the write is in the stream and the tail is at this cut.
   */
  Write endingAt(Cut end) {
    if (start != Start.MOVES_IF_ALONE) {
      return this;
    }
    return isAllBetween(start(), end) ? from(end, Start.MOVES) : from(start(), Start.STAYS);
  }

  /** Whether this write accounts for all bytes between a tail before it and a tail after it. */
  boolean isAllBetween(Cut before, Cut after) {
    return before.bytesUntil(after).equals(OptionalLong.of(bytes));
  }

  boolean replaces() {
    return start == Start.REPLACES || start == Start.TRUNCATES;
  }

  Cut start() {
    return Objects.requireNonNull(from);
  }

  void writeTo(StoredWriter out) {
    out.putString(author.id).putString(author.operation.name());
    out.putString(author.jobId).putString(author.jobName);
    out.putLong(rows).putLong(bytes).putString(start.name()).putBoolean(from != null);
    if (from != null) {
      out.putLongMap(from.offsets());
    }
  }

  static Write read(StreamName stream, StoredReader in) throws IOException {
    Author author =
        new Author(
            in.getString(), in.getParsed(Operation::valueOf), in.getString(), in.getString());
    long rows = in.getLong();
    long bytes = in.getLong();
    Start start = in.getParsed(Start::valueOf);
    return new Write(
        author, rows, bytes, in.getBoolean() ? new Cut(stream, in.getLongMap()) : null, start);
  }
}
