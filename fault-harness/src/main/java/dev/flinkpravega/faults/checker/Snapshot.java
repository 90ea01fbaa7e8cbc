package dev.flinkpravega.faults.checker;

import java.util.ArrayList;
import java.util.List;

/** One of a table's snapshots, as the table itself tells of it. */
final class Snapshot {
  final String operation;
  final String job;

  /** Since the snapshot before. */
  final List<Change> changes;

  final Rows rows;
  final Rows ofStatements;

  private Snapshot(String operation, String job, List<Change> changes, Rows rows) {
    this.operation = operation;
    this.job = job;
    this.changes = changes;
    this.rows = rows;
    ofStatements = rows.ofStatements();
  }

  /**
   * All snapshots by their numbers. Number 0 is the empty table, and a last one has the changes
   * that came after all others.
   *
   * @param listed number, operation and job's name, from 1 on and without a gap
   * @param changes number or NULL, row kind, the three columns, and whether the event is whole
   */
  static List<Snapshot> all(Table table, List<String> listed, List<String> changes) {
    List<List<Change>> byNumber = new ArrayList<>();
    for (int number = 0; number <= listed.size() + 1; number++) {
      byNumber.add(new ArrayList<>());
    }
    for (String change : changes) {
      String[] fields = change.split(",", -1);
      int number = fields[0].equals("null") ? listed.size() + 1 : Integer.parseInt(fields[0]);
      byNumber
          .get(number)
          .add(new Change(Row.of(fields, 2), fields[1].equals("-D"), fields[5].equals("true")));
    }
    List<Snapshot> all = new ArrayList<>(List.of(new Snapshot("", "", List.of(), Rows.NONE)));
    for (int number = 1; number < byNumber.size(); number++) {
      String[] fields = (number <= listed.size() ? listed.get(number - 1) : ",,").split(",", 3);
      List<Change> own = byNumber.get(number);
      all.add(new Snapshot(fields[1], fields[2], own, all.get(number - 1).rows.with(own, table)));
    }
    return all;
  }
}
