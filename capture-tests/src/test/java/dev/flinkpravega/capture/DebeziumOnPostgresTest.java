package dev.flinkpravega.capture;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.local.LocalMiniCluster;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import io.debezium.engine.ChangeEvent;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.util.TestStreamEnvironment;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.ExceptionUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * Puts what Debezium captures from PostgreSQL into a stream, and compares its table with the
 * original.
 */
class DebeziumOnPostgresTest {
  private static final Map<String, String> NO_SCHEMAS =
      Map.of("value.converter.schemas.enable", "false");
  private static final String KEY = "id INT PRIMARY KEY NOT ENFORCED, ";
  private static final String BATCH = "batch";
  private static final String STREAMING = "streaming";

  private static Postgres postgres;
  private static MiniCluster flink;
  private static int databases;

  private final PlainClient pravega = new PlainClient(LocalPravega.shared());
  private final String database = "db" + databases++;
  private Debezium debezium;
  private String definition;

  @BeforeAll
  static void startServers() throws Exception {
    postgres = new Postgres();
    flink = LocalMiniCluster.start(2, Map.of("taskmanager.memory.managed.size", "512 mb"));
  }

  @AfterAll
  static void stopServers() throws Exception {
    if (postgres != null) {
      postgres.close();
    }
    if (flink != null) {
      flink.close();
    }
  }

  @BeforeEach
  void createDatabaseAndStream() throws SQLException {
    postgres.run("postgres", "CREATE DATABASE " + database);
    pravega.createStream("t", 2);
  }

  @AfterEach
  void stopCapturing() throws Exception {
    pravega.close();
    if (debezium != null) {
      debezium.close();
    }
  }

  @Test
  void withDefaultSettingsEveryCommonTypeReadsAsInTheDatabase() throws Exception {
    captureEveryType(Map.of());

    declare(KEY + list(Column.ALL, column -> column.name() + " " + column.flink));
    assertSame(Column.ALL, BATCH);
    assertSame(Column.ALL, STREAMING);
  }

  @Test
  void withoutSchemasAValueIsRightOrItsErrorNamesTheOptionThatMakesItRight() throws Exception {
    captureEveryType(NO_SCHEMAS);
    String columns = KEY + list(Column.ALL, column -> column.name() + " " + column.flink);
    List<Column> clear = new ArrayList<>(Column.ALL);
    List<Column> unclear = new ArrayList<>(Column.ALL);
    clear.removeIf(column -> !column.encoding.isEmpty());
    unclear.removeAll(clear);

    declare(columns);
    assertSame(clear, BATCH);
    for (Column column : unclear) {
      assertFails(
          column.name(),
          "'value.converter.schemas.enable'",
          "'debezium-json.encodings' = '" + column.name() + ":");
    }

    declare(columns, encodings(unclear, column -> column.encoding));
    assertSame(Column.ALL, BATCH);
    assertSame(Column.ALL, STREAMING);
  }

  @Test
  void decimalsThatAreSentAsTextAreNotTakenForBase64() throws Exception {
    run("CREATE TABLE t (id int PRIMARY KEY, n numeric(10, 0), d numeric(6, 2))");
    capture(Map.of("value.converter.schemas.enable", "false", "decimal.handling.mode", "string"));
    run("INSERT INTO t VALUES (1, 1234, -3036.89)");
    forward();

    declare(KEY + "n DECIMAL(10, 0), d DECIMAL(6, 2)");
    assertFails("n", "'n:text'", "'decimal.handling.mode'");
    declare(KEY + "n DECIMAL(10, 0), d DECIMAL(6, 2)", "'debezium-json.encodings' = 'n:text'");
    assertSame("*", "*", BATCH);
  }

