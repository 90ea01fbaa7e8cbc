package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Materialized tables, through Flink's SQL gateway. */
@Tag("extended")
@Tag("every-flink")
class MaterializedTablesTest {
  private static final String SUMS = "SELECT country, SUM(n) AS n FROM orders GROUP BY country";

  @RegisterExtension final GatewaySession gateway = new GatewaySession();

  @BeforeEach
  void createSource() throws Exception {
    gateway.run(
        "CREATE TABLE orders (country STRING NOT NULL, n INT)",
        "INSERT INTO orders VALUES ('de', 4), ('de', 6)");
  }

  @Test
  void bothRefreshModesFillTheirTables() throws Exception {
    gateway.run(
        "CREATE MATERIALIZED TABLE sums (PRIMARY KEY (country) NOT ENFORCED) FRESHNESS = INTERVAL '1' SECOND AS "
            + SUMS,
        "CREATE MATERIALIZED TABLE daily FRESHNESS = INTERVAL '1' DAY AS " + SUMS,
        "ALTER MATERIALIZED TABLE daily REFRESH");

    assertThat(gateway.rows("SELECT * FROM daily")).containsExactly("+I[de, 10]");
    gateway.awaitRows("SELECT * FROM sums", "+I[de, 10]");
    assertThat(gateway.refreshJobs("sums")).hasSize(1);
  }
}
