package dev.flinkpravega.faults.checker;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** A history of one table, told request by request. Each begins after the last has ended. */
final class Story {
  private final Table table;
  final List<Request> requests = new ArrayList<>();
  final List<String> snapshots = new ArrayList<>();
  final List<String> changes = new ArrayList<>();
  final List<String> stream = new ArrayList<>();
  final List<String> mirror = new ArrayList<>();
  final List<String> streamed = new ArrayList<>();

  /** It begins with request 1, which gives keys 0 to 4 their 1000 each in snapshot 1. */
  Story(Table table) {
    this.table = table;
    commit(ask(Action.OPEN), "0,1000,1", "1,1000,1", "2,1000,1", "3,1000,1", "4,1000,1");
  }

  Request ask(Action action, String... rows) {
    Request request = new Request();
    request.mark = requests.size() + 1;
    request.table = table;
    request.action = action;
    request.began = 10L * request.mark;
    request.ended = request.began + 5;
    request.outcome = Outcome.ACKNOWLEDGED;
    request.rows = List.of(rows);
    requests.add(request);
    return request;
  }

  Request move(Action action, int from, int to, int amount) {
    Request request = ask(action);
    request.from = from;
    request.to = to;
    request.amount = amount;
    return request;
  }

  /** A read of the opening rows, of which these have been replaced, and of any further ones. */
  Request read(Action action, String... changed) {
    List<String> rows = new ArrayList<>(List.of(changed));
    for (int key = 0; key < Table.KEYS; key++) {
      String start = key + ",";
      if (rows.stream().noneMatch(row -> row.startsWith(start))) {
        rows.add(start + "1000,1");
      }
    }
    return ask(action, rows.toArray(String[]::new));
  }

  void commit(Request statement, String... events) {
    snapshot(statement.action.operation, statement.name(), events);
  }

  /** An event is k, n and mark, and may end in " deleted" or " whole". */
  void snapshot(String operation, String job, String... events) {
    int number = snapshots.size() + 1;
    snapshots.add(number + "," + operation + "," + job);
    for (String event : events) {
      String row = event.split(" ")[0];
      boolean deleted = event.endsWith("deleted");
      changes.add(number + (deleted ? ",-D," : ",+U,") + row + "," + event.endsWith("whole"));
      stream.add(json(event));
      List<Row> now =
          Rows.NONE
              .with(StreamRules.changesOf(stream), table)
              .at(Integer.parseInt(row.split(",")[0]));
      mirror.add(
          json(table == Table.TOTALS ? now.get(0).toString().replaceAll("[()]", "") : event));
    }
  }

  static String json(String event) {
    String[] fields = event.split("[, ]");
    return String.format(
        "{\"k\":%s,\"n\":%s,\"mark\":%s,\"__deleted\":%s,\"__whole\":%s}",
        fields[0], fields[1], fields[2], event.endsWith("deleted"), event.endsWith("whole"));
  }

  List<String> violations() {
    ask(Action.LIST_SNAPSHOTS).rows = snapshots;
    ask(Action.LIST_CHANGES).rows = changes;
    ask(Action.READ_STREAM).rows = stream;
    ask(Action.READ_MIRROR).rows = mirror;
    ask(Action.STREAMING_WRITE).rows = streamed;
    return Checker.violations(table, requests).stream()
        .map(text -> text.substring(text.indexOf(", ") + 2))
        .collect(Collectors.toList());
  }
}
