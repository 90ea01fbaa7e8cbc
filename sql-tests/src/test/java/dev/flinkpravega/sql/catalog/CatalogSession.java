package dev.flinkpravega.sql.catalog;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.sql.SqlSession;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestExecutionExceptionHandler;

/** A batch session whose current database is a new scope, in a Pravega catalog named {@code p}. */
public final class CatalogSession implements AfterEachCallback, TestExecutionExceptionHandler {
  private final SqlSession sql = new SqlSession().batch();
  private final List<Catalog> opened = new ArrayList<>();
  private final List<String> options = new ArrayList<>();
  private TableEnvironment entered;

  public PlainClient pravega() {
    return sql.pravega();
  }

  public String scope() {
    return pravega().scope();
  }

  /** Works in this scope instead of a new one. Call it first. */
  public void inScope(String scope) {
    sql.inScope(scope);
  }

  /** Sets a catalog option; call it before the first statement. */
  public CatalogSession option(String key, Object value) {
    options.add("'" + key + "' = '" + value + "'");
    return this;
  }

  /** The session below, to change its mode; the catalog is entered again at the next statement. */
  public SqlSession sql() {
    if (entered != sql.tables()) {
      entered = enter(sql.tables());
    }
    return sql;
  }

  /** Another user of the same server, who runs no jobs. */
  public TableEnvironment otherSession() {
    return enter(TableEnvironment.create(EnvironmentSettings.inStreamingMode()));
  }

  private TableEnvironment enter(TableEnvironment tables) {
    List<String> all = new ArrayList<>(List.of("'type' = 'pravega'"));
    all.add("'controller-uri' = '" + pravega().controllerUri() + "'");
    all.add("'default-database' = '" + scope() + "'");
    all.addAll(options);
    tables.executeSql("CREATE CATALOG p WITH (" + String.join(", ", all) + ")");
    tables.useCatalog("p");
    opened.add(tables.getCatalog("p").orElseThrow());
    return tables;
  }

  /** Runs statements to their ends. In each, {@code $/} stands for the scope and a slash. */
  public void run(String... statements) throws Exception {
    for (String statement : statements) {
      sql().run(expand(statement));
    }
  }

  public List<String> rows(String statement) {
    return sql().rows(expand(statement));
  }

  /** The one row of a statement. */
  public Row row(String statement) {
    List<Row> rows = new ArrayList<>();
    sql().execute(expand(statement)).collect().forEachRemaining(rows::add);
    assertThat(rows).hasSize(1);
    return rows.get(0);
  }

  public String failure(String statement) {
    return failureOf(() -> run(statement));
  }

  public List<String> tables() {
    return List.of(sql().tables().listTables());
  }

  private String expand(String statement) {
    return statement.replace("$/", scope() + "/");
  }

  @Override
  public void handleTestExecutionException(ExtensionContext context, Throwable failure)
      throws Throwable {
    sql.handleTestExecutionException(context, failure);
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    opened.forEach(Catalog::close);
    sql.afterEach(context);
  }
}
