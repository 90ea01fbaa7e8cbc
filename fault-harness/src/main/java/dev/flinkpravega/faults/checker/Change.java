package dev.flinkpravega.faults.checker;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One row's event. */
final class Change {
  private static final List<Pattern> FIELDS = List.of(field("k"), field("n"), field("mark"));

  final Row row;
  final boolean deletes;

  /** Under a merge rule, whether it replaces the key's row. */
  final boolean whole;

  Change(Row row, boolean deletes, boolean whole) {
    this.row = row;
    this.deletes = deletes;
    this.whole = whole;
  }

  /** From an event as the stream has it. */
  static Change ofJson(String event) {
    String[] fields =
        FIELDS.stream()
            .map(field -> field.matcher(event))
            .map((Matcher found) -> found.find() ? found.group(1) : "null")
            .toArray(String[]::new);
    return new Change(
        Row.of(fields, 0),
        event.contains("\"__deleted\":true"),
        event.contains("\"__whole\":true"));
  }

  private static Pattern field(String name) {
    return Pattern.compile("\"" + name + "\":(-?\\d+)");
  }

  /** The rows of its key afterwards. */
  List<Row> applyTo(List<Row> before, Table table) {
    if (deletes) {
      return List.of();
    } else if (table == Table.JOURNAL) {
      List<Row> after = new ArrayList<>(before);
      after.add(row);
      after.sort(Row.ORDER);
      return after;
    } else if (table == Table.TOTALS && !whole && !before.isEmpty()) {
      return List.of(new Row(row.key, before.get(0).n + row.n, row.mark));
    }
    return List.of(row);
  }

  @Override
  public String toString() {
    return (deletes ? "the deletion of " : "") + row;
  }
}
