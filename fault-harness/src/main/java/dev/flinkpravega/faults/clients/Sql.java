package dev.flinkpravega.faults.clients;

import dev.flinkpravega.faults.checker.Request;
import dev.flinkpravega.faults.checker.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The clients' tables, statements and streaming jobs. */
public final class Sql {
  /** The streaming writer has the keys from -1 down to minus this. */
  public static final int STREAMED_KEYS = 4;

  private static final String KEYED = " (k INT PRIMARY KEY NOT ENFORCED, n INT, mark INT";
  private static final String KEYLESS = " (k INT, n INT, mark INT";

  private Sql() {}

  public static List<String> tables() {
    return List.of(
        // With a spare column, the streaming jobs have the same operators after an ALTER as before.
        "CREATE TABLE accounts" + KEYED + ", spare INT)",
        "CREATE TABLE totals"
            + KEYED
            + ") WITH ('merge-engine' = 'aggregation', 'fields.n.aggregate-function' = 'sum')",
        "CREATE TABLE journal" + KEYLESS + ") WITH ('sink.routing-key.field.name' = 'k')",
        "CREATE TABLE " + Table.ACCOUNTS.mirror() + KEYED + ")",
        "CREATE TABLE " + Table.TOTALS.mirror() + KEYED + ")",
        "CREATE TABLE " + Table.JOURNAL.mirror() + KEYLESS + ")");
  }

  /** One job that writes the query's rows to all tables. */
  public static String writer(String query) {
    List<String> inserts = new ArrayList<>();
    for (Table table : Table.values()) {
      inserts.add("INSERT INTO " + table + " (k, n, mark) " + query);
    }
    return statementSet(inserts);
  }

  /** One job that mirrors all tables. */
  public static String mirror(String sourceOptions) {
    List<String> inserts = new ArrayList<>();
    for (Table table : Table.values()) {
      inserts.add(
          String.format(
              "INSERT INTO %s SELECT k, n, mark FROM %s /*+ OPTIONS(%s) */",
              table.mirror(), table, sourceOptions));
    }
    return statementSet(inserts);
  }

  private static String statementSet(List<String> inserts) {
    return "EXECUTE STATEMENT SET BEGIN " + String.join("; ", inserts) + "; END";
  }

  static String of(Request request, String database) {
    return String.format(
        Locale.ROOT,
        template(request),
        request.table,
        request.mark,
        request.from,
        request.to,
        request.amount,
        request.snapshot,
        database);
  }

  private static String template(Request request) {
    String moved = "n + CASE k WHEN %3$d THEN -%5$d WHEN %4$d THEN %5$d ELSE 0 END";
    switch (request.action) {
      case OPEN:
        return "INSERT INTO %1$s (k, n, mark) VALUES "
            + rows(0, ", " + Table.OPENING_BALANCE + ", %2$d");
      case INSERT:
        return "INSERT INTO %1$s (k, n, mark) VALUES (%3$d, -%5$d, %2$d), (%4$d, %5$d, %2$d)";
      case UPDATE:
        return "UPDATE %1$s SET n = " + moved + ", mark = %2$d WHERE k IN (%3$d, %4$d)";
      case DELETE:
        return "DELETE FROM %1$s WHERE k IN (%3$d, %4$d)";
      case OVERWRITE:
        return "INSERT OVERWRITE %1$s (k, n, mark) SELECT k, "
            + moved
            + (", IF(k >= 0 AND k < " + Table.KEYS + ", %2$d, mark) FROM %1$s");
      case RESTORE:
        return "CALL sys.restore_table('%7$s.%1$s', %6$d)";
      case ALTER:
        return "ALTER TABLE %1$s ADD " + request.column() + " INT";
      case COMPACT:
        return "CALL sys.compact_table('%7$s.%1$s')";
      case SCALE:
        return "CALL sys.scale_stream('%7$s.%1$s', " + (1 + request.amount % 3) + ")";
      case MAINTAIN:
        return "CALL sys.maintain('%7$s')";
      case SCAN:
        return "SELECT k, n, mark FROM %1$s";
      case LOOKUP:
        return "SELECT t.k, t.n, t.mark FROM (SELECT k, PROCTIME() AS arrival FROM (VALUES "
            + rows(-STREAMED_KEYS, "")
            + ") AS v(k)) AS p JOIN %1$s FOR SYSTEM_TIME AS OF p.arrival AS t ON p.k = t.k";
      case TIME_TRAVEL:
        return "SELECT k, n, mark FROM %1$s /*+ OPTIONS('scan.snapshot-id' = '%6$d') */";
      case LIST_SNAPSHOTS:
        return "SELECT snapshot_id, operation, job_name FROM `%1$s$snapshots`";
      case LIST_CHANGES:
        return "SELECT snapshot_id, row_kind, k, n, mark, "
            + (request.table == Table.TOTALS ? "`__whole`" : "FALSE")
            + " FROM `%1$s$changes`";
      case DESCRIBE:
        return "DESCRIBE %1$s";
      default:
        return "";
    }
  }

  private static String rows(int firstKey, String otherValues) {
    return IntStream.range(firstKey, Table.KEYS)
        .mapToObj(key -> "(" + key + otherValues + ")")
        .collect(Collectors.joining(", "));
  }
}
