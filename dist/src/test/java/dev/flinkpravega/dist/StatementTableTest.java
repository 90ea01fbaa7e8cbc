package dev.flinkpravega.dist;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.localflink.Flink;
import dev.flinkpravega.localflink.Session;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs statements.txt through the gateway of each Flink. That file says how it is written. With
 * {@code -Dstatement=TEXT}, only the blocks whose titles hold that text run.
 */
class StatementTableTest {
  private static final Pattern LINE =
      Pattern.compile("(?:\\[([\\d. ]+)] )?(.*?)(?: ([=~!*])> ?(.*))?");

  private static Map<String, List<String>> blocks() throws IOException {
    Map<String, List<String>> blocks = new LinkedHashMap<>();
    List<String> block = new ArrayList<>();
    for (String line : Files.readAllLines(Path.of("src/test/resources/statements.txt"))) {
      if (line.startsWith("== ")) {
        block = blocks.computeIfAbsent(line.substring(3), title -> new ArrayList<>());
      } else if (!line.isEmpty() && !line.startsWith("#")) {
        block.add(line);
      }
    }
    return blocks;
  }

  @Test
  void eachRowOfTheManualHasItsBlock() throws IOException {
    assertThat(
            Files.readAllLines(Path.of("../docs/tables.md")).stream()
                .dropWhile(line -> !line.startsWith("| Statement |"))
                .takeWhile(line -> line.startsWith("|"))
                .skip(2)
                .map(line -> line.split("\\|")[1].strip()))
        .containsExactlyElementsOf(blocks().keySet());
  }

  @Tag("slow")
  @TestFactory
  Stream<DynamicTest> onFlink120(@TempDir Path directory) throws IOException {
    return on("1.20", new Deployment(Deployment.withJar(Flink.fromMaven("1.20"))), directory);
  }

  @Tag("extended")
  @TestFactory
  Stream<DynamicTest> onFlink22(@TempDir Path directory) throws IOException {
    return on("2.2", Deployment.shared(), directory);
  }

  @Tag("slow")
  @TestFactory
  Stream<DynamicTest> onFlink23(@TempDir Path directory) throws IOException {
    return on("2.3", new Deployment(Deployment.withJar(Flink.fromMaven("2.3"))), directory);
  }

  private static Stream<DynamicTest> on(String version, Deployment flink, Path directory)
      throws IOException {
    return blocks().entrySet().stream()
        .filter(block -> block.getKey().contains(System.getProperty("statement", "")))
        .map(
            block ->
                DynamicTest.dynamicTest(
                    block.getKey(), () -> run(block.getValue(), version, flink, directory)))
        .onClose(version.equals("2.2") ? () -> {} : flink::close);
  }

  private static void run(List<String> block, String version, Deployment flink, Path directory) {
    String scope = "db" + Long.toHexString(System.nanoTime());
    try (Session session =
            flink
                .gateway()
                .openSession(
                    Map.of(
                        "workflow-scheduler.type",
                        "embedded",
                        "table.catalog-store.kind",
                        "file",
                        "table.catalog-store.file.path",
                        directory.resolve(scope).toString()));
        PlainClient pravega = new PlainClient(LocalPravega.shared(), scope)) {
      session.set("execution.runtime-mode", "batch");
      session.execute(
          "CREATE CATALOG p WITH ('type' = 'pravega', 'default-database' = '" + scope + "')");
      session.execute("USE CATALOG p");
      session.execute("CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, n INT)");
      session.execute("CREATE TABLE log (n INT)");
      pravega.write("t", "{\"k\":1,\"n\":10}", "{\"k\":2,\"n\":20}");
      pravega.write("log", "{\"n\":1}", "{\"n\":2}");

      for (String text : block) {
        Matcher line =
            LINE.matcher(text.replace("$db", scope).replace("$dir", directory.toString()));
        assertThat(line.matches()).isTrue();
        if (line.group(1) != null && !List.of(line.group(1).split(" ")).contains(version)) {
          continue;
        }
        String statement = line.group(2);
        String expected = line.group(4);
        String where = statement + " on Flink " + version;
        if (expected == null) {
          answer(flink, session, statement);
        } else if (line.group(3).equals("=")) {
          assertThat(answer(flink, session, statement))
              .as(where)
              .containsExactlyInAnyOrder(
                  expected.isEmpty() ? new String[0] : expected.split(" \\| "));
        } else if (line.group(3).equals("*")) {
          // A refresh that overwrites the table fails a query that is reading it.
          Deployment.await()
              .ignoreExceptions()
              .untilAsserted(
                  () ->
                      assertThat(answer(flink, session, statement))
                          .as(where)
                          .containsExactlyInAnyOrder(expected.split(" \\| ")));
        } else if (line.group(3).equals("~")) {
          assertThat(String.join("\n", answer(flink, session, statement)))
              .as(where)
              .contains(expected);
        } else {
          List<Object> before = state(session, pravega);
          assertThatThrownBy(() -> answer(flink, session, statement), where)
              .as(where)
              .hasMessageContaining(expected);
          assertThat(state(session, pravega)).as(where).isEqualTo(before);
        }
      }
    }
  }

  /** Also waits for the statement's job, if it has one. */
  private static List<String> answer(Deployment flink, Session session, String statement) {
    List<String> rows = session.execute(statement);
    if (rows.size() == 1 && rows.get(0).matches("[0-9a-f]{32}")) {
      flink.cluster().job(rows.get(0)).awaitStatus("FINISHED", Deployment.PATIENCE);
    }
    return rows;
  }

  private static List<Object> state(Session session, PlainClient pravega) {
    return List.of(
        session.execute("SHOW TABLES"),
        session.execute("SHOW CREATE TABLE t"),
        session.execute("SHOW CREATE TABLE log"),
        Set.copyOf(pravega.streams()),
        pravega.readAll("t"),
        pravega.readAll("log"));
  }
}
