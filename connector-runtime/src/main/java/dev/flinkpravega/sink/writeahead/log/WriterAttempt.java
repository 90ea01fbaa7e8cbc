package dev.flinkpravega.sink.writeahead.log;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.util.Objects;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * One attempt of one writer, from a task's start to its end. Its logs are numbered from 1 and are
 * committed in that order. Checkpoint ids cannot serve as these numbers, because they repeat after
 * a restore.
 */
@Internal
public final class WriterAttempt {
  // A ledger key is also the name of a folder.
  private static final Pattern KEY = Pattern.compile("[a-zA-Z0-9-]{1,200}");

  public final StreamName stream;

  /** Names the ledger entry of one subtask of one sink of one job, through all restarts. */
  public final String ledgerKey;

  /** Distinguishes the ledger entry from an earlier, removed one with the same key. */
  public final long generation;

  /** Counts the attempts within a generation. */
  public final int number;

  public WriterAttempt(StreamName stream, String ledgerKey, long generation, int number) {
    this.stream = stream;
    this.ledgerKey = checkKey(ledgerKey);
    this.generation = generation;
    this.number = number;
  }

  static String checkKey(String ledgerKey) {
    if (!KEY.matcher(ledgerKey).matches()) {
      throw new IllegalArgumentException("'" + ledgerKey + "' does not name a writer.");
    }
    return ledgerKey;
  }

  /** The name of one of this attempt's logs, as errors give it. */
  public String logName(long sequence) {
    return ledgerKey + '.' + Long.toHexString(generation) + '.' + number + '.' + sequence;
  }

  public StoredWriter writeTo(StoredWriter out) {
    return out.putString(stream.toString()).putString(ledgerKey).putLong(generation).putInt(number);
  }

  public static WriterAttempt readFrom(StoredReader in) throws IOException {
    return new WriterAttempt(
        in.getParsed(text -> StreamName.parse(text, null)),
        in.getParsed(WriterAttempt::checkKey),
        in.getLong(),
        in.getInt());
  }

  @Override
  public boolean equals(@Nullable Object other) {
    if (!(other instanceof WriterAttempt)) {
      return false;
    }
    WriterAttempt that = (WriterAttempt) other;
    return stream.equals(that.stream)
        && ledgerKey.equals(that.ledgerKey)
        && generation == that.generation
        && number == that.number;
  }

  @Override
  public int hashCode() {
    return Objects.hash(ledgerKey, generation, number);
  }
}
