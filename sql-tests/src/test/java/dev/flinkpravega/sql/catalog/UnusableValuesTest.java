package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Values that Flink or Pravega would take at first, and fail on later. */
@Tag("every-flink")
class UnusableValuesTest {
  @RegisterExtension final CatalogSession session = new CatalogSession();

  @ParameterizedTest
  @CsvSource({
    "connection.timeout, 999999999 d, at most 36500 d",
    "scan.reader-group.checkpoint-initiate-timeout.interval, 999999999 d, at most 36500 d",
    "scan.discovery.interval, 999999999999 d, at most",
    "stream.retention.time, 999999999999 d, at most",
    "sink.txn-lease-renewal.interval, 999999999999 d, at most",
    "sink.txn-lease-renewal.interval, 0 s, positive",
    "sink.write-ahead.buffer-size, 1 gb, at most 512 MiB",
    "sink.write-ahead.spill-dir, nearby, absolute path"
  })
  void optionIsRefusedWhenTheTableIsDefined(String key, String value, String cause) {
    assertThat(session.failure("CREATE TABLE t (n INT) WITH ('" + key + "' = '" + value + "')"))
        .contains("Invalid value for '" + key + "'", cause);
    assertThat(session.tables()).isEmpty();
  }

  @Test
  void catalogAndProcedureRefuseATimeThatIsTooLong() {
    assertThat(session.failure(catalogWith("'connection.timeout' = '999999999 d'")))
        .contains("'connection.timeout'", "at most 36500 d");
    assertThat(
            session.failure(
                "CALL sys.create_stream(`stream` => '$/s', retention_time => '999999999999 d')"))
        .contains("'retention_time'", "at most");
    assertThat(session.failure("CALL sys.prune_commit_ledger('$/s', '999999999999 d')"))
        .contains("'unused_for'", "at most");
  }

  @Test
  @Tag("extended")
  void longestTimeoutWorks() throws Exception {
    session.option("connection.timeout", "36500 d");
    session.run("CREATE TABLE t (n INT)", "INSERT INTO t VALUES (1)");

    assertThat(session.rows("SELECT * FROM t")).containsExactly("+I[1]");
  }

  @Test
  void noScopeOrStreamIsNamedLikeADirectory() throws Exception {
    for (String name : List.of(".", "..")) {
      for (String statement :
          List.of(
              "CREATE DATABASE `%s`",
              "CREATE TABLE t (n INT) WITH ('stream' = '%s')",
              "CREATE TABLE t (n INT) WITH ('scan.streams' = 'a;%s/b')",
              "CREATE TABLE t (n INT) WITH ('scope' = '%s', 'stream' = 's')",
              "CREATE TABLE t (n INT) WITH ('scan.on-decode-error' = 'dead-letter', 'scan.dead-letter.stream' = '%s')",
              "CALL sys.create_stream('$/%s')",
              "CALL sys.create_stream('%s/s')")) {
        assertThat(session.failure(String.format(statement, name)))
            .as(statement)
            .contains("'" + name + "' is not a valid", "part of a path");
      }
    }
    assertThat(session.failure(catalogWith("'default-database' = '..'")))
        .contains("part of a path");
    assertThat(session.pravega().streams()).isEmpty();

    session.run("CREATE TABLE `..` (n INT)");
    assertThat(session.pravega().streams()).singleElement().asString().startsWith("..-");
  }

  private String catalogWith(String option) {
    return String.format(
        "CREATE CATALOG q WITH ('type' = 'pravega', 'controller-uri' = '%s', %s)",
        session.pravega().controllerUri(), option);
  }
}
