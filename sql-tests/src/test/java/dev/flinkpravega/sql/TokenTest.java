package dev.flinkpravega.sql;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.StatementSet;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.TableEnvironment;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("every-flink")
class TokenTest {
  private static final String TOKEN = "c2VjcmV0OnNlY3JldA==";
  private static final String BASIC = "security.auth-type=Basic";

  @RegisterExtension final SqlSession sql = new SqlSession();

  @Test
  void planThatWouldHoldATokenIsRefused(@TempDir Path folder) throws Exception {
    sql.table("secret", "n INT", BASIC, "security.auth-token=" + TOKEN);
    sql.table("plain", "n INT");
    Path file = folder.resolve("plan.json");
    String read = "INSERT INTO plain SELECT n FROM secret";
    String write = "INSERT INTO secret SELECT n FROM plain";
    TableDescriptor anonymous =
        TableDescriptor.forConnector("pravega")
            .schema(Schema.newBuilder().column("n", "INT").build())
            .format("json")
            .option("stream", "a/b")
            .option("security.auth-type", "Basic")
            .option("security.auth-token", TOKEN)
            .build();

    assertThat(
            new String[] {
              failureOf(() -> sql.run("COMPILE PLAN '" + file + "' FOR " + read)),
              failureOf(() -> sql.run("COMPILE PLAN '" + file + "' FOR " + write)),
              failureOf(() -> sql.run("COMPILE AND EXECUTE PLAN '" + file + "' FOR " + read)),
              failureOf(() -> sql.tables().compilePlanSql(read)),
              failureOf(() -> sql.tables().createStatementSet().addInsertSql(read).compilePlan()),
              failureOf(() -> sql.tables().from(anonymous).insertInto("plain").compilePlan())
            })
        .allSatisfy(
            text -> assertThat(text).contains("'security.auth-token-file'").doesNotContain(TOKEN));
    assertThat(file).doesNotExist();
    assertThat(sql.rows("EXPLAIN " + read).get(0)).contains("secret");
  }

  @Test
  void tokenInAHintIsRefusedOnATableOfAnyCatalog(@TempDir Path folder) throws Exception {
    sql.run(
        "CREATE TEMPORARY TABLE t (n INT PRIMARY KEY NOT ENFORCED)"
            + sql.with("t", BASIC, "security.auth-token=b3duOm93bg=="));
    sql.table("plain", "n INT, now AS PROCTIME()");
    sql.run("CREATE TEMPORARY TABLE log (n INT)" + sql.with("log", BASIC));
    sql.run("CREATE TABLE hole (n INT) WITH ('connector' = 'blackhole')");
    String hint = " /*+ OPTIONS('security.auth-token' = '" + TOKEN + "') */ ";
    String read = "INSERT INTO hole SELECT n FROM t";
    String write = "INSERT INTO log" + hint + "VALUES (1)";
    String lookUp =
        "INSERT INTO plain SELECT t.n FROM plain p JOIN t"
            + hint
            + "FOR SYSTEM_TIME AS OF p.now ON p.n = t.n";
    Path file = folder.resolve("plan.json");
    String compile = "COMPILE PLAN '" + file + "' FOR ";

    assertThat(
            List.of(
                compile + read + hint,
                compile + write,
                compile + lookUp,
                "EXPLAIN " + read + hint,
                "EXPLAIN " + write,
                read + hint,
                write))
        .allSatisfy(
            statement ->
                assertThat(failureOf(() -> sql.tables().executeSql(statement)))
                    .contains("'security.auth-token-file'")
                    .doesNotContain(TOKEN));
    assertThat(file).doesNotExist();
    StatementSet parsed = sql.tables().createStatementSet().addInsertSql(read + hint);
    assertThat(failureOf(parsed::compilePlan)).contains("'security.auth-token-file'");

    sql.run(compile + read);
    assertThat(Files.readString(file)).doesNotContain("b3duOm93bg");
  }

  @Test
  void batchStatementSetIsNoWayAround() {
    TableEnvironment batch = TableEnvironment.create(EnvironmentSettings.inBatchMode());
    batch.executeSql(
        "CREATE TABLE secret (n INT)" + sql.with("secret", BASIC, "security.auth-token=" + TOKEN));
    batch.executeSql("CREATE TABLE plain (n INT) WITH ('connector' = 'blackhole')");
    StatementSet set =
        batch.createStatementSet().addInsertSql("INSERT INTO plain SELECT n FROM secret");

    // Flink 1.20 compiles no batch plans.
    assertThat(failureOf(set::compilePlan))
        .containsAnyOf("'security.auth-token-file'", "not supported in batch mode")
        .doesNotContain(TOKEN);
  }

  @Test
  void planHoldsOnlyThePathOfATokenFileAndABadFileIsNamedByItsOption(@TempDir Path folder)
      throws Exception {
    Path file = Files.writeString(folder.resolve("token"), TOKEN + "\n" + TOKEN);
    sql.table("t", "n INT", BASIC, "security.auth-token-file=" + file);
    String insert = "INSERT INTO t VALUES (1)";

    assertThat(sql.tables().compilePlanSql(insert).asJsonString())
        .contains(file.toString())
        .doesNotContain(TOKEN);
    assertThat(failureOf(() -> sql.run(insert))).contains("one line").doesNotContain(TOKEN);

    sql.table("t", "n INT", BASIC, "security.auth-token-file=" + TOKEN);
    assertThat(failureOf(() -> sql.run(insert)))
        .contains("Cannot read the file in 'security.auth-token-file'")
        .doesNotContain(TOKEN);
    sql.table("t", "n INT", BASIC, "security.auth-token-file=a", "security.auth-token=b");
    assertThat(failureOf(() -> sql.run(insert))).contains("Keep one");
    sql.table("t", "n INT", "security.auth-token-file=a");
    assertThat(failureOf(() -> sql.run(insert))).contains("need each other");
  }
}
