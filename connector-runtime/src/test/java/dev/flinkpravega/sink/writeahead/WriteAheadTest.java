package dev.flinkpravega.sink.writeahead;

import static dev.flinkpravega.local.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.write.HiddenStream;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.sink.Rows;
import dev.flinkpravega.sink.writeahead.SinkTask.Checkpoint;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.WriteAheadSettings;
import dev.flinkpravega.sink.writeahead.log.WriterIdentity;
import dev.flinkpravega.sink.writeahead.spill.SpillStreams;
import dev.flinkpravega.sink.writeahead.spill.Spills;
import io.pravega.client.stream.Transaction;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("extended")
class WriteAheadTest {
  private static final String STREAM = "out";
  private static final int IN_MEMORY = 500;
  private static final int SPILLED = 5000;

  private final PlainClient client = new PlainClient(LocalPravega.shared());
  private final ConnectionSettings server =
      ConnectionSettings.of(client.controllerUri().toString());
  private final StreamName stream = StreamName.of(client.scope(), STREAM);
  private boolean mayRepeat;
  private boolean inPravega;
  @TempDir Path spills;

  @BeforeEach
  void createStream() {
    client.createStream(STREAM, 2);
  }

  @AfterEach
  void closeClient() {
    client.close();
  }

  @ParameterizedTest
  @ValueSource(ints = {IN_MEMORY, 400_000})
  void abortedTransactionIsReplayedIntoTheScaledStream(int rows) throws Exception {
    Checkpoint checkpoint = crashAfterCheckpoint(rows);
    abort(checkpoint.logs.get(0));
    client.scale(STREAM, 3);

    try (SinkTask task = start(checkpoint)) {
      assertThat(task.metric("replays")).isEqualTo(1);
      Rows.assertExactlyOnce(client.readAll(STREAM), rows);
    }
    start(checkpoint).close();
    Rows.assertExactlyOnce(client.readAll(STREAM), rows);
    assertThat(spillFiles()).isEmpty();
  }

  @Test
  void replayedLogStaysAheadOfALaterOneWhoseTransactionIsOlder() throws Exception {
    try (SinkTask task = start(Checkpoint.NONE)) {
      abort(task.write(0, 100).checkpoint().logs.get(0));
      task.write(100, 200).checkpoint();
      client.scale(STREAM, 5);
      task.write(200, 300).endInput();
      task.complete();
      assertThat(task.metric("replays")).isEqualTo(1);
      assertThat(task.metric("commits")).isEqualTo(3);
    }
    Rows.assertExactlyOnce(client.readAll(STREAM), 300);
  }

  @Test
  void nextCheckpointWaitsUntilTheLastCommitIsVisible() throws Exception {
    try (SinkTask task = start(Checkpoint.NONE)) {
      for (int round = 0; round < 5; round++) {
        UUID transaction = task.write(round, round + 1).checkpoint().logs.get(0).transaction;
        task.complete();
        task.checkpoint();
        assertThat(
                client
                    .controller()
                    .checkTransactionStatus(client.stream(STREAM), transaction)
                    .get())
            .isEqualTo(Transaction.Status.COMMITTED);
      }
    }
  }

  @Test
  void zombieAndItsSuccessorCommitALogOnceBetweenThem() throws Exception {
    try (SinkTask zombie = start(Checkpoint.NONE)) {
      Checkpoint checkpoint = zombie.write(0, SPILLED).checkpoint();
      abort(checkpoint.logs.get(0));
      try (SinkTask successor = start(checkpoint)) {
        zombie.write(SPILLED, SPILLED + 50).complete();
        successor.write(SPILLED, SPILLED + 100).endInput();
        successor.complete();
        assertThat(zombie.metric("commits")).isZero();
      }
    }
    Rows.assertExactlyOnce(client.readAll(STREAM), SPILLED + 100);
  }

  @Test
  void restoringAnOlderCheckpointIsRefused() throws Exception {
    Checkpoint idle;
    Checkpoint older;
    Checkpoint latest;
    try (SinkTask task = start(Checkpoint.NONE)) {
      idle = task.checkpoint();
      older = task.write(0, 10).checkpoint();
      latest = task.write(10, 20).checkpoint();
      task.complete();
    }
    assertRefused(idle);
    assertRefused(older);
    start(latest).close();
    start(latest).close();

    try (SinkTask upgraded = start("another-job", 1, latest)) {
      upgraded.write(20, 30).endInput();
      upgraded.complete();
    }
    assertRefused(latest);
    mayRepeat = true;
    try (SinkTask task = start(latest)) {
      assertThat(task.metric("restoredBehindLastCommit")).isOne();
    }
    Rows.assertExactlyOnce(client.readAll(STREAM), 30);
  }

