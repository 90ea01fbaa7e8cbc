package dev.flinkpravega.sql.opinion;

import dev.flinkpravega.sql.SqlSession;
import dev.flinkpravega.sql.catalog.CatalogSession;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Tables of (k, e, a) with a random history: in sealed streams, and as files of their final rows.
 * The key is k. Two rows often share an e for a while, but never in the end.
 */
final class ChangingInputs {
  static final int KEYS = 12;
  static final String COLUMNS = "k BIGINT NOT NULL, e BIGINT NOT NULL, a BIGINT NOT NULL";
  private static final int CHANGES = 60;

  /** The options of each. */
  private static final Map<String, String> TABLES =
      new TreeMap<>(
          Map.of(
              "upserts", "'format' = 'json'",
              "dirty", "'format' = 'json', 'scan.on-decode-error' = 'fail'",
              "packed", "'format' = 'pravega-arrow'",
              "fixed", "'format' = 'pravega-arrow'",
              "captured", "'format' = 'debezium-json'",
              "retracts", "'format' = 'debezium-json', 'scan.changelog-mode' = 'all'"));

  private ChangingInputs() {}

  static void create(long seed, CatalogSession pravega, SqlSession files) throws Exception {
    Random random = new Random(seed);
    for (Map.Entry<String, String> table : TABLES.entrySet()) {
      String name = table.getKey();
      History history = new History(table.getValue().contains("debezium"), random);
      if (name.equals("dirty")) {
        history.events.put("not JSON", "0");
      }
      String columns = "(" + COLUMNS + ", PRIMARY KEY (k) NOT ENFORCED)";
      String options = table.getValue() + ")";
      pravega.run("CREATE TABLE " + name + columns + " WITH ('stream.segments' = '2', " + options);
      // Planning is much quicker without the calls of Pravega's catalog.
      String where = pravega.sql().with(name, "format").replace(")", ", ");
      pravega.run("CREATE TABLE `memory`.`default`." + name + columns + where + options);
      List<String> events = List.copyOf(history.events.keySet());
      int single = table.getValue().contains("arrow") ? CHANGES / 6 : events.size();
      pravega.pravega().write(name, events.subList(0, single), history.events::get);
      if (single < events.size()) {
        Events.pack(
            pravega.sql(),
            name,
            "k BIGINT, e BIGINT, a BIGINT",
            events.subList(single, events.size()));
      }
      pravega.pravega().seal(name);

      List<String> rows =
          history.rows.values().stream().map(History::json).collect(Collectors.toList());
      files.run("CREATE TABLE " + name + " (" + COLUMNS + ")" + Events.inFile(rows, Format.JSON));
    }
  }

  private static final class History {
    /** Each with its routing key. Trailing spaces tell equal events apart. */
    final Map<String, String> events = new LinkedHashMap<>();

    final Map<Integer, int[]> rows = new LinkedHashMap<>();
    private final boolean debezium;

    History(boolean debezium, Random random) {
      this.debezium = debezium;
      for (int i = 0; i < CHANGES; i++) {
        int k = random.nextInt(KEYS);
        boolean deletes = rows.containsKey(k) && random.nextInt(5) == 0;
        change(k, deletes ? null : new int[] {k, random.nextInt(KEYS), random.nextInt(KEYS)});
      }
      // The row that had an e first gives it up last.
      int unused = KEYS;
      for (int[] row : new ArrayList<>(rows.values())) {
        if (rows.values().stream().anyMatch(other -> other != row && other[1] == row[1])) {
          change(row[0], new int[] {row[0], unused++, row[2]});
        }
      }
    }

    private void change(int k, int[] after) {
      int[] before = rows.remove(k);
      if (after != null) {
        rows.put(k, after);
      }
      String event;
      if (debezium) {
        String op = before == null ? "c" : after == null ? "d" : "u";
        event =
            "{\"before\":" + json(before) + ",\"after\":" + json(after) + ",\"op\":\"" + op + "\"}";
      } else {
        event = after == null ? "{\"k\":" + k + ",\"__deleted\":true}" : json(after);
      }
      events.put(event + " ".repeat(events.size()), Integer.toString(k));
    }

    static String json(int[] row) {
      return row == null
          ? "null"
          : String.format("{\"k\":%d,\"e\":%d,\"a\":%d}", row[0], row[1], row[2]);
    }
  }
}
