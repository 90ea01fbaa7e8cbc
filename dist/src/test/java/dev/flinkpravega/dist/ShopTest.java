package dev.flinkpravega.dist;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.local.Waits;
import dev.flinkpravega.localflink.Flink;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * The shop example on the oldest line of Flink. The examples' own test runs it on the present one.
 */
@Tag("extended")
class ShopTest {
  @Test
  void runsInTheSqlClientOfFlink120() throws IOException {
    try (Deployment flink =
            new Deployment(
                Deployment.withJar(Flink.fromMaven("1.20"))
                    .config("sql-client.execution.result-mode", "tableau"));
        PlainClient store = new PlainClient(LocalPravega.shared(), "webshop")) {
      Path script =
          Files.copy(
              Path.of("../sql-examples/shop.sql"), flink.cluster().home().resolve("shop.sql"));

      assertThat(flink.cluster().runSqlClient(Deployment.PATIENCE, "-f", script.toString()))
          .doesNotContain("[ERROR]")
          .containsPattern("de \\| +2400");

      assertThat(store.readAll("sales-jp"))
          .containsExactly("{\"id\":4,\"product\":\"pen\",\"country\":\"jp\",\"cents\":150}");
      // The three rows once more, after the five changes that made them.
      Waits.until("the revenue is compacted", () -> store.readAll("revenue").size() == 5 + 3);
      assertThat(store.readAll("revenue").subList(5, 8))
          .containsExactlyInAnyOrder(revenue("de", 2400), revenue("fr", 1300), revenue("jp", 150));
    }
  }

  private static String revenue(String country, int cents) {
    return "{\"country\":\"" + country + "\",\"cents\":" + cents + ",\"__deleted\":false}";
  }
}
