package dev.flinkpravega.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.local.Waits;
import dev.flinkpravega.localflink.Gateway;
import dev.flinkpravega.localflink.Job;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs the scripts in the SQL client, on one gateway so that the planner warms up only once. */
@Tag("extended")
class ExamplesTest {
  private static Playground playground;
  private static Gateway gateway;

  @BeforeAll
  static void start() throws IOException {
    playground =
        new Playground(
            Path.of(Files.readString(Path.of("target/connector.txt"))), LocalPravega.builder());
    gateway = playground.flink().startGateway();
  }

  @AfterAll
  static void stop() {
    playground.close();
  }

  @AfterEach
  void cancelLiveJobs() {
    playground.flink().jobs().stream().filter(job -> !job.hasEnded()).forEach(Job::cancel);
  }

  @Test
  void everyScriptHasATest() throws IOException {
    try (Stream<Path> files = Files.list(Path.of(""))) {
      assertThat(files.map(Path::toString).filter(name -> name.endsWith(".sql")))
          .containsExactlyInAnyOrder(
              "pipeline.sql", // In DemoTest.
              "windows.sql",
              "temporal-join.sql",
              "cdc.sql",
              "batch.sql",
              "dead-letters.sql",
              "catalog.sql",
              "shop.sql",
              "history.sql",
              "undo.sql",
              "wide-table.sql",
              "backfill.sql");
    }
  }

  @Test
  void javaJobRunsFromTheCommandLine() {
    try (PlainClient client = new PlainClient(playground.pravega())) {
      client.createStream("notes", 1);
      client.write("notes", "boiler hot", "boiler cold");
      client.seal("notes");
      String scope = client.scope();
      playground
          .flink()
          .runCommandLine(
              Duration.ofMinutes(2),
              "run",
              "-c",
              ShoutingCopy.class.getName(),
              "target/sql-examples.jar",
              client.controllerUri().toString(),
              scope + "/notes",
              scope + "/shouts");
      assertThat(client.readAll("shouts")).containsExactly("BOILER HOT", "BOILER COLD");
    }
  }

  @Test
  void windowsCountEveryClick() {
    assertThat(run("windows.sql"))
        .containsExactly(
            "window_start,clicks",
            "2025-01-01 09:00:00.000,600",
            "2025-01-01 09:10:00.000,600",
            "2025-01-01 09:20:00.000,600");
  }

  @Test
  void temporalJoinUsesTheRateOfTheTime() {
    assertThat(run("temporal-join.sql"))
        .containsExactlyInAnyOrder(
            "id,currency,euros", "1,USD,90.00", "2,GBP,120.00", "3,USD,95.00");
  }

  @Test
  void changesLeaveTheLatestRowOfEachLivingKey() {
    assertThat(run("cdc.sql")).containsExactly("id,name,city", "1,Ada,London", "3,Edsger,Austin");
  }

  @Test
  void batchQuerySeesTheWholeStream() {
    assertThat(run("batch.sql"))
        .containsExactly("region,sales,total", "north,250,125500", "south,750,375000");
  }

  @Test
  void badEventBecomesADeadLetterAndIsReplayed() {
    assertThat(run("dead-letters.sql"))
        .containsExactly(
            "stream,segment,offset,size",
            "incoming,0,28,27",
            "id,cents",
            "1,250",
            "3,400",
            "2,9900000000");
  }

  @Test
  void shopAddsUpItsSalesByCountry() {
    assertThat(run("shop.sql"))
        .endsWith(
            "stream,sales",
            "sales-de,2",
            "sales-fr,2",
            "sales-jp,1",
            "country,cents",
            "de,2400",
            "fr,1300",
            "jp,150");
    try (PlainClient store = new PlainClient(playground.pravega(), "webshop")) {
      // The three rows once more, after the five changes that made them.
      Waits.until("the revenue is compacted", () -> store.readAll("revenue").size() == 5 + 3);
    }
  }

  @Test
  void wrongDeleteIsUndoneUnderARunningJob() {
    assertThat(run("undo.sql"))
        .containsSubsequence("1,INSERT,3", "2,DELETE,3", "had", "3")
        .endsWith("id,owner,cents", "1,Ada,500", "2,Grace,0", "3,Edsger,700");
  }

  @Test
  void twoJobsFillOneTableThatIsLookedUpByEmail() {
    assertThat(run("wide-table.sql"))
        .endsWith("subject,name,spent", "Refund,Ada,750", "Invoice,Grace,300");
  }

  @Test
  void oneOrderIsFoundInALongHistory() {
    assertThat(run("history.sql"))
        .containsSubsequence(
            "3456,2021-03-04 16:00:00.000", "orders", "12", "newest,orders", "4999,3");
  }

  @Test
  void secondCatalogFindsWhatTheFirstMade() {
    assertThat(run("catalog.sql"))
        .endsWith("long_trips", "telemetry", "trips", "van,km", "red,130", "blue,240")
        .anyMatch(row -> row.startsWith("payload,BYTES"));
    try (PlainClient fleet = new PlainClient(playground.pravega(), "fleet")) {
      assertThat(fleet.segments("trips")).hasSize(3);
      assertThat(fleet.segments("telemetry")).hasSize(2);
    }
  }

  @Test
  void backfillAndLiveJobShareTheRows() {
    assertThat(run("backfill.sql"))
        .containsSequence(
            "id,made_by", "1,backfill", "2,backfill", "3,backfill", "4,live", "5,live")
        .anyMatch(row -> row.contains("handover"));
    try (PlainClient shop = new PlainClient(playground.pravega(), "shop")) {
      assertThat(shop.readAll("shipments")).hasSize(5);
    }
  }

  @Test
  void promptOpensOnTablesThatFill() throws IOException {
    String resources = "src/main/resources/dev/flinkpravega/examples/";
    run(resources + "tables.sql");
    Path typed = playground.flink().home().resolve("typed.sql");
    Files.writeString(
        typed,
        "SHOW TABLES;\nSET 'execution.runtime-mode' = 'batch';\n"
            + "SELECT sensor FROM readings LIMIT 1;\n");
    try (PlainClient plant = new PlainClient(playground.pravega(), "plant")) {
      await().atMost(Duration.ofMinutes(1)).until(() -> !plant.readAll("readings").isEmpty());
    }

    List<String> rows = run(typed.toString(), "-i", resources + "prompt.sql");

    assertThat(rows).startsWith("table name", "alerts", "readings", "sensor");
    assertThat(rows).last().asString().matches("sensor-[1-4]");
  }

  private static List<String> run(String script, String... options) {
    List<String> arguments = new ArrayList<>(List.of("gateway", "--endpoint", gateway.address()));
    arguments.addAll(List.of(options));
    arguments.addAll(List.of("-f", Path.of(script).toAbsolutePath().toString()));
    String output =
        playground.flink().runSqlClient(Duration.ofMinutes(2), arguments.toArray(String[]::new));
    System.out.println(output);
    assertThat(output).doesNotContain("[ERROR]");
    return Tableau.rows(output);
  }
}
