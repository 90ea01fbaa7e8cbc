package dev.flinkpravega.dist;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.LocalRegistry;
import dev.flinkpravega.local.LocalRegistry.Codec;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.localflink.Session;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The parts of the catalog and the registry format that shading or Flink's version could break. */
@Tag("extended")
class CatalogInTheJarTest {
  private static final String DEFINITION =
      " (k STRING NOT NULL COMMENT 'it''s the key', d DECIMAL(10, 2), ts TIMESTAMP_LTZ(3),"
          + " nested ROW<`x y` ARRAY<INT NOT NULL>, m MAP<STRING, BYTES>>,"
          + " twice AS d * 2 COMMENT 'computed', now AS PROCTIME(),"
          + " place BIGINT METADATA FROM 'offset' VIRTUAL, segment BIGINT METADATA VIRTUAL,"
          + " WATERMARK FOR ts AS ts - INTERVAL '5' SECOND,"
          + " CONSTRAINT pk PRIMARY KEY (k) NOT ENFORCED) COMMENT 'all kinds'"
          + " DISTRIBUTED BY HASH(k) INTO 3 BUCKETS WITH ('connector' = 'other')";

  @Test
  void definitionsComeBackAndRegistryEventsCrossBothWays() {
    check(Deployment.shared());
  }

  static void check(Deployment deployment) {
    try (PlainClient pravega = new PlainClient(LocalPravega.shared());
        Session session = deployment.openSession()) {
      List<String> inFlinksOwnCatalog = createAndAlter(session);
      session.execute(
          String.format(
              "CREATE CATALOG p WITH ('type' = 'pravega', 'default-database' = '%s', 'schema-registry-uri' = '%s')",
              pravega.scope(), LocalRegistry.shared().uri()));
      session.execute("USE CATALOG p");

      assertThat(createAndAlter(session)).isEqualTo(inFlinksOwnCatalog);
      keepsViews(session);
      crossesTheRegistry(session, pravega);
      assertThat(
              session
                  .execute("CALL sys.describe_stream(`stream` => '" + pravega.scope() + "/theirs')")
                  .get(0))
          .contains("H4sI");
      session.execute("USE CATALOG default_catalog");
    }
  }

  /** The definition after each of the two. */
  private static List<String> createAndAlter(Session session) {
    session.execute("CREATE TABLE first_name" + DEFINITION);
    String created = afterName(session.execute("SHOW CREATE TABLE first_name"));
    session.execute("ALTER TABLE first_name ADD extra INT");
    session.execute("ALTER TABLE first_name RENAME TO t");
    return List.of(created, afterName(session.execute("SHOW CREATE TABLE t")));
  }

  private static void keepsViews(Session session) {
    session.execute("CREATE TABLE timed (ts TIMESTAMP(3), WATERMARK FOR ts AS ts)");
    session.execute("CREATE VIEW v AS SELECT ts, '' AS nothing FROM timed");
    assertThat(
            session
                .execute(
                    "EXPLAIN SELECT COUNT(*) FROM TABLE(TUMBLE(TABLE v, DESCRIPTOR(ts), INTERVAL '1' HOUR)) GROUP BY window_start, window_end")
                .get(0))
        .contains("WindowAggregate");
    session.execute("DROP VIEW v");
    session.execute("DROP TABLE timed");
  }

  private static void crossesTheRegistry(Session session, PlainClient pravega) {
    String schema =
        "{\"type\":\"record\",\"name\":\"R\",\"fields\":[{\"name\":\"n\",\"type\":\"int\"}]}";
    pravega.createStream("theirs", 1);
    pravega.writeBytes(
        "theirs",
        LocalRegistry.shared()
            .group(pravega.scope(), "theirs")
            .avro(schema, Codec.SNAPPY, "{\"n\":1}"));
    pravega.seal("theirs");

    session
        .submit(
            "CREATE TABLE ours WITH ('pravega-registry.compression' = 'snappy') AS SELECT n + 1 AS m FROM theirs")
        .awaitStatus("FINISHED", Deployment.PATIENCE);

    assertThat(pravega.readAllBytes("ours"))
        .map(LocalRegistry.shared().group(pravega.scope(), "ours")::read)
        .singleElement()
        .asString()
        .isEqualToIgnoringWhitespace("{\"m\":2}");
    assertThat(pravega.streams()).containsExactly("ours", "theirs");
  }

  private static String afterName(List<String> shown) {
    return shown.get(0).substring(shown.get(0).indexOf('('));
  }
}
