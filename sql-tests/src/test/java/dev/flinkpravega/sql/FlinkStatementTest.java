package dev.flinkpravega.sql;

import static dev.flinkpravega.flink.table.FlinkStatement.COMPILE_PLAN;
import static dev.flinkpravega.flink.table.FlinkStatement.EXECUTE_PLAN;
import static dev.flinkpravega.flink.table.FlinkStatement.PARSING_FOR_PLAN;
import static dev.flinkpravega.flink.table.FlinkStatement.PLANNING;
import static dev.flinkpravega.flink.table.FlinkStatement.REMAKING_SOURCE;
import static dev.flinkpravega.flink.table.FlinkStatement.TABLE_AS_SELECT;
import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.flink.table.FlinkStatement;
import dev.flinkpravega.flink.table.OptionHints;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.GenericInMemoryCatalog;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.exceptions.TableNotExistException;
import org.apache.flink.table.factories.Factory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** What the connector reads from Flink's call stack, and what it does where a name is gone. */
@Tag("every-flink")
class FlinkStatementTest {
  private static final String COPY = "INSERT INTO sink SELECT a FROM t";

  @RegisterExtension final SqlSession sql = new SqlSession();
  @TempDir Path folder;

  /** The probes that said yes when Flink called the catalog. The others said no. */
  private final Set<FlinkStatement> seen = EnumSet.noneOf(FlinkStatement.class);

  private final class Witness extends GenericInMemoryCatalog {
    Witness() {
      super("witness");
    }

    @Override
    public CatalogBaseTable getTable(ObjectPath path) throws TableNotExistException {
      ask();
      return super.getTable(path);
    }

    @Override
    public Optional<Factory> getFactory() {
      ask();
      return Optional.empty();
    }
  }

  private void ask() {
    Arrays.stream(FlinkStatement.values()).filter(FlinkStatement::isRunning).forEach(seen::add);
  }

  private Set<FlinkStatement> during(Runnable statement) {
    seen.clear();
    statement.run();
    return Set.copyOf(seen);
  }

  private Set<FlinkStatement> during(String statement) {
    return during(() -> sql.tables().executeSql(statement));
  }

  @Test
  void eachProbeSaysYesToItsStatementAndNoToTheOthers() {
    TableEnvironment tables = sql.tables();
    tables.registerCatalog("witness", new Witness());
    tables.useCatalog("witness");
    tables.executeSql(
        "CREATE TABLE t (a INT, b INT, c INT)" + sql.with("t", "stream.auto-create=true"));
    tables.executeSql("CREATE TABLE sink (a INT) WITH ('connector' = 'blackhole')");
    Path plan = folder.resolve("plan.json");

    assertThat(during(this::ask)).isEmpty();
    assertThat(during("EXPLAIN " + COPY)).containsOnly(PLANNING);
    assertThat(during("EXPLAIN SELECT a FROM t UNION ALL SELECT b FROM t"))
        .containsOnly(PLANNING, REMAKING_SOURCE);
    assertThat(during("COMPILE PLAN '" + plan + "' FOR " + COPY))
        .containsOnly(PLANNING, PARSING_FOR_PLAN, COMPILE_PLAN);
    assertThat(during(() -> tables.compilePlanSql(COPY)))
        .containsOnly(PLANNING, PARSING_FOR_PLAN, COMPILE_PLAN);
    assertThat(during(() -> tables.createStatementSet().addInsertSql(COPY).compilePlan()))
        .containsOnly(PLANNING, COMPILE_PLAN);
    assertThat(during(() -> tables.loadPlan(PlanReference.fromFile(plan)).explain()))
        .containsOnly(PLANNING, EXECUTE_PLAN, REMAKING_SOURCE);
    assertThat(during("EXECUTE PLAN '" + plan + "'"))
        .containsOnly(PLANNING, EXECUTE_PLAN, REMAKING_SOURCE);
    for (String verb : new String[] {"CREATE", "REPLACE"}) {
      assertThat(during(verb + " TABLE made WITH ('connector' = 'blackhole') AS SELECT 1 AS a"))
          .containsOnly(PLANNING, TABLE_AS_SELECT);
    }
  }

  @Test
  void operatorsThatCannotBeSeenAreNotTakenForNone() {
    assertThat(failureOf(FlinkStatement::consumersOfScan)).contains("lacks", "StreamExecSink");
    assertThat(failureOf(() -> new OptionHints(name -> Optional.empty())))
        .contains("lacks", "see a table's hints");
  }

  @Test
  void tableWithATokenIsRefusedWhereCompilingCannotBeSeen() {
    TableEnvironment tables = without("org.apache.flink.table.delegation.Planner");
    tables.executeSql("CREATE TABLE sink (a INT)" + sql.with("sink"));
    tables.executeSql("CREATE TABLE t (a INT)" + sql.with("t"));
    assertThat(tables.explainSql(COPY)).contains("TableSourceScan");

    tables.executeSql(
        "ALTER TABLE t SET ('security.auth-type' = 'Basic', 'security.auth-token' = 'c2VjcmV0')");

    assertThat(failureOf(() -> tables.compilePlanSql(COPY)))
        .contains("lacks org.apache.flink.table.delegation.Planner#compilePlan", "COMPILE PLAN")
        .doesNotContain("c2VjcmV0");
  }

  @Test
  void tableKeepsItsRowsWhereReplacingCannotBeSeen() {
    TableEnvironment tables = without("org.apache.flink.table.api.internal.TableEnvironmentImpl");
    tables.executeSql(
        String.format(
            "CREATE CATALOG p WITH ('type' = 'pravega', 'controller-uri' = '%s',"
                + " 'default-database' = '%s')",
            sql.pravega().controllerUri(), sql.pravega().scope()));
    tables.useCatalog("p");
    try {
      tables.executeSql("CREATE TABLE t (a INT)");
      sql.pravega().write("t", "{\"a\":1}");
      assertThat(tables.explainSql("INSERT INTO t SELECT a FROM t")).contains("TableSourceScan");

      assertThat(failureOf(() -> tables.executeSql("REPLACE TABLE t AS SELECT 2 AS a")))
          .contains("lacks", "#getModifyOperation", "REPLACE TABLE AS");
      assertThat(sql.pravega().readAll("t")).containsExactly("{\"a\":1}");
    } finally {
      tables.getCatalog("p").orElseThrow().close();
    }
  }

  /** A session whose copy of the connector does not find this class, as after a rename in Flink. */
  private static TableEnvironment without(String hidden) {
    ClassLoader loader =
        new ClassLoader(FlinkStatementTest.class.getClassLoader()) {
          @Override
          protected synchronized Class<?> loadClass(String name, boolean resolve)
              throws ClassNotFoundException {
            if (name.equals(hidden)) {
              throw new ClassNotFoundException(name);
            }
            if (!name.matches("dev\\.flinkpravega\\.(sql|flink\\.table)\\..*")) {
              return super.loadClass(name, resolve);
            }
            Class<?> loaded = findLoadedClass(name);
            return loaded == null ? findClass(name) : loaded;
          }

          @Override
          protected Class<?> findClass(String name) throws ClassNotFoundException {
            try (InputStream file = getResourceAsStream(name.replace('.', '/') + ".class")) {
              if (file == null) {
                throw new ClassNotFoundException(name);
              }
              byte[] bytes = file.readAllBytes();
              return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
              throw new ClassNotFoundException(name, e);
            }
          }
        };
    return TableEnvironment.create(
        EnvironmentSettings.newInstance().withClassLoader(loader).build());
  }
}
