package dev.flinkpravega.faults.checker;

/** What a client can ask for. */
public enum Action {
  /** The INSERT that gives each key its opening balance. */
  OPEN("INSERT"),
  /** Two rows, of which one has the amount and the other owes it. */
  INSERT("INSERT"),
  /** Moves the amount between two keys. */
  UPDATE("UPDATE"),
  /** Removes the two rows of an INSERT. */
  DELETE("DELETE"),
  /** Moves the amount, and marks all keys between which money moves. */
  OVERWRITE("OVERWRITE"),
  RESTORE("RESTORE"),
  /** Adds a column that is named after the mark. */
  ALTER(""),
  COMPACT(""),
  SCALE(""),
  MAINTAIN(""),
  SCAN(""),
  /** A lookup join, which leaves out the keys that an INSERT has added. */
  LOOKUP(""),
  TIME_TRAVEL(""),
  LIST_SNAPSHOTS(""),
  DESCRIBE(""),
  /** The job that writes rows 1, 2, 3 and so on to each of its keys. Its answer is how many. */
  STREAMING_WRITE(""),
  /** This and the next two come once, after all writing has ended. */
  LIST_CHANGES(""),
  /** By a plain client. */
  READ_STREAM(""),
  READ_MIRROR("");

  /** That of the statement's snapshot. */
  final String operation;

  Action(String operation) {
    this.operation = operation;
  }

  public boolean changesRows() {
    return !operation.isEmpty();
  }

  /** Whether clients ask for it again and again. */
  public boolean isRepeated() {
    return this != OPEN && compareTo(STREAMING_WRITE) < 0;
  }
}
