package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.LocalRegistry;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A statement that writes a table's rows again loses no field that the table does not declare. */
@Tag("extended")
@Tag("every-flink")
class UndeclaredFieldsTest {
  private static final String OSLO = "{\"id\":1,\"city\":\"Oslo\",\"age\":30}";

  @RegisterExtension final CatalogSession session = new CatalogSession();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "UPDATE t SET age = 31",
        "INSERT OVERWRITE t SELECT * FROM t /*+ OPTIONS('scan.on-decode-error' = 'skip') */"
      })
  void statementFailsUntilTheTableHasTheColumn(String statement) throws Exception {
    session.run("CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, age INT)");
    session.pravega().write("t", OSLO);

    assertThat(session.failure(statement)).contains("would lose field 'city'", "Add that column");
    assertThat(session.pravega().readAll("t")).containsExactly(OSLO);

    session.run("ALTER TABLE t ADD city STRING", statement);
    assertThat(session.pravega().readAll("t")).last().asString().contains("\"city\":\"Oslo\"");
  }

  @Test
  void optionAllowsTheLossAndOtherStatementsNeedNone() throws Exception {
    session.run("CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, age INT)");
    session.run("CREATE TABLE other (id INT, age INT)");
    session.pravega().write("t", OSLO, OSLO.replace('1', '2'));

    session.run("DELETE FROM t WHERE id = 2", "INSERT OVERWRITE other SELECT * FROM t");
    session.run("ALTER TABLE t SET ('sink.undeclared-fields' = 'drop')", "UPDATE t SET age = 31");

    assertThat(session.pravega().readAll("other")).containsExactly("{\"id\":1,\"age\":30}");
    assertThat(session.pravega().readAll("t"))
        .last()
        .isEqualTo("{\"id\":1,\"age\":31,\"__deleted\":false}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "json | {'id':1,'gone':null,'homes':[{'zip':1},{'zip':2,'city':'Oslo'}]} | homes.city",
        "debezium-json | {'op':'c','source':{'db':'d'},'after':{'id':1,'city':'Oslo'}} | city",
        "canal-json | {'type':'INSERT','table':'t','data':[{'id':1},{'id':2,'city':'Oslo'}]} | city"
      })
  void fieldIsFoundAtAnyDepth(String format, String event, String field) throws Exception {
    session.run(
        "CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, age INT, homes ARRAY<ROW<zip INT>>) WITH ('format' = '"
            + format
            + "')");
    session.pravega().write("t", event.replace('\'', '"'));

    assertThat(session.failure("UPDATE t SET age = 31"))
        .contains("would lose field '" + field + "'");
  }

  @ParameterizedTest
  @ValueSource(strings = {"Avro", "Json"})
  void registryTableMustHaveEveryFieldOfItsEvents(String schemas) throws Exception {
    String with =
        session
            .sql()
            .with(
                "people",
                "stream.auto-create=true",
                "format=pravega-registry",
                "pravega-registry.uri=" + LocalRegistry.shared().uri(),
                "pravega-registry.namespace=" + session.scope(),
                "pravega-registry.group-id=people",
                "pravega-registry.format=" + schemas);
    session.run(
        "CREATE TEMPORARY TABLE whole (id INT, city STRING, age INT)" + with,
        "CREATE TEMPORARY TABLE part (id INT, age INT)" + with,
        "INSERT INTO whole VALUES (1, 'Oslo', 30)");

    assertThat(session.failure("INSERT OVERWRITE part SELECT id, age + 1 FROM part"))
        .contains("would lose field 'city'");
    session.run("INSERT OVERWRITE whole SELECT id, city, age + 1 FROM whole");

    assertThat(session.rows("SELECT * FROM whole")).containsExactly("+I[1, Oslo, 31]");
  }
}
