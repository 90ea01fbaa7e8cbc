package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** How far one attempt has been committed: every log before {@link #sequence} is in the stream. */
final class CommitProgress {
  static final CommitProgress START = new CommitProgress(0, Stage.DONE, null, false);

  // A stage is stored as its index here.
  private static final List<Stage> STORED = List.of(Stage.PENDING, Stage.DONE, Stage.VOUCHED);

  enum Stage {
    /** Only the named transaction may carry this log; without one, none has yet. */
    PENDING,
    /** This log is in the stream, and no later one. */
    DONE,
    /** An operator says that this log is in the stream. Of later ones nothing is known. */
    VOUCHED
  }

  final long sequence;
  final Stage stage;
  final @Nullable UUID transaction;

  /** Whether a writer that was restored from this attempt has committed since. */
  final boolean continued;

  CommitProgress(long sequence, Stage stage, @Nullable UUID transaction, boolean continued) {
    this.sequence = sequence;
    this.stage = stage;
    this.transaction = transaction;
    this.continued = continued;
  }

  boolean covers(long log) {
    return log < sequence || (log == sequence && stage != Stage.PENDING);
  }

  CommitProgress at(long log, Stage next, @Nullable UUID carrier) {
    return new CommitProgress(log, next, carrier, continued);
  }

  CommitProgress asContinued() {
    return new CommitProgress(sequence, stage, transaction, true);
  }

  void writeTo(StoredWriter out) {
    putTransaction(
        out.putLong(sequence).putInt(STORED.indexOf(stage)).putBoolean(continued), transaction);
  }

  static CommitProgress readFrom(StoredReader in) throws IOException {
    long sequence = in.getLong();
    int stage = in.getInt();
    if (stage < 0 || stage >= STORED.size()) {
      throw in.corrupt("it has no stage " + stage);
    }
    boolean continued = in.getBoolean();
    return new CommitProgress(sequence, STORED.get(stage), getTransaction(in), continued);
  }

  static void putTransaction(StoredWriter out, @Nullable UUID id) {
    out.putBoolean(id != null);
    if (id != null) {
      out.putLong(id.getMostSignificantBits()).putLong(id.getLeastSignificantBits());
    }
  }

  static @Nullable UUID getTransaction(StoredReader in) throws IOException {
    return in.getBoolean() ? new UUID(in.getLong(), in.getLong()) : null;
  }
}
