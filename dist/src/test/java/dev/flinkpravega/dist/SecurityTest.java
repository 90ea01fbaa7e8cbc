package dev.flinkpravega.dist;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.local.Security;
import dev.flinkpravega.localflink.Job;
import dev.flinkpravega.localflink.Operation;
import dev.flinkpravega.localflink.Session;
import io.pravega.shared.security.auth.Credentials;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The shaded jar against a server with TLS and passwords. */
@Tag("extended")
class SecurityTest {
  private static LocalPravega server;

  private final Security security = server.security();
  private final Deployment deployment = Deployment.shared();
  private final PlainClient pravega = new PlainClient(server);
  private final Session session = deployment.openSession();
  @TempDir private Path directory;

  @BeforeAll
  static void start() {
    server = LocalPravega.builder().secured().start();
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @AfterEach
  void noLogHoldsAToken() {
    session.close();
    pravega.close();
    String logs = deployment.cluster().logs();
    for (String token : List.of(security.adminToken(), security.readerToken())) {
      assertThat(logs.lines().filter(line -> line.contains(token))).isEmpty();
    }
  }

  @Test
  void pipelineRunsWithCredentialsInTableOptions() {
    new Pipeline(pravega, options(security.adminToken())).runIn(session);
  }

  @Test
  void catalogLendsItsCredentialsToItsTables() {
    session.execute(catalog(options(security.adminToken())));
    session.execute("USE CATALOG secured");
    session.execute("CREATE TABLE t (n INT)");
    session.submit("INSERT INTO t VALUES (7)").awaitStatus("FINISHED", Deployment.PATIENCE);

    assertThat(pravega.readAll("t")).containsExactly("{\"n\":7}");
    assertThat(session.execute("SHOW CREATE TABLE t").get(0)).doesNotContain(security.adminToken());
  }

  @Test
  void sessionsWithDifferentCredentialsShareNothing() {
    createTable(session, options(security.adminToken()));
    try (Operation ofAdmin = session.start("SELECT * FROM t");
        Session reader = deployment.openSession();
        Session stranger = deployment.openSession()) {
      assertThat(ofAdmin.take(1)).containsExactly("secret");

      createTable(reader, options(security.readerToken()));
      reader.set("execution.runtime-mode", "batch");
      assertThat(reader.execute("SELECT * FROM t")).containsExactly("secret");
      Job write = reader.submit("INSERT INTO t VALUES ('forged')");
      write.awaitStatus("FAILED", Deployment.PATIENCE);
      assertThat(write.exceptions()).containsIgnoringCase("permission denied");

      createTable(stranger, tls(security.certificate()));
      assertThatThrownBy(() -> stranger.execute("SELECT * FROM t"))
          .hasMessageContaining("authentication failed");

      pravega.write("t", "more");
      assertThat(ofAdmin.take(1)).containsExactly("more");
    }
  }

  @Test
  void wrongPasswordFailsWithoutRetriesAndSaysSo() {
    String token = Security.token("admin", "guess");
    createTable(session, options(token) + patient());

    assertThatThrownBy(() -> session.execute("SELECT * FROM t"))
        .hasMessageContaining("authentication failed")
        .hasMessageNotContaining(token);
  }

  @Test
  void wrongCaFailsWithoutRetriesAndSaysSo() {
    Path otherCa = Security.generate(directory).certificate();
    createTable(session, tls(otherCa) + credentials(security.adminToken()) + patient());

    assertThatThrownBy(() -> session.execute("SELECT * FROM t"))
        .hasMessageContainingAll("TLS handshake failed", "security.trust-store");
  }

  @Test
  void credentialsComeFromSystemProperties() throws IOException {
    String properties =
        "-Dpravega.client.auth.method=Basic -Dpravega.client.auth.token=" + security.adminToken();
    assertClientCreatesTable(Map.of("JDK_JAVA_OPTIONS", properties));
  }

  @Test
  void credentialsComeFromTheEnvironment() throws IOException {
    assertClientCreatesTable(
        Map.of(
            "pravega_client_auth_method",
            "Basic",
            "pravega_client_auth_token",
            security.adminToken()));
  }

  @Test
  void credentialsComeFromAPlugin() throws IOException {
    Path token = Files.writeString(directory.resolve("token"), security.adminToken());
    Path plugin =
        Jars.pack(
            directory.resolve("plugin.jar"),
            FileCredentials.class,
            Map.of(
                "META-INF/services/" + Credentials.class.getName(),
                FileCredentials.class.getName()));
    String properties =
        "-Dpravega.client.auth.method=Basic -Dpravega.client.auth.loadDynamic=true -Dtoken.file=";
    Pipeline pipeline = new Pipeline(pravega, tls(security.certificate()));
    pipeline.write(100);
    pravega.seal("input");

    // The whole job runs in the client's JVM, which alone has the properties.
    runClient(
        Map.of("JDK_JAVA_OPTIONS", properties + token),
        String.format(
            "ADD JAR '%s';%nSET 'execution.target' = 'local';%nSET 'rest.bind-port' = '0';%n%s",
            plugin, pipeline.script()));

    pipeline.assertCopied();
  }

  private void assertClientCreatesTable(Map<String, String> environment) throws IOException {
    runClient(
        environment,
        catalog(tls(security.certificate()))
            + ";\nUSE CATALOG secured;\nCREATE TABLE t (n INT);\n");
    assertThat(pravega.streams()).contains("t");
  }

  private void runClient(Map<String, String> environment, String script) throws IOException {
    Path file = Files.writeString(directory.resolve("script.sql"), script);
    ProcessBuilder command = deployment.cluster().sqlClient("-f", file.toString());
    command.environment().putAll(environment);
    try (ChildProcess client =
        ChildProcess.startGuarded("The SQL client", command, directory.resolve("output"))) {
      assertThat(client.awaitExit(Deployment.PATIENCE)).as(client.log()).isZero();
      assertThat(client.log()).doesNotContain("[ERROR]");
    }
  }

  private void createTable(Session in, String options) {
    if (!pravega.streams().contains("t")) {
      pravega.createStream("t", 1);
      pravega.write("t", "secret");
    }
    in.execute(
        String.format(
            "CREATE TABLE t (line STRING) WITH (%s 'connector' = 'pravega', 'format' = 'raw',"
                + " 'scope' = '%s', 'stream' = 't')",
            options, pravega.scope()));
  }

  private String catalog(String options) {
    return String.format(
        "CREATE CATALOG secured WITH (%s 'type' = 'pravega', 'default-database' = '%s')",
        options, pravega.scope());
  }

  private String options(String token) {
    return tls(security.certificate()) + credentials(token);
  }

  private static String tls(Path ca) {
    return String.format(
        "'controller-uri' = '%s', 'security.trust-store' = '%s',", server.controllerUri(), ca);
  }

  private static String credentials(String token) {
    return "'security.auth-type' = 'Basic', 'security.auth-token' = '" + token + "',";
  }

  /** Longer than the test may take, so that a connector that kept trying would fail it. */
  private static String patient() {
    return "'connection.timeout' = '1 h',";
  }
}
