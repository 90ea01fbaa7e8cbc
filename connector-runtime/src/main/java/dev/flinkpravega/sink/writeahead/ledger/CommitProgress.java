package dev.flinkpravega.sink.writeahead.ledger;

import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** How far one attempt has been committed: every log before {@link #sequence} is in the stream. */
@Internal
public final class CommitProgress {
  public static final CommitProgress START = new CommitProgress(0, State.DONE, null, false);

  // A state is stored as its index here.
  private static final List<State> STORED = List.of(State.PENDING, State.DONE, State.VOUCHED);

  public enum State {
    /**
     * Only the named transaction may commit this log. If none is named, it is not committed yet.
     */
    PENDING,
    /** This log is in the stream, and no later one. */
    DONE,
    /** A user has declared that this log is in the stream. Nothing is known of later logs. */
    VOUCHED
  }

  public final long sequence;
  public final State state;
  public final @Nullable UUID transaction;

  /** Whether a writer that was restored from this attempt has committed since. */
  final boolean continued;

  public CommitProgress(long sequence, State state, @Nullable UUID transaction, boolean continued) {
    this.sequence = sequence;
    this.state = state;
    this.transaction = transaction;
    this.continued = continued;
  }

  public boolean covers(long log) {
    return log < sequence || (log == sequence && state != State.PENDING);
  }

  public CommitProgress at(long log, State next, @Nullable UUID named) {
    return new CommitProgress(log, next, named, continued);
  }

  CommitProgress asContinued() {
    return new CommitProgress(sequence, state, transaction, true);
  }

  void writeTo(StoredWriter out) {
    out.putLong(sequence)
        .putInt(STORED.indexOf(state))
        .putBoolean(continued)
        .putOptionalId(transaction);
  }

  static CommitProgress readFrom(StoredReader in) throws IOException {
    long sequence = in.getLong();
    int state = in.getInt();
    if (state < 0 || state >= STORED.size()) {
      throw in.corrupt("it has no state " + state);
    }
    boolean continued = in.getBoolean();
    return new CommitProgress(sequence, STORED.get(state), in.getOptionalId(), continued);
  }
}
