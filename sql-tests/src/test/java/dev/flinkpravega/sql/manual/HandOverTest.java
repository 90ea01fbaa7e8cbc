package dev.flinkpravega.sql.manual;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.sql.RunningJob;
import dev.flinkpravega.sql.catalog.CatalogSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Follows docs/guides/change-a-job.md from a job with an aggregate to its successor. */
@Tag("extended")
@Tag("every-flink")
class HandOverTest {
  private static final String BOILER = "{\"sensor\":\"boiler\"}";
  private static final String CELLAR = "{\"sensor\":\"cellar\"}";

  @RegisterExtension final CatalogSession session = new CatalogSession();

  @Test
  void newJobCarriesOnTheOldTotalsWhoseEventsAreGone() throws Exception {
    session.sql().checkpointing().streaming();
    session.run(
        "CREATE TABLE readings (sensor STRING, celsius DOUBLE)",
        "CREATE TABLE totals (sensor STRING PRIMARY KEY NOT ENFORCED, total BIGINT)");
    session.pravega().write("readings", BOILER, BOILER, CELLAR);
    RunningJob old =
        session
            .sql()
            .start(
                "INSERT INTO totals SELECT sensor, COUNT(*) FROM readings"
                    + " /*+ OPTIONS('scan.commit.bookmark' = 'counting') */ GROUP BY sensor");
    old.awaitThat("all is counted", () -> session.pravega().readAll("totals").size() == 3);
    old.stopWithSavepoint();
    session.run("CALL sys.truncate_stream('$/readings', 'counting')");
    session.pravega().write("readings", BOILER);
    session.pravega().seal("readings");

    String snippet =
        Snippets.of("docs/guides/change-a-job.md").stream()
            .filter(text -> text.contains("new_totals"))
            .findFirst()
            .orElseThrow();
    session.run(Snippets.statements(snippet).toArray(new String[0]));

    session.sql().batch();
    assertThat(session.rows("SELECT * FROM new_totals"))
        .containsExactlyInAnyOrder("+I[boiler, 3]", "+I[cellar, 1]");
  }
}
