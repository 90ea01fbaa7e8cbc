package dev.flinkpravega.sql.merging;

import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** What docs/merging.md says of each rule, in none of the connector's code. */
final class Model {
  static final List<String> NAMES = List.of("k", "a", "b", "c", "d", "e");
  static final String COLUMNS = "k INT, a INT, b INT, c STRING, d INT, e STRING";
  static final int SEQUENCE = 2;

  enum Rule {
    PARTIAL_UPDATE("'merge-engine' = 'partial-update'"),
    AGGREGATION(
        "'merge-engine' = 'aggregation', 'fields.a.aggregate-function' = 'sum',"
            + " 'fields.b.aggregate-function' = 'min', 'fields.c.aggregate-function' = 'last_value',"
            + " 'fields.d.aggregate-function' = 'max'"),
    FIRST_ROW("'merge-engine' = 'first-row'"),
    SEQUENCE("'sequence.field' = 'b'");

    final String options;

    Rule(String options) {
      this.options = options;
    }
  }

  /** An event, or a row of an INSERT. */
  static final class Change {
    final Object[] values;

    /** Null if it names none. */
    List<String> columns;

    boolean whole;
    boolean deleted;

    Change(Object[] values) {
      this.values = values;
    }

    int key() {
      return (Integer) values[0];
    }

    String json() {
      StringJoiner fields = new StringJoiner(",", "{", "}");
      for (int i = 0; i < values.length; i++) {
        if (values[i] != null) {
          String quote = values[i] instanceof String ? "\"" : "";
          fields.add("\"" + NAMES.get(i) + "\":" + quote + values[i] + quote);
        }
      }
      if (columns != null) {
        fields.add("\"__columns\":\"" + String.join(",", columns) + "\"");
      }
      if (whole) {
        fields.add("\"__whole\":true");
      }
      if (deleted) {
        fields.add("\"__deleted\":true");
      }
      return fields.toString();
    }
  }

  final Rule rule;
  final Map<Integer, Object[]> rows = new TreeMap<>();

  /** The sequence values of deleted keys. */
  private final Map<Integer, Integer> deletedAt = new TreeMap<>();

  /** Every row that the table has had. */
  final Set<String> ever = new HashSet<>();

  Model(Rule rule) {
    this.rule = rule;
  }

  Model copy() {
    Model copy = new Model(rule);
    copy.become(this);
    return copy;
  }

  void become(Model other) {
    rows.clear();
    deletedAt.clear();
    other.rows.values().forEach(this::put);
    deletedAt.putAll(other.deletedAt);
  }

  void put(Object[] row) {
    rows.put((Integer) row[0], row);
    deletedAt.remove((Integer) row[0]);
    ever.add(Arrays.toString(row));
  }

  /** As DELETE does. */
  void delete(int key) {
    Object[] row = rows.remove(key);
    if (rule == Rule.SEQUENCE) {
      deletedAt.put(key, (Integer) row[SEQUENCE]);
    }
  }

  void apply(Change change) {
    int key = change.key();
    Object[] old = rows.get(key);
    if (rule == Rule.SEQUENCE) {
      Integer highest = old == null ? deletedAt.get(key) : (Integer) old[SEQUENCE];
      if (change.whole || highest == null || (Integer) change.values[SEQUENCE] >= highest) {
        put(change.values, change.deleted, !change.whole || change.columns != null);
      }
    } else if (change.deleted && !change.whole && rule == Rule.PARTIAL_UPDATE) {
      clear(key, change.columns == null ? NAMES : change.columns);
    } else if (change.whole || change.deleted) {
      put(change.values, change.deleted, false);
    } else if (rule != Rule.FIRST_ROW) {
      put(merged(old == null ? new Object[NAMES.size()] : old.clone(), change));
    } else if (old == null) {
      put(change.values);
    }
  }

  private void put(Object[] row, boolean deleted, boolean remembered) {
    if (!deleted) {
      put(row);
      return;
    }
    rows.remove((Integer) row[0]);
    deletedAt.compute((Integer) row[0], (key, old) -> remembered ? (Integer) row[SEQUENCE] : null);
  }

  private void clear(int key, List<String> columns) {
    Object[] row = rows.containsKey(key) ? rows.remove(key).clone() : new Object[NAMES.size()];
    columns.forEach(name -> row[NAMES.indexOf(name)] = null);
    row[0] = key;
    if (Arrays.stream(row).filter(Objects::nonNull).count() > 1) {
      put(row);
    }
  }

  private Object[] merged(Object[] row, Change part) {
    row[0] = part.key();
    for (String name : part.columns == null ? NAMES : part.columns) {
      int i = NAMES.indexOf(name);
      Object value = part.values[i];
      if (rule == Rule.PARTIAL_UPDATE) {
        row[i] = value != null || part.columns != null ? value : row[i];
      } else if (name.equals("c") || row[i] == null) {
        row[i] = value;
      } else if (value != null && name.equals("a")) {
        row[i] = (Integer) row[i] + (Integer) value;
      } else if (value != null && name.equals("b")) {
        row[i] = Math.min((Integer) row[i], (Integer) value);
      } else if (value != null && name.equals("d")) {
        row[i] = Math.max((Integer) row[i], (Integer) value);
      } else if (value != null) {
        row[i] = value;
      }
    }
    return row;
  }

  /** As a batch query shows them. */
  List<String> shown() {
    return shown(row -> row);
  }

  /** The query gives null for a row that it leaves out. */
  List<String> shown(UnaryOperator<Object[]> query) {
    return rows.values().stream()
        .map(query)
        .filter(Objects::nonNull)
        .map(row -> "+I" + Arrays.toString(row))
        .collect(Collectors.toList());
  }
}
