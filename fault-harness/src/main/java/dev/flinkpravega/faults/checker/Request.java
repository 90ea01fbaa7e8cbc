package dev.flinkpravega.faults.checker;

import java.util.List;

/** What a client asked, and what it was told. The fields are those of a line in the record. */
public final class Request {
  /** Its number, which a statement leaves in the rows that it writes. */
  public int mark;

  public String client = "";
  public Action action = Action.SCAN;
  public Table table = Table.ACCOUNTS;
  public int from;
  public int to;
  public int amount;

  /** The one that it reads or restores. */
  public int snapshot;

  public String sql = "";

  /** In nanoseconds, by the one clock of all clients. */
  public long began;

  public long ended = Long.MAX_VALUE;
  public Outcome outcome = Outcome.UNKNOWN;
  public String error = "";
  public List<String> rows = List.of();

  /** The name of its job, which its snapshot has too. */
  public String name() {
    return "request " + mark;
  }

  /** The column that an ALTER adds. */
  public String column() {
    return "c" + mark;
  }

  public boolean succeeded() {
    return outcome == Outcome.ACKNOWLEDGED;
  }

  /** Whether it was acknowledged before the other began. An unknown one may take effect later. */
  boolean precedes(Request other) {
    return succeeded() && ended < other.began;
  }

  @Override
  public String toString() {
    return action + " " + mark;
  }
}
