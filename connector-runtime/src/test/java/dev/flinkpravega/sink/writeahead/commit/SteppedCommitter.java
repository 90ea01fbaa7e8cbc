package dev.flinkpravega.sink.writeahead.commit;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.table.Versioned;
import dev.flinkpravega.client.write.Transactions.Status;
import dev.flinkpravega.sink.writeahead.commit.CommitWorld.Reply;
import dev.flinkpravega.sink.writeahead.ledger.Ledger;
import dev.flinkpravega.sink.writeahead.ledger.LedgerEntry;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs the real protocol one call to Pravega at a time, without threads: each step runs it from the
 * start against the answers so far, makes one new call, and stops it at the next.
 */
final class SteppedCommitter implements Ledger, CommitProtocol.Target {
  /** How the ledger treats this committer. The broken ones show that the test can fail. */
  enum Service {
    SOUND,
    LOSES_THE_REPLY,
    IGNORES_VERSIONS,
    REMEMBERS_NOTHING
  }

  enum Result {
    UNDER_WAY,
    COMMITTED,
    ASKS_THE_OPERATOR
  }

  private static final Pause PAUSE = new Pause();

  private final CommitWorld world;
  private final Service service;
  private final List<Object> answers;
  private final int known;
  private int next;

  SteppedCommitter(CommitWorld world, Service service, List<Object> earlierAnswers) {
    this.world = world;
    this.service = service;
    answers = new ArrayList<>(earlierAnswers);
    known = answers.size();
  }

  Result step(PendingLog log) throws IOException, InterruptedException {
    try {
      if (log.streams.isEmpty()) {
        CommitProtocol.commit(this, this, log);
      } else {
        commitNumbered(log);
      }
      return Result.COMMITTED;
    } catch (Pause e) {
      return Result.UNDER_WAY;
    } catch (UnrecoverableException e) {
      return Result.ASKS_THE_OPERATOR;
    }
  }

  private void commitNumbered(PendingLog log) throws IOException, InterruptedException {
    NumberedCommit.Appender appender =
        (writer, number, epochs, round, gone) -> {
          for (int segment = 0; ; segment++) {
            int at = segment;
            Reply reply = call(Reply.class, () -> world.append(at, number, log.sequence));
            if (reply == Reply.HAS_IT) {
              return Set.of();
            } else if (reply == Reply.GONE) {
              gone.accept(new SegmentId(log.attempt.stream, segment));
            }
          }
        };
    UUID thisTry = call(UUID.class, () -> new UUID(0, ++world.tries));
    new NumberedCommit(this, appender, log, thisTry)
        .run((same, handler) -> handler.handle(() -> null));
  }

  List<Object> answers() {
    return answers;
  }

  private <T> T call(Class<T> type, Supplier<T> call) {
    if (next > known) {
      throw PAUSE;
    }
    if (next == known) {
      answers.add(call.get());
    }
    return type.cast(answers.get(next++));
  }

  @Override
  public Status status(UUID transaction) {
    return call(Status.class, () -> world.status(transaction));
  }

  @Override
  public boolean commit(UUID transaction) {
    return call(Boolean.class, () -> world.commit(transaction));
  }

  @Override
  public UUID replay(PendingLog log) {
    return call(UUID.class, () -> world.fill(log.sequence));
  }

  @Override
  public void abort(UUID transaction) {
    call(
        Boolean.class,
        () -> {
          world.abort(transaction);
          return true;
        });
  }

  @Override
  public void awaitVisible(UUID transaction) {
    call(
        Boolean.class,
        () -> {
          if (world.status(transaction) == Status.COMMITTING) {
            throw PAUSE;
          }
          return true;
        });
  }

  @Override
  public Versioned<LedgerEntry> read(StreamName stream, String ledgerKey) {
    return new ModelCell(
        call(
            Seen.class,
            () ->
                new Seen(
                    service == Service.REMEMBERS_NOTHING ? CommitWorld.REGISTERED : world.entry,
                    world.visibleVersion())));
  }

  private final class ModelCell implements Versioned<LedgerEntry> {
    private final Seen seen;

    ModelCell(Seen seen) {
      this.seen = seen;
    }

    @Override
    public Optional<LedgerEntry> value() {
      return Optional.ofNullable(seen.entry);
    }

    @Override
    public Optional<Versioned<LedgerEntry>> set(LedgerEntry entry) {
      int version = change(entry);
      // This spares the search the pause that follows a failed change.
      LockSupport.unpark(Thread.currentThread());
      return version < 0 ? Optional.empty() : Optional.of(new ModelCell(new Seen(entry, version)));
    }

    private int change(LedgerEntry entry) {
      return call(
          Integer.class,
          () -> {
            if (seen.version != world.visibleVersion() && service != Service.IGNORES_VERSIONS) {
              return -1;
            }
            world.store(entry);
            return service == Service.LOSES_THE_REPLY ? -1 : world.version;
          });
    }
  }

  private static final class Seen {
    final @Nullable LedgerEntry entry;
    final int version;

    Seen(@Nullable LedgerEntry entry, int version) {
      this.entry = entry;
      this.version = version;
    }

    @Override
    public String toString() {
      return CommitWorld.describe(entry) + " v" + version;
    }
  }

  private static final class Pause extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Pause() {
      super(null, null, false, false);
    }
  }
}