  /** The job failed after the savepoints, and wrote their rows again from no checkpoint. */
  @Test
  void savepointOfALifeThatFailedIsRefusedBeforeItsLogIsCommitted() throws Exception {
    Checkpoint empty;
    Checkpoint withRows;
    try (SinkTask task = start(Checkpoint.NONE)) {
      empty = task.checkpoint();
      withRows = task.write(0, 10).checkpoint();
    }
    try (SinkTask task = start(Checkpoint.NONE)) {
      task.write(0, 10).checkpoint();
      task.complete();
      task.checkpoint();
    }
    assertRefused(empty);
    assertRefused(withRows);
    Rows.assertExactlyOnce(client.readAll(STREAM), 10);
  }

  /** The subtasks that the larger job adds have no state, and may be the only ones with rows. */
  @Test
  void largerJobOutdatesItsSavepointWithItsFirstCheckpoint() throws Exception {
    Checkpoint savepoint = crashAfterCheckpoint(10);
    Checkpoint first;
    try (SinkTask idle = start("larger-job", 2, savepoint)) {
      first = idle.checkpoint();
    }
    // The task failed before it heard of the checkpoint, so its successor does the marking.
    start("larger-job", 2, first).close();
    assertRefused(savepoint);
  }

  private void assertRefused(Checkpoint checkpoint) {
    assertThatThrownBy(() -> start("restored", 1, checkpoint))
        .isInstanceOf(UnrecoverableException.class)
        .hasMessageContaining("'sink.on-rewind' = 'repeat'");
  }

  @Test
  void withoutADirectoryLogsSpillIntoPravegaAndLeaveWithTheirAttempt() throws Exception {
    inPravega = true;
    Checkpoint checkpoint;
    try (SinkTask task = start(Checkpoint.NONE)) {
      task.write(0, SPILLED).checkpoint();
      task.complete();
      checkpoint = task.write(SPILLED, 100_000).checkpoint();
    }
    assertThat(checkpoint.logs.get(0).body.spill).startsWith("pravega:");
    assertThat(spillStreams()).hasSize(1);
    abort(checkpoint.logs.get(0));

    try (SinkTask task = start(checkpoint)) {
      assertThat(task.metric("replays")).isOne();
      task.write(100_000, 110_000).checkpoint();
      task.complete();
      assertThat(spillStreams()).hasSize(2);
    }
    Rows.assertExactlyOnce(client.readAll(STREAM), 110_000);
    try (PravegaConnection connection = PravegaConnection.open(server);
        InputStream freed = Spills.open(checkpoint.logs.get(0).body.spill, connection)) {
      assertThatThrownBy(freed::read).isInstanceOf(FileNotFoundException.class);
    }
    assertThat(CommitLedger.prune(server, stream, Duration.ZERO))
        .extracting(CommitLedger.Pruned::spillFiles)
        .containsExactly(1);
    assertThat(spillStreams()).isEmpty();
  }

  private List<String> spillStreams() {
    try (PravegaConnection connection = PravegaConnection.open(server)) {
      return HiddenStream.list(connection, client.scope(), SpillStreams.PREFIX);
    }
  }

