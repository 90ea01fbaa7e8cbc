package dev.flinkpravega.client.history;

import dev.flinkpravega.client.DeniedException;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.write.Transactions.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Runs the real protocol one call to Pravega at a time, without threads: each step runs it from the
 * start against the answers so far, makes one new call, and stops it at the next.
 */
final class SteppedUser implements Claims.Store {
  /** How the log treats a user. The broken one shows that the test can fail. */
  enum Service {
    SOUND,
    LOSES_THE_REPLY,
    ONLY_READS,
    IGNORES_THE_LENGTH
  }

  /** A user who has waited this often is not followed further. It is then as good as dead. */
  private static final int MOST_PAUSES = 2;

  private static final Stop STOP = new Stop();

  final List<Object> answers;

  private final ClaimsWorld world;
  private final Service service;
  private final int known;
  private int next;
  private int pauses;

  SteppedUser(ClaimsWorld world, Service service, List<Object> earlierAnswers) {
    this.world = world;
    this.service = service;
    answers = new ArrayList<>(earlierAnswers);
    known = answers.size();
  }

  /** Returns whether the work has ended. */
  boolean step(Consumer<SteppedUser> work) {
    try {
      work.accept(this);
      return true;
    } catch (Stop e) {
      return false;
    }
  }

  <T> T call(Class<T> type, Function<ClaimsWorld, T> call) {
    if (next > known) {
      throw STOP;
    }
    if (next == known) {
      answers.add(call.apply(world));
    }
    return type.cast(answers.get(next++));
  }

  @Override
  public Entry last() {
    return call(Entry.class, ClaimsWorld::last);
  }

  @Override
  public boolean append(List<Entry> entries) {
    if (service == Service.ONLY_READS) {
      throw new DeniedException("Denied.", null);
    }
    return call(
        Boolean.class,
        now ->
            (entries.get(0).offset == now.last().end || service == Service.IGNORES_THE_LENGTH)
                && now.log.addAll(entries)
                && service != Service.LOSES_THE_REPLY);
  }

  @Override
  public Look look() {
    Cut tail =
        ClaimsWorld.cut(
            call(Long.class, now -> now.segments[0]), call(Long.class, now -> now.segments[1]));
    return new Look(ClaimsWorld.EMPTY, tail, 0);
  }

  @Override
  public boolean hasEventsBetween(Cut earlier, Cut later) {
    return !earlier.equals(later);
  }

  @Override
  public Status status(UUID transaction) {
    return call(Status.class, now -> now.transactions[ClaimsWorld.numberOf(transaction)]);
  }

  @Override
  public boolean commit(UUID transaction) {
    return call(Boolean.class, now -> now.commit(ClaimsWorld.numberOf(transaction)));
  }

  @Override
  public void abort(UUID transaction) {
    call(Boolean.class, now -> now.abort(ClaimsWorld.numberOf(transaction)));
  }

  @Override
  public boolean wasCommitted(Entry claim) {
    throw new AssertionError("No transaction is forgotten here.");
  }

  /** Never, as for an owner who stands still for longer than anyone waits. */
  @Override
  public boolean awaitsOwner(Entry claim) {
    return false;
  }

  @Override
  public void pause() {
    if (++pauses > MOST_PAUSES) {
      throw STOP;
    }
  }

  private static final class Stop extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Stop() {
      super(null, null, false, false);
    }
  }
}
