package dev.flinkpravega.faults.clients;

import dev.flinkpravega.faults.checker.Action;
import dev.flinkpravega.faults.checker.Checker;
import dev.flinkpravega.faults.checker.Request;
import dev.flinkpravega.faults.checker.Table;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;

/** Deals requests to the clients from one shuffled deck. Thread-safe. */
public final class Workload {
  /** Beside one of each. */
  private static final List<Action> MORE =
      List.of(
          Action.UPDATE,
          Action.UPDATE,
          Action.UPDATE,
          Action.UPDATE,
          Action.UPDATE,
          Action.UPDATE,
          Action.INSERT,
          Action.INSERT,
          Action.INSERT,
          Action.OVERWRITE,
          Action.RESTORE,
          Action.SCAN,
          Action.SCAN);

  private static final int LARGEST_AMOUNT = 99;
  private static final int RECENT = 3;

  private final RecordFile record;
  private final String database;
  private final Random random;
  private final Deque<Action> deck = new ArrayDeque<>(List.of(Action.MAINTAIN));
  private final Set<Integer> restored = new HashSet<>();
  private final Set<Integer> deleted = new HashSet<>();
  private boolean completing;

  public Workload(RecordFile record, String database, long seed) {
    this.record = record;
    this.database = database;
    random = new Random(seed);
  }

  /** From now on, it deals only what the history still lacks to prove anything. */
  public synchronized void complete() {
    completing = true;
    deck.clear();
  }

  /** A request that needs nothing of an earlier one. */
  public synchronized Request request(Action action, Table table) {
    Request request = new Request();
    request.mark = record.nextMark();
    request.action = action;
    request.table = table;
    request.from = random.nextInt(Table.KEYS);
    request.to = (request.from + 1 + random.nextInt(Table.KEYS - 1)) % Table.KEYS;
    request.amount = 1 + random.nextInt(LARGEST_AMOUNT);
    if (action == Action.INSERT && table == Table.ACCOUNTS) {
      request.from = Table.KEYS + 2 * request.mark;
      request.to = request.from + 1;
    }
    return written(request);
  }

  /** Empty once the history is complete. */
  synchronized Optional<Request> next() {
    if (completing) {
      Set<Action> lacking = Checker.lacking(record.answered());
      deck.retainAll(lacking);
      if (deck.isEmpty()) {
        shuffle(new ArrayList<>(lacking));
      }
    } else if (deck.isEmpty()) {
      List<Action> all = new ArrayList<>(MORE);
      Arrays.stream(Action.values()).filter(Action::isRepeated).forEach(all::add);
      shuffle(all);
    }
    return Optional.ofNullable(deck.poll()).map(this::draw);
  }

  private void shuffle(List<Action> actions) {
    Collections.shuffle(actions, random);
    deck.addAll(actions);
  }

  /** The action, or one that has to come before it. */
  synchronized Request draw(Action action) {
    switch (action) {
      case RESTORE:
        return restore();
      case DELETE:
        return delete();
      case TIME_TRAVEL:
        Request read = request(action, anyOf(Table.values()));
        read.snapshot = 1 + random.nextInt(certainSnapshots(read.table));
        return written(read);
      case ALTER:
      case DESCRIBE:
      case MAINTAIN:
        return request(action, Table.ACCOUNTS);
      case UPDATE:
      case OVERWRITE:
      case COMPACT:
        return request(action, anyOf(Table.ACCOUNTS, Table.ACCOUNTS, Table.TOTALS));
      default:
        return request(action, anyOf(Table.values()));
    }
  }

  /** Each target is the snapshot of another UPDATE, so no two restores give the same rows. */
  private Request restore() {
    List<String> known = knownSnapshots(Table.ACCOUNTS);
    List<Integer> targets =
        known.stream()
            .filter(snapshot -> snapshot.contains(",UPDATE,"))
            .map(snapshot -> Integer.valueOf(snapshot.split(",", 2)[0]))
            .filter(number -> !restored.contains(number))
            .collect(Collectors.toList());
    if (targets.isEmpty()) {
      boolean more = acknowledged(Action.UPDATE, Table.ACCOUNTS).size() > restored.size();
      return request(more ? Action.LIST_SNAPSHOTS : Action.UPDATE, Table.ACCOUNTS);
    }
    Request restore = request(Action.RESTORE, Table.ACCOUNTS);
    restore.snapshot =
        targets.get(targets.size() - 1 - random.nextInt(Math.min(RECENT, targets.size())));
    restored.add(restore.snapshot);
    return written(restore);
  }

  private Request delete() {
    List<Request> inserts = acknowledged(Action.INSERT, Table.ACCOUNTS);
    inserts.removeIf(insert -> deleted.contains(insert.mark));
    if (inserts.isEmpty()) {
      return request(Action.INSERT, Table.ACCOUNTS);
    }
    Request insert = inserts.get(inserts.size() - 1);
    deleted.add(insert.mark);
    Request delete = request(Action.DELETE, Table.ACCOUNTS);
    delete.from = insert.from;
    delete.to = insert.to;
    return written(delete);
  }

  /** How many the table has at least. Its opening took one, and so did each of these. */
  private int certainSnapshots(Table table) {
    int statements =
        acknowledged(Action.INSERT, table).size() + acknowledged(Action.UPDATE, table).size();
    return Math.max(1 + statements, knownSnapshots(table).size());
  }

  private List<String> knownSnapshots(Table table) {
    List<Request> lists = acknowledged(Action.LIST_SNAPSHOTS, table);
    return lists.isEmpty() ? List.of() : lists.get(lists.size() - 1).rows;
  }

  private List<Request> acknowledged(Action action, Table table) {
    return record.answered().stream()
        .filter(one -> one.action == action && one.table == table && one.succeeded())
        .collect(Collectors.toCollection(ArrayList::new));
  }

  private Request written(Request request) {
    request.sql = Sql.of(request, database);
    return request;
  }

  private Table anyOf(Table... tables) {
    return tables[random.nextInt(tables.length)];
  }
}
