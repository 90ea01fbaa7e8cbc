package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.table.api.TableEnvironment;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Isolated;

/** Requests about many streams, segments or bookmarks overlap, and none is made again and again. */
@Tag("extended")
@Isolated
class ManyRequestsTest {
  private static final int MANY = 12;

  @RegisterExtension final CatalogSession session = new CatalogSession();

  private static String values() {
    return IntStream.range(0, MANY)
        .mapToObj(Integer::toString)
        .collect(Collectors.joining(", ", "(VALUES ", ") AS v (n)"));
  }

  @Test
  void bookmarksShareWhatIsAskedAboutTheirSegments() throws Exception {
    session.run("CREATE TABLE t (n INT) WITH ('stream.segments' = '" + MANY + "')");
    List<String> expected = new ArrayList<>();
    for (int round = 0; round < 6; round++) {
      session.run("CALL sys.create_bookmark('$/t', 'b" + round + "')");
      session.pravega().write("t", 30, i -> "k" + i, i -> "{\"n\":1}");
      expected.add("b" + round + " " + 15 * 30 * (6 - round) + " " + 30 * (6 - round));
      if (round == 3) {
        session.pravega().scale("t", 2);
        session.run("CALL sys.index_table('" + session.scope() + ".t')");
      }
    }

    try (Requests requests =
        new Requests(session.scope(), "find the successors", "find the length")) {
      assertThat(session.rows("CALL sys.bookmarks('$/t')"))
          .map(row -> row.substring(3).split(", "))
          .map(fields -> fields[0] + " " + fields[1] + " " + fields[6])
          .isEqualTo(expected);
      assertThat(requests.notSideBySide()).isEmpty();
      assertThat(requests.made())
          .filteredOn(made -> made.contains("find the length"))
          .hasSize(MANY + 2);
      assertThat(requests.made())
          .filteredOn(made -> made.contains("find the successors"))
          .hasSize(2 * (MANY + 2));
      assertThat(requests.made())
          .filteredOn(made -> made.contains("list the reader groups"))
          .hasSize(1);
    }
  }

  @Test
  void manyStreamsAreWrittenAndReadSideBySide() throws Exception {
    session.run(
        "CREATE TABLE t (n INT, `stream` STRING METADATA) WITH ('sink.stream-pattern' = 's-.*', 'stream.auto-create' = 'true')");
    try (Requests requests =
        new Requests(session.scope(), "begin a transaction", "commit a transaction")) {
      session.run("INSERT INTO t SELECT n, 's-' || CAST(n AS STRING) FROM " + values());
      assertThat(requests.notSideBySide()).isEmpty();
    }

    for (String ordering : List.of("", "/*+ OPTIONS('scan.ordering' = 'none') */")) {
      try (Requests requests =
          new Requests(session.scope(), "find the start", "find the end", "find the successors")) {
        assertThat(session.rows("SELECT SUM(n), COUNT(DISTINCT `stream`) FROM t " + ordering))
            .containsExactly("+I[66, 12]");
        assertThat(requests.notSideBySide()).isEmpty();
      }
    }
  }

  @Test
  void theTablesOfADatabaseAreDroppedSideBySide() throws Exception {
    String database = session.scope() + "-other";
    session.run("CREATE DATABASE `" + database + "`");
    for (int n = 0; n < MANY; n++) {
      session.run("CREATE TABLE `" + database + "`.t" + n + " (n INT)");
    }

    try (Requests requests = new Requests(database, "seal stream")) {
      session.run("DROP DATABASE `" + database + "` CASCADE");
      assertThat(requests.notSideBySide()).isEmpty();
    }
    assertThat(session.rows("SHOW DATABASES")).doesNotContain("+I[" + database + "]");
  }

  @Test
  void theCatalogStaysOpenBetweenStatementsAndShowsEachChangeAtOnce() throws Exception {
    String database = "`" + session.scope() + "-other`";
    TableEnvironment other = session.otherSession();
    other.executeSql("CREATE DATABASE " + database);
    other.executeSql("CREATE TABLE " + database + ".t (a INT)");
    String describe = "DESCRIBE " + database + ".t";
    assertThat(session.rows(describe)).hasSize(1);

    other.executeSql("ALTER TABLE " + database + ".t ADD b INT");
    try (Requests requests = new Requests(session.scope() + "-other")) {
      assertThat(session.rows(describe)).hasSize(2);
      assertThat(requests.made())
          .isNotEmpty()
          .noneMatch(made -> made.matches(".*(open|list the) key-value table.*"));
    }

    other.executeSql("DROP DATABASE " + database + " CASCADE");
    other.executeSql("CREATE DATABASE " + database);
    other.executeSql("CREATE TABLE " + database + ".t (a INT, b INT, c INT)");
    assertThat(session.rows(describe)).hasSize(3);

    other.executeSql("DROP DATABASE " + database + " CASCADE");
    assertThat(session.failure(describe)).contains("doesn't exist");
  }
}
