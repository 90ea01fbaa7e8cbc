package dev.flinkpravega.capture;

import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.local.ScratchDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A PostgreSQL server on loopback, from the installation that {@code postgres.home} names. */
final class Postgres implements AutoCloseable {
  static final String HOST = "127.0.0.1";
  static final String USER = "postgres";

  private static final Duration PATIENCE = Duration.ofMinutes(1);
  private static final boolean ROOT = System.getProperty("user.name").equals("root");

  final int port = ChildProcess.freePort();
  private final ScratchDirectory directory = new ScratchDirectory("postgres");
  private final ChildProcess server;

  Postgres() throws IOException {
    Path files = directory.path();
    if (ROOT) {
      Files.setOwner(
          files,
          files.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("nobody"));
    }
    ChildProcess init = start("initdb", "--no-sync --auth=trust --no-locale -E UTF8 -U " + USER);
    if (init.awaitExit(PATIENCE) != 0) {
      throw new IllegalStateException(init.log());
    }
    // Logical decoding is the one setting that Debezium needs.
    server =
        start(
            "postgres",
            "-c wal_level=logical -c fsync=off -c unix_socket_directories= -h "
                + HOST
                + " -p "
                + port);
    server.await("start", PATIENCE, () -> server.log().contains("ready to accept connections"));
  }

  private ChildProcess start(String program, String arguments) {
    Path path = Path.of(System.getProperty("postgres.home", ""), "bin", program).toAbsolutePath();
    if (!Files.isExecutable(path)) {
      throw new IllegalStateException(
          "There is no " + path + ". Run Maven with -Dpostgres.home=$(.ci/postgres-home).");
    }
    List<String> command = new ArrayList<>();
    if (ROOT) {
      // PostgreSQL refuses to run as root.
      command.addAll(List.of("setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups"));
    }
    command.addAll(List.of(path.toString(), "-D", "data"));
    command.addAll(List.of(arguments.split(" ")));
    return ChildProcess.startGuarded(
        program,
        new ProcessBuilder(command).directory(directory.path().toFile()),
        directory.path().resolve(program + ".log"));
  }

  Connection connect(String database) throws SQLException {
    return DriverManager.getConnection(
        "jdbc:postgresql://" + HOST + ":" + port + "/" + database, USER, "");
  }

  /** Runs each statement as a transaction of its own. */
  void run(String database, String... statements) throws SQLException {
    try (Connection connection = connect(database);
        Statement statement = connection.createStatement()) {
      for (String text : statements) {
        statement.execute(text);
      }
    }
  }

  @Override
  public void close() {
    server.terminate(Duration.ofSeconds(10));
    directory.close();
  }
}
