package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One life of one writer, from a task's start to its end. Its logs are numbered from 1 and are
 * committed in that order. Checkpoint ids could not do this: they repeat after a restore.
 */
final class Lane {
  // A slot is also the name of a folder.
  private static final Pattern SLOT = Pattern.compile("[a-zA-Z0-9-]{1,200}");

  final StreamName stream;

  /** One subtask of one sink of one job, through all restarts. It has one ledger entry. */
  final String slot;

  /** Tells the slot's ledger entry from one that was removed before it. */
  final long generation;

  /** Counts the lives within a generation. */
  final int life;

  Lane(StreamName stream, String slot, long generation, int life) {
    this.stream = stream;
    this.slot = checkSlot(slot);
    this.generation = generation;
    this.life = life;
  }

  static String checkSlot(String slot) {
    if (!SLOT.matcher(slot).matches()) {
      throw new IllegalArgumentException("'" + slot + "' does not name a writer.");
    }
    return slot;
  }

  /** The name of one of this lane's logs, as errors give it. */
  String logName(long sequence) {
    return slot + '.' + Long.toHexString(generation) + '.' + life + '.' + sequence;
  }

  StoredWriter writeTo(StoredWriter out) {
    return out.putString(stream.toString()).putString(slot).putLong(generation).putInt(life);
  }

  static Lane readFrom(StoredReader in) throws IOException {
    return new Lane(
        in.getParsed(text -> StreamName.parse(text, null)),
        in.getParsed(Lane::checkSlot),
        in.getLong(),
        in.getInt());
  }

  @Override
  public boolean equals(@Nullable Object other) {
    if (!(other instanceof Lane)) {
      return false;
    }
    Lane that = (Lane) other;
    return stream.equals(that.stream)
        && slot.equals(that.slot)
        && generation == that.generation
        && life == that.life;
  }

  @Override
  public int hashCode() {
    return Objects.hash(slot, generation, life);
  }
}