  @Test
  void aLargeValueThatAnUpdateLeavesOutIsAnErrorUntilTheWholeRowIsLogged() throws Exception {
    List<List<String>> large =
        List.of(
            List.of("text", "STRING", "repeat('x', 3000)"),
            List.of("bytea", "BYTES", "repeat('x', 3000)::bytea"),
            List.of("jsonb", "STRING", "to_jsonb(repeat('x', 3000))"),
            List.of("text[]", "ARRAY<STRING>", "array_fill('x'::text, '{900}')"),
            List.of("uuid[]", "ARRAY<STRING>", "array_fill(md5('x')::uuid, '{900}')"),
            List.of("int[]", "ARRAY<INT>", "array_fill(1, '{900}')"),
            List.of("float8[]", "ARRAY<DOUBLE>", "array_fill(1, '{900}')"));
    Function<List<String>, String> name = column -> "c" + large.indexOf(column);
    run("CREATE TABLE t (id int PRIMARY KEY, n int)");
    for (List<String> column : large) {
      run(
          "ALTER TABLE t ADD " + name.apply(column) + " " + column.get(0),
          "ALTER TABLE t ALTER " + name.apply(column) + " SET STORAGE EXTERNAL");
    }
    run("INSERT INTO t VALUES (1, 1, " + list(large, column -> column.get(2)) + ")");
    capture(Map.of());
    run("UPDATE t SET n = 2");
    forward();

    String columns = KEY + "n INT, " + list(large, each -> name.apply(each) + " " + each.get(1));
    declare(columns);
    assertSame("id, n", "id, n", BATCH);
    for (List<String> column : large) {
      assertFails(name.apply(column), "left out the large value", "REPLICA IDENTITY to FULL");
    }

    run("ALTER TABLE t REPLICA IDENTITY FULL", "UPDATE t SET n = n", "UPDATE t SET id = 2");
    forward();
    pravega.createStream("dead", 1);
    declare(
        columns, "'scan.on-decode-error' = 'dead-letter'", "'scan.dead-letter.stream' = 'dead'");
    assertSame("*", "*", BATCH);
    assertThat(pravega.readAll("dead")).hasSize(1);
  }

  @Test
  void aTableWithoutAKeyRefusesADeletionThatMayHoldOnlyTheKey() throws Exception {
    run(
        "CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL)",
        "INSERT INTO t VALUES (1, 5), (2, 6)");
    capture(NO_SCHEMAS);
    run("DELETE FROM t WHERE id = 1");
    forward();

    declare("id INT, n INT");
    assertFails("SUM(n)", "holds only the row's key by default", "Declare a PRIMARY KEY");
    declare(KEY + "n INT");
    assertSame("SUM(n)", "SUM(n)", STREAMING);
  }

  @Test
  void wholeRowsBeforeEachChangeNeedNoKey() throws Exception {
    run(
        "CREATE TABLE t (id int, d numeric(6, 2), ts timestamp)",
        "ALTER TABLE t REPLICA IDENTITY FULL",
        "INSERT INTO t VALUES (1, 1.5, now()), (2, NULL, now()), (3, 0, NULL), (3, 0, NULL)");
    capture(Map.of());
    run("UPDATE t SET d = d + 1", "DELETE FROM t WHERE id = 2", "UPDATE t SET id = 4 WHERE id = 1");
    forward();

    declare("id INT, d DECIMAL(6, 2), ts TIMESTAMP(6)", "'scan.changelog-mode' = 'all'");
    assertSame("*", "*", STREAMING);
  }

  @Test
  void whatDebeziumChangesOrDropsByDefaultArrivesWithTheAdvisedSettings() throws Exception {
    run(
        "CREATE TABLE t (id int PRIMARY KEY, n int DEFAULT 7, d numeric(6, 2))",
        "INSERT INTO t VALUES (1, NULL, 'NaN')");
    capture(
        Map.of(
            "value.converter.replace.null.with.default", "false",
            "decimal.handling.mode", "double",
            "skipped.operations", "none"));
    run("INSERT INTO t VALUES (2, NULL, 'NaN'), (3, DEFAULT, 1.5)");
    forward();

    declare(KEY + "n INT, d DOUBLE");
    assertSame("*", "id, n, d::float8", BATCH);

    run("TRUNCATE t");
    forward();
    assertFails("*", "truncation");
  }

  /** A snapshot that has every value, then insertions, updates, deletions and changes of key. */
  private void captureEveryType(Map<String, String> settings) throws SQLException {
    run(
        "CREATE TYPE mood AS ENUM ('calm', 'cross')",
        "CREATE TABLE t (id int PRIMARY KEY, "
            + list(Column.ALL, column -> column.name() + " " + column.postgres)
            + ")");
    // Rows 0 to 5 stay as the snapshot has them, and 6 to 11 as they are inserted.
    for (int id : List.of(0, 1, 2, 3, 4, 5, 12, 13, 14, 15, 16, 17)) {
      insert(id, column -> column.literal(id));
    }
    capture(settings);
    for (int id : List.of(6, 7, 8, 9, 10, 11)) {
      insert(id, column -> column.literal(id));
    }
    Random random = new Random(7);
    List<Integer> live = IntStream.range(12, 18).boxed().collect(toList());
    for (int step = 0; step < 80; step++) {
      int id = live.get(random.nextInt(live.size()));
      int next = 100 + step;
      if (step % 5 == 0) {
        insert(next, column -> column.literal(random));
        live.add(next);
      } else if (step % 10 == 1) {
        run("DELETE FROM t WHERE id = " + id);
        live.remove((Integer) id);
      } else if (step % 5 == 2) {
        run("UPDATE t SET id = " + next + " WHERE id = " + id);
        live.set(live.indexOf(id), next);
      } else {
        Function<Column, String> value =
            column -> random.nextBoolean() ? column.name() : column.literal(random);
        run(
            "UPDATE t SET "
                + list(Column.ALL, column -> column.name() + " = " + value.apply(column))
                + " WHERE id = "
                + id);
      }
    }
    String events = String.join("\n", forward());
    assertThat(events)
        .contains("\"op\":\"r\"", "\"op\":\"c\"", "\"op\":\"u\"", "\"op\":\"d\"", "\n\n");
    assertThat(events.contains("\"payload\"")).isEqualTo(settings.isEmpty());
  }

