package dev.flinkpravega.faults.checker;

import static dev.flinkpravega.faults.checker.Action.ALTER;
import static dev.flinkpravega.faults.checker.Action.DELETE;
import static dev.flinkpravega.faults.checker.Action.DESCRIBE;
import static dev.flinkpravega.faults.checker.Action.INSERT;
import static dev.flinkpravega.faults.checker.Action.LIST_SNAPSHOTS;
import static dev.flinkpravega.faults.checker.Action.LOOKUP;
import static dev.flinkpravega.faults.checker.Action.OVERWRITE;
import static dev.flinkpravega.faults.checker.Action.RESTORE;
import static dev.flinkpravega.faults.checker.Action.SCAN;
import static dev.flinkpravega.faults.checker.Action.TIME_TRAVEL;
import static dev.flinkpravega.faults.checker.Action.UPDATE;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CheckerTest {
  /** What request 2 leaves, if it moves 10 from key 0 to key 1. */
  private static final String[] MOVED = {"0,990,2", "1,1010,2"};

  private Story story = new Story(Table.ACCOUNTS);

  @Test
  void rightHistoryPasses() {
    story.commit(transfer(), MOVED);
    story.read(SCAN, MOVED);
    story.commit(story.move(INSERT, 8, 9, 5), "8,-5,4", "9,5,4");
    story.read(LOOKUP, MOVED);
    story.snapshot("COMPACT", "", MOVED);
    story.commit(story.move(DELETE, 8, 9, 0), "8,0,0 deleted", "9,0,0 deleted");
    story.move(DELETE, 8, 9, 0);
    story.commit(restore(1), "0,1000,1", "1,1000,1");
    story.read(TIME_TRAVEL, MOVED).snapshot = 2;
    story.read(SCAN);
    assertThat(story.violations()).isEmpty();
  }

  @Test
  void acknowledgedStatementMustBeThere() {
    transfer();
    assertThat(story.violations()).containsExactly("UPDATE 2 was acknowledged, and is lost");
  }

  @Test
  void deleteWithoutASnapshotMustHaveFoundNoRow() {
    story.commit(story.move(INSERT, 8, 9, 5), "8,-5,2", "9,5,2");
    story.move(DELETE, 8, 9, 0);
    assertThat(story.violations()).containsExactly("DELETE 3 was acknowledged, and is lost");
  }

  @Test
  void statementMustBeThereOnlyOnce() {
    story = new Story(Table.JOURNAL);
    Request insert = story.move(INSERT, 0, 1, 5);
    story.commit(insert, "0,-5,2", "1,5,2");
    story.commit(insert, "0,-5,2", "1,5,2");
    assertThat(story.violations()).containsExactly("INSERT 2 was committed again, in snapshot 3");
  }

  @Test
  void rowsThatNoStatementWroteAreFound() {
    story.snapshot("EXTERNAL", "", "0,990,7", "1,1010,7");
    assertOnly("no statement explains snapshot 2");
  }

  @Test
  void refusedStatementMustLeaveNothing() {
    Request refused = transfer();
    refused.outcome = Outcome.REFUSED;
    transfer().outcome = Outcome.REFUSED;
    story.commit(refused, MOVED);
    assertOnly("UPDATE 2 was refused, but is in snapshot 2");
  }

  @Test
  void unknownStatementMayBeAbsentOrComeLate() {
    Request late = transfer();
    late.outcome = Outcome.UNKNOWN;
    transfer().outcome = Outcome.UNKNOWN;
    story.read(SCAN);
    story.commit(late, MOVED);
    assertThat(story.violations()).isEmpty();
  }

  @Test
  void unknownStatementMustNotBeHalfThere() {
    Request half = story.move(OVERWRITE, 0, 1, 10);
    half.outcome = Outcome.UNKNOWN;
    story.commit(half, MOVED);
    assertOnly("snapshot 2 is not the whole effect of OVERWRITE 2");
  }

  @Test
  void lostUpdateIsFoundAndSoIsTheMoneyThatItMakes() {
    story.commit(transfer(), MOVED);
    story.commit(story.move(UPDATE, 0, 2, 20), "0,980,3", "2,1020,3");
    assertThat(story.violations())
        .containsExactly(
            "the money is 5010 in snapshot 3, not 5000",
            "snapshot 3 is not the whole effect of UPDATE 3 on the one before: it has [(0,980,3)] in place of [(0,970,3)]");
  }

  @Test
  void statementsMustKeepTheOrderOfTheClock() {
    Request first = transfer();
    story.commit(story.move(UPDATE, 2, 3, 1), "2,999,3", "3,1001,3");
    story.commit(first, MOVED);
    assertOnly("UPDATE 3 lies before a statement that had ended when it began");
  }

  @ParameterizedTest
  @CsvSource({"true, 0", "false, 2"})
  void insertOutlivesARestoreOnlyIfTheyOverlap(boolean overlap, int violations) {
    story.commit(transfer(), MOVED);
    Request insert = story.move(INSERT, 8, 9, 5);
    story.commit(insert, "8,-5,3", "9,5,3");
    Request restore = restore(1);
    restore.began = overlap ? insert.began : restore.began;
    story.commit(restore, "0,1000,1", "1,1000,1");
    assertThat(story.violations()).hasSize(violations);
  }

  @Test
  void sumsAreAddedUpAndReplaced() {
    story = new Story(Table.TOTALS);
    story.commit(story.move(INSERT, 0, 1, 10), "0,-10,2", "1,10,2");
    story.read(SCAN, MOVED);
    story.commit(transfer(), "0,980,4 whole", "1,1020,4 whole");
    story.read(SCAN, "0,980,4", "1,1020,4");
    assertThat(story.violations()).isEmpty();
  }

  @Test
  void readMustEqualASnapshotAndKeepTheMoney() {
    story.commit(transfer(), MOVED);
    story.read(SCAN, MOVED[0]);
    assertThat(story.violations())
        .containsExactly(
            "the money is 4990 in SCAN 3, not 5000",
            "SCAN 3 equals no snapshot: it has [(1,1000,1)] in place of [(1,1010,2)]");
  }

  @Test
  void readMustNotBeOlderThanAnAcknowledgedStatement() {
    story.commit(transfer(), MOVED);
    story.read(LOOKUP);
    assertOnly("LOOKUP 3 is stale: it gave snapshot 1");
  }

  @Test
  void readMustNotBeOlderThanAnEarlierRead() {
    Request unknown = transfer();
    unknown.outcome = Outcome.UNKNOWN;
    story.commit(unknown, MOVED);
    story.read(SCAN, MOVED);
    story.read(SCAN);
    assertOnly("SCAN 4 is stale");
  }

  @Test
  void readDuringAStatementMayGiveEitherState() {
    Request slow = transfer();
    slow.ended = 45;
    story.commit(slow, MOVED);
    story.read(SCAN);
    story.read(SCAN, MOVED);
    assertThat(story.violations()).isEmpty();
  }

  @Test
  void readMustNotGiveALaterStatement() {
    story.read(SCAN, "0,990,3", "1,1010,3");
    story.commit(transfer(), "0,990,3", "1,1010,3");
    assertOnly("SCAN 2 gave a statement that began after it");
  }

  @Test
  void timeTravelMustGiveItsSnapshot() {
    story.commit(transfer(), MOVED);
    story.read(TIME_TRAVEL, MOVED).snapshot = 1;
    assertOnly("TIME_TRAVEL 3 is not snapshot 1");
  }

  @Test
  void listOfSnapshotsMustNotBeStale() {
    story.commit(transfer(), MOVED);
    story.ask(LIST_SNAPSHOTS, story.snapshots.get(0));
    assertOnly("LIST_SNAPSHOTS 3 is stale");
  }

  @ParameterizedTest
  @CsvSource({"1, 1", "2, 0", "3, 0", "4, 1"})
  void readHasTheStreamedRowsOfItsOwnTime(int n, int violations) {
    story.snapshot("STREAMING", "", "-1,1,1", "-1,2,2");
    story.commit(transfer(), MOVED);
    story.snapshot("STREAMING", "", "-1,3,3");
    story.streamed.add("-1,3");
    story.read(SCAN, MOVED[0], MOVED[1], "-1," + n + "," + n);
    assertThat(story.violations()).hasSize(violations);
  }

  @ParameterizedTest
  @CsvSource({
    "TOTALS, 1 2 2 3, row 2 is followed by",
    "JOURNAL, 1 2 2 3, row 2 is followed by",
    "ACCOUNTS, 1 2 1 2 3, row 2 is followed by",
    "ACCOUNTS, 1 3, row 1 is followed by",
    "JOURNAL, 1 2, have {-1=2} rows"
  })
  void streamedRowsMustBeThereOnceAndInOrder(Table table, String numbers, String violation) {
    story = new Story(table);
    story.snapshot(
        "STREAMING",
        "",
        Arrays.stream(numbers.split(" ")).map(n -> "-1," + n + "," + n).toArray(String[]::new));
    story.streamed.add("-1,3");
    assertOnly(violation);
  }

  @Test
  void readAfterTheWritersEndMustHaveAllItsRows() {
    story.snapshot("STREAMING", "", "-1,1,1", "-1,2,2");
    story.streamed.add("-1,2");
    story.ask(Action.STREAMING_WRITE, "-1,2");
    story.read(SCAN, "-1,1,1");
    assertOnly("SCAN 3 is stale, after all writing had ended");
  }

  @Test
  void restoreMayTakeStreamedRowsBack() {
    story.snapshot("STREAMING", "", "-1,1,1");
    story.snapshot("STREAMING", "", "-1,2,2", "-2,1,1");
    story.commit(restore(2), "-1,1,1", "-2,0,0 deleted");
    story.snapshot("STREAMING", "", "-1,3,3");
    story.streamed.addAll(List.of("-1,3", "-2,1"));
    assertThat(story.violations()).isEmpty();
  }

  @Test
  void streamMustAgreeWithTheSnapshots() {
    story.stream.addAll(List.of(Story.json("0,7,7"), Story.json("0,1000,1")));
    assertOnly("the stream and the snapshots give other rows to keys [0]");
  }

  @Test
  void mirrorMustEqualItsTable() {
    story.commit(transfer(), MOVED);
    story.mirror.remove(story.mirror.size() - 1);
    assertOnly("the mirror differs: it has [(1,1000,1)] in place of [(1,1010,2)]");
  }

  @Test
  void mirrorMustInventNoRowOnItsWay() {
    story.mirror.add(0, Story.json("0,7,7"));
    assertOnly("the mirror had (0,7,7)");
  }

  @Test
  void columnsMustBeThoseOfTheAlters() {
    story.ask(ALTER);
    story.ask(ALTER).outcome = Outcome.REFUSED;
    story.ask(ALTER).outcome = Outcome.UNKNOWN;
    story.ask(DESCRIBE, "k,INT", "c3,INT");
    assertThat(story.violations())
        .contains(
            "ALTER 2 was acknowledged, and is lost", "ALTER 3 was refused, but added its column")
        .noneMatch(text -> text.contains("ALTER 4"));
  }

  @Test
  void descriptionMustNotBeStale() {
    story.ask(ALTER);
    story.ask(DESCRIBE, "k,INT");
    story.ask(DESCRIBE, "k,INT", "c2,INT");
    assertOnly("DESCRIBE 3 gave the columns []");
  }

  @Test
  void historyWithTooLittleInItFails() {
    Arrays.stream(Action.values()).filter(Action::isRepeated).forEach(story::ask);
    assertThat(Checker.lacking(story.requests)).containsExactly(INSERT, UPDATE);
    assertThat(Checker.violations(story.requests))
        .contains(
            "Too few were acknowledged to prove anything: [INSERT, UPDATE]",
            "In totals, nothing can be checked without an answer to LIST_SNAPSHOTS");

    for (int i = 0; i < Checker.FEWEST_STATEMENTS; i++) {
      story.ask(UPDATE);
    }
    assertThat(Checker.lacking(story.requests)).isEmpty();

    story.requests.stream()
        .filter(request -> request.action == RESTORE)
        .forEach(request -> request.outcome = Outcome.UNKNOWN);
    assertThat(Checker.lacking(story.requests)).containsExactly(RESTORE);
  }

  @ParameterizedTest
  @CsvSource({
    "The statement changed nothing in stream s. Run it again., REFUSED",
    "The stream is busy. Try again., REFUSED",
    "The statement has been committed. Do not run it again., ACKNOWLEDGED",
    "Cannot tell whether the statement was committed. It is busy. Try again., UNKNOWN",
    "Could not commit: no answer from Pravega, UNKNOWN",
    "TaskManager is no longer reachable, UNKNOWN"
  })
  void errorIsTakenAtItsWord(String message, Outcome outcome) {
    assertThat(Outcome.ofError(message)).isEqualTo(outcome);
  }

  private Request transfer() {
    return story.move(UPDATE, 0, 1, 10);
  }

  private Request restore(int snapshot) {
    Request restore = story.ask(RESTORE);
    restore.snapshot = snapshot;
    return restore;
  }

  private void assertOnly(String violation) {
    assertThat(story.violations()).singleElement().asString().contains(violation);
  }
}
