package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class DeadLetterReplayTest {
  private static final String REPLAY =
      "INSERT INTO target SELECT * FROM t /*+ OPTIONS('scan.dead-letter.replay' = 'fix'%s) */";

  @RegisterExtension final CatalogSession session = new CatalogSession();

  @Test
  @Tag("every-flink")
  void lettersAreShownAndReplayedOnceEach() throws Exception {
    String letters =
        " WITH ('scan.on-decode-error' = 'dead-letter', 'scan.dead-letter.stream' = 'rejects')";
    session.run(
        "CREATE TABLE t (n INT)" + letters,
        "CREATE TABLE other (n INT)" + letters,
        "CREATE TABLE target (n BIGINT)");
    session
        .pravega()
        .write("t", "{\"n\":1}", "{\"n\":3000000000}", "{\"n\":3000000000}", "rubbish");
    session.pravega().write("other", "{\"n\":4000000000}");
    assertThat(session.rows("SELECT * FROM t")).hasSize(1);
    assertThat(session.rows("SELECT * FROM t UNION ALL SELECT * FROM other")).hasSize(1);
    assertThat(session.pravega().readAll("rejects")).hasSize(7);

    assertThat(
            session.rows(
                "SELECT DECODE(payload, 'UTF-8') FROM `t$dead_letters` WHERE `stream` = 't'"))
        .containsExactlyInAnyOrder(
            "+I[{\"n\":3000000000}]", "+I[{\"n\":3000000000}]", "+I[rubbish]");
    assertThat(session.failure(String.format(REPLAY, "")))
        .contains("execution.checkpointing.interval");

    session.run("ALTER TABLE t MODIFY n BIGINT");
    session.sql().streaming().checkpointing();
    assertThat(session.failure(String.format(REPLAY, ""))).contains("still refuses");
    for (int run = 0; run < 2; run++) {
      session.run(String.format(REPLAY, ", 'scan.on-decode-error' = 'skip'"));
      assertThat(session.pravega().readAll("target"))
          .containsExactly("{\"n\":3000000000}", "{\"n\":3000000000}");
      // A reader with the old definition repeats a letter that has been replayed.
      session.pravega().write("rejects", session.pravega().readAll("rejects").get(0));
    }
  }

  @Test
  @Tag("extended")
  @Tag("every-flink")
  void lettersAreDeletedAsTheRefusalOfAChangeSays() throws Exception {
    session.run(
        "CREATE TABLE t (n INT) WITH ('scan.on-decode-error' = 'dead-letter', 'scan.dead-letter.stream' = 'rejects')",
        "CREATE TABLE target (n INT)");
    session.pravega().write("t", "old");
    assertThat(session.rows("SELECT * FROM t")).isEmpty();
    String truncate = "CALL sys.truncate_stream('" + session.scope() + "/rejects', 'latest')";

    for (String statement :
        List.of(
            "DELETE FROM %s",
            "DELETE FROM %s WHERE segment = 0",
            "UPDATE %s SET error = ''",
            "INSERT INTO %1$s SELECT * FROM %1$s",
            "ALTER TABLE %s ADD n INT",
            "ALTER TABLE %s RENAME TO u",
            "DROP TABLE %s")) {
      assertThat(session.failure(String.format(statement, "`t$dead_letters`")))
          .as(statement)
          .contains("only shows the dead letters", truncate);
    }

    session.sql().streaming().checkpointing();
    session.run(String.format(REPLAY, ", 'scan.on-decode-error' = 'skip'"));
    session.pravega().write("rejects", "later");
    session.run(truncate.replace("latest", "fix"));
    assertThat(session.pravega().readAll("rejects")).containsExactly("later");
    session.run(truncate);
    session.sql().batch();
    assertThat(session.rows("SELECT * FROM `t$dead_letters`")).isEmpty();
  }

  @Test
  @Tag("extended")
  @Tag("every-flink")
  void anOverwriteErasesSomeLettersAndKeepsTheOthers() throws Exception {
    session.run(
        "CREATE TABLE t (n INT) WITH ('scan.on-decode-error' = 'dead-letter', 'scan.dead-letter.stream' = 'rejects')",
        "CREATE TABLE target (n BIGINT)",
        "CREATE TEMPORARY TABLE copied WITH ('connector' = 'pravega') LIKE `t$dead_letters`");
    session.pravega().write("t", "{\"n\":\"ada\"}", "{\"n\":3000000000}");
    assertThat(session.rows("SELECT * FROM t")).isEmpty();
    assertThat(session.rows("SELECT * FROM t")).isEmpty();
    String kept = session.pravega().readAll("rejects").get(1);
    session.run("CALL sys.create_bookmark('$/rejects', 'fix')");
    assertThat(session.failure("TRUNCATE TABLE copied")).contains("only shows the dead letters");

    session.run(
        "INSERT OVERWRITE `t$dead_letters` SELECT * FROM `t$dead_letters` WHERE DECODE(payload, 'UTF-8') NOT LIKE '%ada%'");

    String payload = kept.substring(kept.indexOf("\"payload\""));
    assertThat(session.pravega().readAll("rejects"))
        .singleElement()
        .asString()
        .endsWith(payload)
        .doesNotContain("ada");

    // A replay that had passed the letter cannot tell its copy from a new one.
    session.run("ALTER TABLE t MODIFY n BIGINT");
    session.sql().streaming().checkpointing();
    assertThat(session.failure(String.format(REPLAY, "")))
        .contains("INSERT OVERWRITE", "sys.drop_bookmark");
    assertThat(session.pravega().readAll("target")).isEmpty();
    session.run(
        "CALL sys.drop_bookmark('$/rejects', 'fix')",
        String.format(REPLAY, ""),
        String.format(REPLAY, ""));
    assertThat(session.pravega().readAll("target")).containsExactly("{\"n\":3000000000}");

    session.sql().batch();
    session.run("TRUNCATE TABLE `t$dead_letters`");
    assertThat(session.pravega().readAll("rejects")).isEmpty();
  }

  @Test
  void changesAreNotReplayedOutOfOrder() throws Exception {
    session.run(
        "CREATE TABLE t (n INT PRIMARY KEY NOT ENFORCED) WITH ('scan.on-decode-error' = 'dead-letter', 'scan.dead-letter.stream' = 'rejects')",
        "CREATE TABLE target (n INT)");
    assertThat(session.failure(String.format(REPLAY, ""))).contains("would undo");
    assertThat(
            session.failure(
                "CREATE TABLE u WITH ('scan.dead-letter.replay' = 'x') LIKE t (EXCLUDING CONSTRAINTS)"))
        .contains("cannot be part of a table's definition");
  }
}