  private void insert(int id, Function<Column, String> value) throws SQLException {
    run("INSERT INTO t VALUES (" + id + ", " + list(Column.ALL, value) + ")");
  }

  private void run(String... statements) throws SQLException {
    postgres.run(database, statements);
  }

  private void capture(Map<String, String> settings) throws SQLException {
    debezium = new Debezium(postgres, database, settings);
  }

  /** Writes the new events under their keys. A tombstone becomes an empty event. */
  private List<String> forward() throws SQLException {
    List<ChangeEvent<String, String>> events = debezium.take("t");
    List<String> values =
        events.stream().map(event -> event.value() == null ? "" : event.value()).collect(toList());
    pravega.write("t", values.size(), i -> String.valueOf(events.get(i).key()), values::get);
    return values;
  }

  private void declare(String columns, String... options) {
    definition =
        String.format(
            "CREATE TABLE t (%s) WITH (%s 'connector' = 'pravega', 'controller-uri' = '%s', 'scope' = '%s', 'stream' = 't', 'format' = 'debezium-json', 'scan.bounded.mode' = 'latest')",
            columns,
            options.length == 0 ? "" : String.join(", ", options) + ",",
            pravega.controllerUri(),
            pravega.scope());
  }

  private static String encodings(List<Column> columns, Function<Column, String> encoding) {
    return "'debezium-json.encodings' = '"
        + list(columns, column -> column.name() + ":" + encoding.apply(column))
        + "'";
  }

  private TableResult query(String columns, String mode) {
    Configuration settings =
        Configuration.fromMap(
            Map.of(
                "execution.runtime-mode", mode,
                "parallelism.default", "1",
                "restart-strategy.type", "none",
                "table.local-time-zone", "Asia/Kolkata"));
    TableEnvironment tables =
        StreamTableEnvironment.create(
            new TestStreamEnvironment(flink, new Configuration(), 1, List.of(), List.of()),
            EnvironmentSettings.newInstance().withConfiguration(settings).build());
    tables.executeSql(definition);
    return tables.executeSql("SELECT " + columns + " FROM t");
  }

  /** What is left when all the result's changes have been applied. */
  private static List<List<Object>> rows(TableResult result) {
    List<List<Object>> rows = new ArrayList<>();
    result
        .collect()
        .forEachRemaining(
            row -> {
              List<Object> values = new ArrayList<>();
              for (int i = 0; i < row.getArity(); i++) {
                values.add(Values.ofFlink(row.getField(i)));
              }
              if (row.getKind() == RowKind.INSERT || row.getKind() == RowKind.UPDATE_AFTER) {
                rows.add(values);
              } else {
                assertThat(rows.remove(values)).as("%s takes back a row", row).isTrue();
              }
            });
    return rows;
  }

  private void assertFails(String column, String... words) {
    assertThatThrownBy(() -> rows(query(column, STREAMING)))
        .satisfies(
            failure -> assertThat(ExceptionUtils.stringifyException(failure)).contains(words));
  }

  private void assertSame(List<Column> columns, String mode) throws SQLException {
    assertSame(
        "id, " + list(columns, Column::name),
        "id, " + list(columns, column -> String.format(column.selection, column.name())),
        mode);
  }

  private void assertSame(String inFlink, String inPostgres, String mode) throws SQLException {
    TableResult result = query(inFlink, mode);
    List<DataType> types = result.getResolvedSchema().getColumnDataTypes();
    List<List<Object>> expected = new ArrayList<>();
    try (Connection connection = postgres.connect(database);
        ResultSet row =
            connection.createStatement().executeQuery("SELECT " + inPostgres + " FROM t")) {
      while (row.next()) {
        List<Object> values = new ArrayList<>();
        for (int i = 0; i < types.size(); i++) {
          values.add(Values.ofDatabase(row, i + 1, types.get(i).getLogicalType()));
        }
        expected.add(values);
      }
    }
    assertThat(rows(result)).isNotEmpty().containsExactlyInAnyOrderElementsOf(expected);
  }

  private static <T> String list(List<T> items, Function<T, String> text) {
    return items.stream().map(text).collect(joining(", "));
  }
}