  @Test
  void afterPruningTheLogsOwnTransactionStillTells() throws Exception {
    Checkpoint checkpoint = crashAfterCheckpoint(IN_MEMORY);
    assertThat(CommitLedger.prune(server, stream, Duration.ofHours(1))).isEmpty();
    assertThat(CommitLedger.prune(server, StreamName.of(client.scope(), "other"), Duration.ZERO))
        .isEmpty();

    for (int restore = 0; restore < 2; restore++) {
      assertThat(CommitLedger.prune(server, stream, Duration.ZERO))
          .extracting(CommitLedger.Pruned::writer)
          .containsExactly("job-0");
      start(checkpoint).close();
      Rows.assertExactlyOnce(client.readAll(STREAM), IN_MEMORY);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void whatNobodyCanTellIsLeftToTheOperator(boolean committed) throws Exception {
    Checkpoint checkpoint = crashAfterCheckpoint(IN_MEMORY);
    PendingLog log = checkpoint.logs.get(0);
    abort(log);
    if (committed) {
      start(checkpoint).close();
    }
    CommitLedger.prune(server, stream, Duration.ZERO);

    assertThatThrownBy(() -> start(checkpoint))
        .isInstanceOf(UnrecoverableException.class)
        .hasMessageContaining(
            "CALL sys.settle_commit('" + stream + "', '" + log.name() + "', TRUE)");
    CommitLedger.settle(server, stream, log.name(), committed);
    start(checkpoint).close();

    Rows.assertExactlyOnce(client.readAll(STREAM), IN_MEMORY);
    assertThatThrownBy(() -> CommitLedger.settle(server, stream, log.name(), false))
        .hasMessageContaining("was committed");
    assertThatThrownBy(() -> CommitLedger.settle(server, stream, "../x", true))
        .hasMessageContaining("not the name");
  }

  @Test
  void logThatWasNeverCommittedIsReplayedWhenPravegaHasForgottenItsTransaction() throws Exception {
    PendingLog log = crashAfterCheckpoint(IN_MEMORY).logs.get(0);
    PendingLog aged =
        new PendingLog(log.attempt, 1, log.body, new UUID(0, Long.MAX_VALUE), log.time, false);

    start(new Checkpoint(1, List.of(aged), List.of())).close();

    Rows.assertExactlyOnce(client.readAll(STREAM), IN_MEMORY);
  }

  @Test
  void onlyTheLogAfterALargeOneSpillsEarly() throws Exception {
    int written = 0;
    List<Boolean> spilled = new ArrayList<>();
    try (SinkTask task = start(Checkpoint.NONE)) {
      for (int rows : List.of(IN_MEMORY, SPILLED, IN_MEMORY, IN_MEMORY)) {
        PendingLog log = task.write(written, written + rows).checkpoint().logs.get(0);
        spilled.add(!log.body.spill.isEmpty());
        task.complete();
        written += rows;
      }
    }
    assertThat(spilled).containsExactly(false, true, true, false);
    Rows.assertExactlyOnce(client.readAll(STREAM), written);
  }

  @Test
  void damagedOrMissingSpillCommitsNothing() throws Exception {
    Checkpoint checkpoint = crashAfterCheckpoint(SPILLED);
    abort(checkpoint.logs.get(0));
    Path file = spillFiles()[0].toPath();
    byte[] bytes = Files.readAllBytes(file);
    bytes[bytes.length - 1] ^= 1;
    Files.write(file, bytes);
    assertThatThrownBy(() -> start(checkpoint))
        .isInstanceOf(UnrecoverableException.class)
        .hasMessageContaining("truncated or corrupt");

    Files.delete(file);
    assertThatThrownBy(() -> start(checkpoint))
        .isInstanceOf(UnrecoverableException.class)
        .hasMessageContaining(file.toString());
    assertThat(client.readAll(STREAM)).isEmpty();
  }

  @Test
  void spillsOfFailedCheckpointsDoNotPileUpAndPruningRemovesTheRest() throws Exception {
    for (int number = 0; number < Spills.ATTEMPTS_KEPT + 3; number++) {
      try (SinkTask task = start(Checkpoint.NONE)) {
        task.write(0, SPILLED).checkpoint();
        task.write(SPILLED, 100_000);
        until("the second log spills", () -> task.metric("writeAheadSpilledBytes") > 500_000);
      }
    }
    assertThat(spillFiles()).hasSize(Spills.ATTEMPTS_KEPT + 1);

    assertThat(CommitLedger.prune(server, stream, Duration.ZERO))
        .extracting(CommitLedger.Pruned::spillFiles)
        .containsExactly(Spills.ATTEMPTS_KEPT + 1);
    assertThat(spills).isEmptyDirectory();
  }

  @Test
  void logsOfCheckpointsThatKeepFailingSpillRatherThanFillTheHeap() throws Exception {
    try (SinkTask task = start(Checkpoint.NONE)) {
      Checkpoint checkpoint = Checkpoint.NONE;
      for (int log = 0; log < 6; log++) {
        checkpoint = task.write(log * 1200, (log + 1) * 1200).checkpoint();
      }
      assertThat(checkpoint.logs)
          .extracting(log -> log.body.isSpilled())
          .containsExactly(false, false, false, true, true, true);
      task.complete();
      assertThat(task.write(7200, 7300).endInput().logs.get(0).body.isSpilled()).isFalse();
      task.complete();
    }
    Rows.assertExactlyOnce(client.readAll(STREAM), 7300);
  }

  @Test
  void closingAbortsTheTransactionThatNoCheckpointKnows() throws Exception {
    UUID prepared;
    try (SinkTask task = start(Checkpoint.NONE)) {
      prepared = Objects.requireNonNull(task.write(0, 1).checkpoint().logs.get(0).transaction);
      task.write(1, 2);
    }
    UUID next = new UUID(prepared.getMostSignificantBits(), prepared.getLeastSignificantBits() + 1);
    assertThat(client.controller().checkTransactionStatus(client.stream(STREAM), next).get())
        .isIn(Transaction.Status.ABORTING, Transaction.Status.ABORTED);
    assertThat(client.controller().checkTransactionStatus(client.stream(STREAM), prepared).get())
        .isEqualTo(Transaction.Status.OPEN);
  }

  private Checkpoint crashAfterCheckpoint(int rows) throws Exception {
    try (SinkTask task = start(Checkpoint.NONE)) {
      return task.write(0, rows).checkpoint();
    }
  }

  private SinkTask start(Checkpoint restored) throws Exception {
    return start("job", 1, restored);
  }

  private SinkTask start(String run, int parallelism, Checkpoint restored) throws Exception {
    WriteAheadSettings settings =
        new WriteAheadSettings(
            32 << 10,
            inPravega ? null : new org.apache.flink.core.fs.Path(spills.toUri()),
            Duration.ofMinutes(2),
            mayRepeat,
            true);
    return new SinkTask(
        server, stream, new WriterIdentity(run, 0, parallelism, restored.id), settings, restored);
  }

  /** What the end of a lease does. */
  private void abort(PendingLog log) throws Exception {
    client.controller().abortTransaction(client.stream(STREAM), log.transaction).get();
  }

  private File[] spillFiles() {
    return Objects.requireNonNullElse(spills.resolve("job-0").toFile().listFiles(), new File[0]);
  }
}
