package dev.flinkpravega.sql.registry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.local.LocalRegistry;
import dev.flinkpravega.local.Security;
import dev.flinkpravega.sql.catalog.CatalogSession;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("extended")
class SecuredRegistryTest {
  private static LocalRegistry registry;

  @RegisterExtension final CatalogSession session = new CatalogSession();

  @BeforeAll
  static void start() {
    registry = LocalRegistry.secured();
  }

  @AfterAll
  static void stop() {
    registry.close();
  }

  @Test
  void catalogsCredentialsReachTheRegistryAndAreNotShown() throws Exception {
    String token = registry.security().adminToken();
    session
        .option("schema-registry-uri", registry.uri())
        .option("security.trust-store", registry.security().certificate())
        .option("security.auth-type", "Basic")
        .option("security.auth-token", token);

    session.run("CREATE TABLE t (n INT)", "INSERT INTO t VALUES (1)");

    assertThat(session.rows("SELECT * FROM t")).containsExactly("+I[1]");
    assertThat(session.rows("SHOW CREATE TABLE t").get(0))
        .contains("pravega-registry.uri")
        .doesNotContain(token);
  }

  @Test
  void aTableThatFitsIsWrittenWithTheRightToReadTheGroup(@TempDir Path folder) throws Exception {
    Path token = folder.resolve("token");
    session.run(
        String.format(
            "CREATE TABLE t (n INT) WITH ('format' = 'pravega-registry',"
                + " 'pravega-registry.uri' = '%s', 'pravega-registry.group-id' = 'read-only',"
                + " 'pravega-registry.compression' = 'gzip',"
                + " 'pravega-registry.security.trust-store' = '%s',"
                + " 'pravega-registry.security.auth-type' = 'Basic',"
                + " 'pravega-registry.security.auth-token-file' = '%s')",
            registry.uri(), registry.security().certificate(), token));
    Files.writeString(token, registry.security().adminToken());
    session.run("INSERT INTO t VALUES (1)");

    Files.writeString(token, registry.security().readerToken());
    session.run("INSERT INTO t VALUES (2)");

    assertThat(session.rows("SELECT * FROM t")).containsExactlyInAnyOrder("+I[1]", "+I[2]");
  }

  @Test
  void wrongPasswordAndUnknownCertificateAreToldApart() {
    Map<String, String> options =
        new HashMap<>(
            Map.of(
                "uri",
                registry.uri().toString(),
                "group-id",
                "g",
                "security.auth-type",
                "Basic",
                "security.auth-token",
                Security.token("admin", "wrong")));
    assertThatThrownBy(() -> new RegistryGroup(Configuration.fromMap(options)).latest())
        .hasMessageContaining("TLS handshake failed");

    options.put("security.trust-store", registry.security().certificate().toString());
    assertThatThrownBy(() -> new RegistryGroup(Configuration.fromMap(options)).latest())
        .hasMessageContaining("credentials are wrong")
        .hasMessageNotContaining(options.get("security.auth-token"));
  }
}
