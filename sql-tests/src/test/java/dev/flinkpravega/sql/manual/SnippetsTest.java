package dev.flinkpravega.sql.manual;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.flinkpravega.local.LocalRegistry;
import dev.flinkpravega.sql.PravegaTableFactory;
import dev.flinkpravega.sql.SqlSession;
import dev.flinkpravega.sql.catalog.GatewaySession;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.flink.api.common.JobID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs the SQL of each page in one session of the gateway. Each snippet starts in streaming mode,
 * where queries and inserts are only planned, since they would not end. The tables that a page uses
 * and does not create come from manual-tables.sql.
 */
@Tag("extended")
class SnippetsTest {
  @RegisterExtension final GatewaySession gateway = new GatewaySession();

  /** Patterns for what a reader would replace, and their replacements. */
  private final Map<String, String> replacements = new LinkedHashMap<>();

  private boolean batch;

  static List<String> pages() throws IOException {
    return Snippets.pages();
  }

  @ParameterizedTest
  @MethodSource("pages")
  void everyStatementOfThePageWorks(String page) throws Exception {
    List<String> snippets = Snippets.of(page);
    prepare(String.join("", snippets));

    for (String snippet : snippets) {
      execute("SET 'execution.runtime-mode' = 'streaming'");
      for (String statement : Snippets.statements(snippet)) {
        assertThatCode(() -> execute(statement))
            .as("%s: %s", page, statement)
            .doesNotThrowAnyException();
      }
    }
  }

  private void prepare(String sql) throws Exception {
    String server = gateway.pravega().controllerUri().toString();
    replacements.put("'(plant|shop)(?=['/.])", "'" + gateway.scope());
    replacements.put("tcp://localhost:9090", server);
    replacements.put("pravega\\.example\\.com", "localhost");
    replacements.put(
        "/opt/jars/[^']+",
        PravegaTableFactory.class.getProtectionDomain().getCodeSource().getLocation().getPath());
    if (sql.contains(":9092")) {
      replacements.put("http://localhost:9092", LocalRegistry.shared().uri().toString());
    }
    gateway.set("execution.checkpointing.interval", "200 ms");
    String tables = Files.readString(Path.of("src/test/resources/manual-tables.sql"));
    for (String create : Snippets.statements(tables)) {
      String name = create.split(" ")[2];
      if (found("\\b" + name + "\\b", sql) && !found("CREATE [A-Z ]*TABLE " + name + "\\b", sql)) {
        gateway.run(create);
      }
    }
  }

  private void execute(String written) throws Exception {
    if (written.startsWith("STOP JOB")) {
      startJob();
    }
    String statement =
        written.replaceAll(
            "(?<=AS OF TIMESTAMP ')[^']+",
            DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss.SSS")
                .format(OffsetDateTime.now(ZoneOffset.UTC)));
    for (Map.Entry<String, String> one : replacements.entrySet()) {
      statement = statement.replaceAll(one.getKey(), one.getValue());
    }
    if (statement.contains("'execution.runtime-mode'")) {
      batch = statement.contains("'batch'");
    }
    if (statement.startsWith("STOP JOB")) {
      replacements.put("<savepoint>", valueOf(statement));
    } else if (statement.startsWith("CALL sys.settle_commit")) {
      // Only a crash leaves a commit to settle, so the procedure's own refusal has to do.
      assertThat(gateway.failure(statement))
          .containsAnyOf("waits for a decision", "Copy it from the job's error");
    } else if (!batch && found("^(SELECT|INSERT|WITH) ", statement)) {
      assertThat(valueOf("EXPLAIN " + statement)).contains("Optimized Execution Plan");
    } else {
      gateway.run(statement);
    }
  }

  private void startJob() throws Exception {
    String id = valueOf("INSERT INTO archive SELECT * FROM readings");
    replacements.put("<id>", id);
    SqlSession.job(JobID.fromHexString(id)).awaitRunning();
  }

  private String valueOf(String statement) throws Exception {
    String row = gateway.rows(statement).get(0);
    return row.substring("+I[".length(), row.length() - 1);
  }

  private static boolean found(String pattern, String text) {
    return Pattern.compile(pattern).matcher(text).find();
  }
}
