package dev.flinkpravega.faults;

import java.util.List;
import java.util.Locale;
import java.util.Random;

/** A batch statement, and what strikes it when. Any thirty in a row have every combination. */
final class BatchFault {
  enum Statement {
    INSERT,
    REPLACE,
    OVERWRITE,
    UPDATE,
    DELETE
  }

  enum Blow {
    /** The job may restart, and must then finish. */
    TASK_MANAGER_KILLED,
    /** The job may not restart. */
    TASK_MANAGER_KILLED_FOR_GOOD,
    JOB_MANAGER_KILLED
  }

  final Statement statement;
  final Blow blow;

  /** Whether it waits for the committer, and not only for the writers. */
  final boolean atCommit;

  final int delayMillis;
  final int choice;

  BatchFault(long number, Random random) {
    statement = List.of(Statement.values()).get(Math.floorMod(number, 5));
    blow = List.of(Blow.values()).get(Math.floorMod(number, 3));
    atCommit = Math.floorMod(number, 2) == 1;
    delayMillis = random.nextInt(atCommit ? 150 : 600);
    choice = random.nextInt(Integer.MAX_VALUE);
  }

  /** Its kind, by which it is counted. */
  @Override
  public String toString() {
    return (blow + " in a batch " + statement).toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
