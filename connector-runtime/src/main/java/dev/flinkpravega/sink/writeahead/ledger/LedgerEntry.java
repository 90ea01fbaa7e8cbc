package dev.flinkpravega.sink.writeahead.ledger;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.sink.writeahead.log.WriterAttempt;
import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * The commit ledger's entry for one ledger key: the commit progress of its attempts. Restarts add
 * no entries, and an attempt is recorded only once it commits, so a job in a restart loop evicts no
 * older attempt. Immutable.
 */
@Internal
public final class LedgerEntry {
  public static final int MAX_WRITER_ATTEMPTS = 256;
  private static final int VERSION = 2;

  public final StreamName stream;
  public final String ledgerKey;
  public final long generation;
  public final int lastNumber;

  /** Where the ledger key's {@code Spills} are kept, or empty. */
  public final String spills;

  /** The transaction that a batch job's writers fill together, until a committer takes it. */
  public final @Nullable UUID shared;

  /** How many attempts may have written to that transaction. */
  public final int sharers;

  // Attempts up to this number may have been evicted, so their absence proves nothing.
  private final int forgottenNumber;
  // The least recently changed attempt comes first.
  private final Map<WriterAttempt, CommitProgress> attempts;

  private LedgerEntry(
      WriterAttempt last,
      String spills,
      int forgottenNumber,
      Map<WriterAttempt, CommitProgress> attempts,
      @Nullable UUID shared,
      int sharers) {
    stream = last.stream;
    ledgerKey = last.ledgerKey;
    generation = last.generation;
    lastNumber = last.number;
    this.spills = spills;
    this.forgottenNumber = forgottenNumber;
    this.attempts = attempts;
    this.shared = shared;
    this.sharers = sharers;
  }

  public static LedgerEntry create(StreamName stream, String ledgerKey) {
    return create(stream, ledgerKey, new SecureRandom().nextLong());
  }

  public static LedgerEntry create(StreamName stream, String ledgerKey, long generation) {
    return new LedgerEntry(
        new WriterAttempt(stream, ledgerKey, generation, 0), "", 0, Map.of(), null, 0);
  }

  /** Adds an attempt; {@link #lastAttempt()} of the result is the new attempt. */
  public LedgerEntry withNewAttempt(String place) {
    return new LedgerEntry(
        attempt(generation, lastNumber + 1), place, forgottenNumber, attempts, shared, sharers);
  }

  /**
   * Counts one more writer of the shared transaction. If there is no shared transaction yet, the
   * offered one becomes it.
   */
  public LedgerEntry withSharer(Supplier<UUID> offered) {
    UUID transaction = shared == null ? offered.get() : shared;
    return new LedgerEntry(
        lastAttempt(), spills, forgottenNumber, attempts, transaction, sharers + 1);
  }

  public LedgerEntry withoutShared() {
    return new LedgerEntry(lastAttempt(), spills, forgottenNumber, attempts, null, 0);
  }

  public WriterAttempt lastAttempt() {
    return attempt(generation, lastNumber);
  }

  private WriterAttempt attempt(long ofGeneration, int number) {
    return new WriterAttempt(stream, ledgerKey, ofGeneration, number);
  }

  /** Returns the attempt's progress, or empty if this entry cannot tell what became of it. */
  public Optional<CommitProgress> progressOf(WriterAttempt attempt) {
    CommitProgress progress = attempts.get(attempt);
    if (progress == null && attempt.generation == generation && attempt.number > forgottenNumber) {
      return Optional.of(CommitProgress.START);
    }
    return Optional.ofNullable(progress);
  }

  /** Whether an attempt with a higher number has committed rows, or begun to. Pass 0 for any. */
  public boolean hasCommitsAfter(int number) {
    return attempts.entrySet().stream()
        .anyMatch(
            held ->
                held.getKey().generation == generation
                    && held.getKey().number > number
                    && held.getValue().sequence > 0);
  }

  public LedgerEntry with(WriterAttempt attempt, CommitProgress progress) {
    Map<WriterAttempt, CommitProgress> changed = new LinkedHashMap<>(attempts);
    changed.remove(attempt);
    changed.put(attempt, progress);
    int forgotten = forgottenNumber;
    if (changed.size() > MAX_WRITER_ATTEMPTS) {
      WriterAttempt oldest = changed.keySet().iterator().next();
      changed.remove(oldest);
      forgotten = oldest.generation == generation ? Math.max(forgotten, oldest.number) : forgotten;
    }
    return new LedgerEntry(lastAttempt(), spills, forgotten, changed, shared, sharers);
  }

  public byte[] toBytes(long nowMillis) {
    StoredWriter out = lastAttempt().writeTo(new StoredWriter(VERSION).putLong(nowMillis));
    out.putString(spills).putInt(forgottenNumber).putInt(attempts.size());
    attempts.forEach(
        (attempt, progress) ->
            progress.writeTo(out.putLong(attempt.generation).putInt(attempt.number)));
    out.putInt(sharers).putOptionalId(shared);
    return out.finish();
  }

  /** When the stored entry was written, by its writer's clock. */
  public static long writtenAt(byte[] bytes) throws IOException {
    return open(bytes).getLong();
  }

  public static LedgerEntry fromBytes(byte[] bytes) throws IOException {
    StoredReader in = open(bytes);
    in.getLong();
    WriterAttempt last = WriterAttempt.readFrom(in);
    String spills = in.getString();
    int forgottenNumber = in.getInt();
    Map<WriterAttempt, CommitProgress> attempts = new LinkedHashMap<>();
    for (int left = in.getCount(); left > 0; left--) {
      attempts.put(
          new WriterAttempt(last.stream, last.ledgerKey, in.getLong(), in.getInt()),
          CommitProgress.readFrom(in));
    }
    int sharers = in.version() >= 2 ? in.getInt() : 0;
    UUID shared = in.version() >= 2 ? in.getOptionalId() : null;
    in.finish();
    return new LedgerEntry(last, spills, forgottenNumber, attempts, shared, sharers);
  }

  private static StoredReader open(byte[] bytes) throws IOException {
    return new StoredReader("commit ledger entry", bytes, VERSION);
  }
}
