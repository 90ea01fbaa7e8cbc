package dev.flinkpravega.client.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.UnrecoverableException;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** An error says that a statement changed nothing only if that is so. */
class StatementErrorsTest {
  @RegisterExtension final HistoryRig rig = new HistoryRig();

  private Consumer<Rewrite> beforeCommit = statement -> {};
  private Runnable afterCommit = () -> {};

  @Test
  void attemptThatTakesAnEarlierAttemptsRowsForAConflictSucceeds() {
    beforeCommit =
        statement -> {
          beforeCommit = same -> {};
          assertThat(rig.commit(statement, "earlier")).isTrue();
          throw statement.overtaken("another writer changed its row");
        };

    assertThat(rig.commit(beginUpdate(), "later")).isFalse();

    assertThat(rig.client.readAll("s")).containsExactly("earlier");
  }

  @Test
  void realConflictIsStillRefused() {
    beforeCommit =
        statement -> {
          throw statement.overtaken("another writer changed its row");
        };

    assertThatThrownBy(() -> rig.commit(beginUpdate(), "new"))
        .hasMessageStartingWith("The statement changed nothing");
    assertThat(rig.client.readAll("s")).isEmpty();
  }

  @Test
  void warningAfterItsOwnCommitReachesTheUser() {
    afterCommit =
        () -> {
          throw new UnrecoverableException("It may hide a change.");
        };

    assertThatThrownBy(() -> rig.commit(beginUpdate(), "new")).hasMessage("It may hide a change.");
  }

  @Test
  void outageAfterTheCommitSaysThatItMayStand() {
    afterCommit =
        () -> {
          throw new PravegaException("No answer.");
        };

    assertThatThrownBy(() -> rig.commit(beginUpdate(), "new"))
        .isNotInstanceOf(UnrecoverableException.class)
        .hasMessageStartingWith("Cannot tell whether the statement was committed")
        .hasMessageEndingWith("before you repeat it. No answer.");
    assertThat(rig.client.readAll("s")).containsExactly("new");
  }

  @Test
  void restartAfterItsSnapshotHasExpiredDoesNotDenyTheCommit() {
    Rewrite statement = beginUpdate();
    rig.commit(statement, "new");
    rig.commit(beginUpdate(), "other");
    rig.history.store.log.segment().truncate(rig.state().last.offset);

    assertThatThrownBy(() -> rig.commit(statement, "new"))
        .hasMessageStartingWith("Cannot tell whether the statement was committed")
        .hasMessageNotContaining("changed nothing");
    assertThat(rig.client.readAll("s")).containsExactly("new", "other");
  }

  private Rewrite beginUpdate() {
    KeyedTable keys =
        (connection, statement, table, rows) ->
            new KeyedTable.Change() {
              @Override
              public boolean writeDifferences(EventSink out) {
                throw new AssertionError("An UPDATE has no differences");
              }

              @Override
              public void beforeCommit(EventSink out) {
                beforeCommit.accept(statement);
              }

              @Override
              public void afterCommit(long ownBytes) {
                afterCommit.run();
              }

              @Override
              public void close() {}
            };
    return Rewrite.begin(rig.history, new RewritePlan(Operation.UPDATE, keys, false, false));
  }
}
