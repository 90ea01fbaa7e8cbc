package dev.flinkpravega.capture;

import static org.awaitility.Awaitility.await;

import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Debezium's engine on one database. It has its default settings, but for those that it is given.
 */
final class Debezium implements AutoCloseable {
  private final Postgres postgres;
  private final String database;
  private final Queue<ChangeEvent<String, String>> events = new ConcurrentLinkedQueue<>();
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private final DebeziumEngine<ChangeEvent<String, String>> engine;

  /** Returns when the snapshot has been taken. */
  Debezium(Postgres postgres, String database, Map<String, String> settings) throws SQLException {
    this.postgres = postgres;
    this.database = database;
    postgres.run(
        database,
        "CREATE TABLE marks (mark text PRIMARY KEY)",
        "INSERT INTO marks VALUES ('start')");
    Properties all = new Properties();
    all.put("name", database);
    all.put("topic.prefix", database);
    all.put("connector.class", "io.debezium.connector.postgresql.PostgresConnector");
    all.put("offset.storage", "org.apache.kafka.connect.storage.MemoryOffsetBackingStore");
    all.put("database.hostname", Postgres.HOST);
    all.put("database.port", Integer.toString(postgres.port));
    all.put("database.user", Postgres.USER);
    all.put("database.dbname", database);
    all.put("slot.name", database);
    // The default plug-in is no part of PostgreSQL.
    all.put("plugin.name", "pgoutput");
    all.putAll(settings);
    engine =
        DebeziumEngine.create(Json.class)
            .using(all)
            .using(
                (success, message, error) ->
                    ended.completeExceptionally(new IllegalStateException(message, error)))
            .notifying(event -> events.add(event))
            .build();
    Thread thread = new Thread(engine, "debezium-" + database);
    thread.setDaemon(true);
    thread.start();
    awaitMark("start");
  }

  /** Takes the table's events up to the present. A tombstone has no value. */
  List<ChangeEvent<String, String>> take(String table) throws SQLException {
    String mark = UUID.randomUUID().toString();
    postgres.run(database, "INSERT INTO marks VALUES ('" + mark + "')");
    awaitMark(mark);
    List<ChangeEvent<String, String>> taken = new ArrayList<>();
    events.removeIf(event -> event.destination().endsWith("." + table) && taken.add(event));
    return taken;
  }

  private void awaitMark(String mark) {
    await("Debezium's event for mark " + mark)
        .atMost(Duration.ofMinutes(1))
        .until(
            () -> {
              ended.getNow(null);
              return events.stream()
                  .anyMatch(event -> event.key() != null && event.key().contains('"' + mark + '"'));
            });
  }

  @Override
  public void close() throws IOException {
    engine.close();
  }
}
