package dev.flinkpravega.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.localflink.Gateway;
import dev.flinkpravega.localflink.Operation;
import dev.flinkpravega.localflink.Rest;
import dev.flinkpravega.localflink.Session;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Compacts the job's upsert table again and again, through a gateway of its own that it kills in
 * every third call. Each key has a few versions and then no more, so a row that is lost or outdated
 * stays so.
 */
final class Compactor implements AutoCloseable {
  static final String TABLE = "upserts";
  static final String MORE_COLUMNS = ", slot INT, PRIMARY KEY (k, slot) NOT ENFORCED";
  static final int VERSIONS = 8;
  private static final Pattern EVENT =
      Pattern.compile("\\{\"k\":(\\d+),\"n\":(\\d+),\"slot\":\\d+,\"__deleted\":false}");

  private final Rig rig;
  private final PlainClient client;
  private final Random random;
  private final CompletableFuture<Void> ended;
  private volatile Gateway gateway;
  private volatile boolean stopped;
  private int finished;
  private int failed;
  private int killed;

  Compactor(Rig rig, PlainClient client, long seed) {
    this.rig = rig;
    this.client = client;
    random = new Random(seed);
    gateway = rig.flink.startFurtherGateway();
    try (Session session = open()) {
      session.execute(
          "CREATE TABLE "
              + TABLE
              + " (k INT, n INT"
              + MORE_COLUMNS
              + ") WITH ('sink.routing-key.field.name' = 'k')");
    }
    ended = CompletableFuture.runAsync(this::run, task -> new Thread(task, "compactor").start());
  }

  private void run() {
    for (int call = 1; !stopped; call++) {
      try {
        client.scale(TABLE, 1 + call % 3);
        Session session = open();
        Operation compaction = session.start(statement());
        if (call % 3 == 0) {
          Wait.millis(random.nextInt(3000));
          killed++;
          gateway.close();
          gateway = rig.flink.startFurtherGateway();
        } else {
          compaction.take(1);
          session.close();
          finished++;
        }
      } catch (Rest.RefusedException | CompletionException | IllegalStateException e) {
        failed++;
        String message = String.valueOf(e.getMessage());
        Journal.line(
            "  a compaction failed: "
                + message.substring(Math.max(0, message.lastIndexOf("Caused by")))
                    .split("\n", 2)[0]);
      }
      Wait.millis(1000);
    }
  }

  /**
   * Compacts once more, expires the history, and throws unless each key then has its last row and
   * no other.
   */
  String check(int[] written) {
    stopped = true;
    ended.orTimeout(2 * Wait.PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
    try (Session session = open()) {
      session.execute(statement());
      session.execute("CALL sys.expire_history('" + client.scope() + "." + TABLE + "', '0 s')");
    }
    Set<List<Integer>> expected = new HashSet<>();
    for (int key = 0; key < written.length; key++) {
      for (int first = 0; first < written[key]; first += VERSIONS) {
        expected.add(List.of(key, Math.min(first + VERSIONS, written[key]) - 1));
      }
    }
    int keys = expected.size();
    List<String> rows = new ArrayList<>();
    long packed = rig.format.forEachRow(client, TABLE, row -> rows.add(new String(row, UTF_8)));
    for (String text : rows) {
      Matcher event = EVENT.matcher(text);
      if (!event.matches()
          || !expected.remove(
              List.of(Integer.valueOf(event.group(1)), Integer.valueOf(event.group(2))))) {
        throw new IllegalStateException(
            "The compacted table has " + text + ", which is outdated or repeated");
      }
    }
    if (!expected.isEmpty()) {
      throw new IllegalStateException(
          "The compacted table lacks "
              + expected.size()
              + " rows, such as "
              + expected.iterator().next());
    }
    rig.format.requirePacked(TABLE, packed);
    return String.format(
        "The upsert table has its %d rows after %d compactions that ended, %d that were killed and %d that failed",
        keys, finished, killed, failed);
  }

  private String statement() {
    return "CALL sys.compact_table('" + client.scope() + "." + TABLE + "')";
  }

  private Session open() {
    Session session = gateway.openSession();
    session.execute(
        String.format(
            "CREATE CATALOG c WITH ('type' = 'pravega', 'controller-uri' = '%s', 'default-database' = '%s', 'connection.timeout' = '20 s', %s)",
            client.controllerUri(), client.scope(), rig.format.asDefault()));
    session.execute("USE CATALOG c");
    return session;
  }

  @Override
  public void close() {
    stopped = true;
    gateway.close();
  }
}
