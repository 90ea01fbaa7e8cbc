package dev.flinkpravega.client.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.local.PlainClient;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** An overwrite whose job dies at each step, and what the next user of the stream makes of it. */
@Tag("extended")
class CutOffStatementsTest {
  @RegisterExtension final HistoryRig rig = new HistoryRig();
  private final PlainClient client = rig.client;

  @BeforeEach
  void fill() {
    client.write("s", "old");
  }

  @Test
  void readerFinishesAnOverwriteThatDiedAfterItsCommit() throws Exception {
    Rewrite statement = rig.beginOverwrite();
    UUID transaction = rig.holding("new");
    rig.claim(statement, transaction);
    rig.transactions.commit(transaction);
    rig.transactions.whenVisible(transaction).get();
    assertThat(client.readAll("s")).containsExactlyInAnyOrder("old", "new");

    assertThat(rig.state().overwrites).isEqualTo(1);

    assertThat(client.readAll("s")).containsExactly("new");
    assertThat(rig.commit(statement, "again")).as("a restart of its job").isFalse();
    assertThat(client.readAll("s")).containsExactly("new");
    assertThatThrownBy(() -> statement.table(rig.history, rig.state()))
        .hasMessageContaining("do not run it again");
  }

  @Test
  void overwriteThatDiedBeforeItsCommitNeverTakesEffect() {
    Rewrite statement = rig.beginOverwrite();
    UUID transaction = rig.holding("new");
    rig.claim(statement, transaction);
    assertThat(rig.state().overwrites).isZero();

    assertThat(statement.isDone(rig.history)).isFalse();

    assertThat(rig.transactions.commit(transaction)).isFalse();
    assertThat(client.readAll("s")).containsExactly("old");
  }

  @Test
  void readerClearsTheClaimOfACancelledOverwriteEvenOnASealedStream() throws Exception {
    UUID transaction = rig.holding("new");
    rig.claim(rig.beginOverwrite(), transaction);
    rig.transactions.abort(transaction).get();
    client.seal("s");

    assertThat(rig.state().overwrites).isZero();

    assertThat(rig.history.store.last().transaction).isNull();
    assertThat(client.readAll("s")).containsExactly("old");
  }

  @Test
  void ofStatementsThatCommitAtOnceExactlyOneOverwrites() {
    List<CompletableFuture<Optional<String>>> outcomes = new ArrayList<>();
    for (Rewrite statement :
        List.of(rig.beginOverwrite(), rig.beginOverwrite(), rig.beginOverwrite())) {
      outcomes.add(
          CompletableFuture.supplyAsync(
              () -> Optional.of(statement.id).filter(id -> wins(statement)),
              task -> new Thread(task).start()));
    }

    List<String> winners =
        outcomes.stream().flatMap(outcome -> outcome.join().stream()).collect(Collectors.toList());

    assertThat(winners).hasSize(1).isEqualTo(client.readAll("s"));
    assertThat(rig.state().overwrites).isEqualTo(1);
  }

  private boolean wins(Rewrite statement) {
    try {
      return rig.commit(statement, statement.id);
    } catch (UnrecoverableException e) {
      assertThat(e).hasMessageContaining("changed nothing");
      return false;
    }
  }

  @Test
  void overwriteKeepsTheSegmentsOfAStreamThatWasScaledByHandAndOutlivesItsTags() {
    Rewrite statement = rig.beginOverwrite();
    client.scale("s", 3);
    client.write("s", "meanwhile");

    assertThat(rig.commit(statement, "new")).isTrue();

    assertThat(client.readAll("s")).containsExactlyInAnyOrder("meanwhile", "new");
    assertThat(client.segments("s")).hasSize(3);
    rig.retag("theirs");
    assertThat(rig.state().overwrites).isEqualTo(1);
  }

  @Test
  void forgottenTransactionIsDecidedByTheStreamOrElseByTheOperator() {
    rig.claim(rig.beginOverwrite(), rig.forgotten());
    assertThat(rig.state().overwrites).as("nothing came after its start").isZero();

    rig.claim(rig.beginOverwrite(), rig.forgotten());
    client.write("s", "whose?");
    assertThatThrownBy(rig::state).hasMessageContaining("'overwrite', TRUE");
    assertThat(client.readAll("s")).hasSize(2);

    assertThat(rig.history.settle(true)).isTrue();
    assertThat(client.readAll("s")).containsExactly("whose?");
    assertThat(rig.history.settle(true)).isFalse();
  }

  @Test
  void overwriteAndCompactionNeverBringOldRowsBack() {
    Rewrite earlier = rig.beginOverwrite();
    TableState found = rig.state();
    try (History history = new History(rig.connection, rig.stream);
        CompactionClaim compaction = new CompactionClaim(history, found, null)) {
      compaction.enter().join();
      compaction.leave(0, 0, false).join();
      assertThatThrownBy(() -> rig.commit(earlier, "new")).hasMessageContaining("a compaction");

      rig.commit(rig.beginOverwrite(), "new");

      assertThatThrownBy(compaction::enter).hasMessageContaining("overwritten");
    }
  }

  @Test
  void streamThatIsMadeAgainHasNoHistory() {
    rig.commit(rig.beginOverwrite(), "new");
    client.delete("s");
    client.createStream("s", 2);
    client.write("s", "another");

    TableState state = rig.state();

    assertThat(state.overwrites).isZero();
    assertThat(state.start).isEqualTo(state.head);
    assertThat(state.last.id).isZero();
  }
}
