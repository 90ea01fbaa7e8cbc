package dev.flinkpravega.client.table;

import dev.flinkpravega.client.DeniedException;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.Failures;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.client.stream.StreamAdmin;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import io.pravega.client.tables.KeyValueTableConfiguration;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/**
 * Decides which of Pravega's key-value tables is used for a name.
 *
 * <p>If a Pravega 0.13 controller looks up a table while it is creating it, the creation can fail
 * permanently. The name is then listed, but cannot be used, created again or deleted. So a later
 * generation, {@code name.2} and so on, may take its place.
 *
 * <p>A broken table cannot be told from a slow one, so all processes must agree on a generation.
 * Each later generation stores a choice, which is written once: the choice of the last usable
 * generation before it, or else itself. A process adopts the choice of a usable generation only
 * after it has seen that no later one is usable. Whoever then writes the choice of a later
 * generation sees that usable one, and chooses the same.
 */
final class TableGenerations {
  /** The key of the choice. No stream, ledger entry or definition has such a name. */
  static final String CHOICE = "\0generation";

  private static final int CHOICE_VERSION = 1;
  private static final int MOST = 9;
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private final PravegaConnection connection;
  private final StreamName name;

  TableGenerations(PravegaConnection connection, StreamName name) {
    this.connection = connection;
    this.name = name;
  }

  Optional<StreamName> find() {
    return new Streams(connection).scopeExists(name.scope()) ? chosen(0) : Optional.empty();
  }

  StreamName provide() {
    int known = isUsable(1) ? 1 : 0;
    Optional<StreamName> chosen = chosen(known);
    Retries retries = connection.retries();
    for (int generation = 1; chosen.isEmpty(); ) {
      if (generation > MOST || retries.isOver()) {
        throw new PravegaException(
            String.format(
                "Could not create key-value table '%s' at %s: the controller begins it and "
                    + "never finishes. See the controller's log.",
                name, connection.settings()));
      }
      Duration half = connection.settings().timeout().dividedBy(2);
      CompletableFuture<Boolean> made = create(generation);
      connection.after(Math.min(PATIENCE.toMillis(), half.toMillis()), () -> made.complete(false));
      chosen =
          chosen(connection.await("create key-value table '" + name + "'", made) ? generation : 0);
      if (chosen.isEmpty() && listed().contains(nameOf(generation).name())) {
        generation++;
      }
    }
    return chosen.get();
  }

  /**
   * Finds the table that all processes use. {@code known} is a generation that is known to be
   * usable, or 0.
   */
  private Optional<StreamName> chosen(int known) {
    Set<String> listed = listed();
    for (int later = known + 1; later <= MOST; later++) {
      if (listed.contains(nameOf(later).name()) && isUsable(later)) {
        return chosen(later);
      }
    }
    return known == 0 ? Optional.empty() : Optional.of(nameOf(choiceOf(known)));
  }

  private int choiceOf(int generation) {
    if (generation == 1) {
      return 1;
    }
    try (EntryTable table = new EntryTable(connection, nameOf(generation))) {
      if (table.get(CHOICE).isEmpty()) {
        int earlier = generation - 1;
        while (earlier > 0 && !isUsable(earlier)) {
          earlier--;
        }
        long choice = earlier == 0 ? generation : choiceOf(earlier);
        table.insert(CHOICE, new StoredWriter(CHOICE_VERSION).putLong(choice).finish());
      }
      StoredReader in =
          new StoredReader(
              "choice of table", table.get(CHOICE).orElseThrow().value(), CHOICE_VERSION);
      int choice = Math.toIntExact(in.getLong());
      in.finish();
      return choice;
    } catch (IOException e) {
      throw new UnrecoverableException(
          "Cannot open key-value table '" + nameOf(generation) + "'. " + e.getMessage(), e);
    }
  }

  /**
   * Lists the scope's key-value tables. For a user with permission on single tables but not on the
   * scope, this returns only the first generation.
   */
  private Set<String> listed() {
    try {
      return Set.copyOf(new StreamAdmin(connection).keyValueTables(name.scope()));
    } catch (DeniedException e) {
      return Set.of(name.name());
    }
  }

  /** Returns false only if the controller confirms that it does not have the table. */
  private boolean isUsable(int generation) {
    StreamName table = nameOf(generation);
    Optional<Boolean> answer =
        connection.request(
            "look up key-value table '" + table + "'",
            () ->
                connection
                    .controller()
                    .getCurrentSegmentsForKeyValueTable(table.scope(), table.name())
                    .handle(
                        (segments, failure) ->
                            failure == null
                                ? Optional.of(!segments.getSegments().isEmpty())
                                : meaningOf(failure, table)));
    if (answer.isEmpty()) {
      // The controller says that the table is still being created, which may come from a stale
      // cache. A create request checks again, and waits.
      connection.await("create key-value table '" + table + "'", create(generation));
    }
    return answer.orElse(true);
  }

  private Optional<Boolean> meaningOf(Throwable failure, StreamName table) {
    if (Failures.isDenied(failure)) {
      throw new DeniedException(
          String.format(
              "Could not open key-value table '%s' at %s: permission denied. Pravega asks for READ_UPDATE on a key-value table even of users who only read it.",
              table, connection.settings()),
          null);
    }
    if (Failures.isNotFound(failure)) {
      return Optional.of(false);
    }
    if (Failures.isInternal(failure)) {
      return Optional.empty();
    }
    throw new CompletionException(failure);
  }

  /** Creates a generation's table, and completes with true once it is usable. */
  private CompletableFuture<Boolean> create(int generation) {
    StreamName table = nameOf(generation);
    KeyValueTableConfiguration layout =
        KeyValueTableConfiguration.builder()
            .partitionCount(1)
            .primaryKeyLength(EntryTable.KEY_BYTES)
            .build();
    return connection.requestAsync(
        "create key-value table '" + table + "'",
        () ->
            connection
                .controller()
                .createKeyValueTable(table.scope(), table.name(), layout)
                .thenApply(created -> true));
  }

  private StreamName nameOf(int generation) {
    return generation == 1 ? name : StreamName.of(name.scope(), name.name() + "." + generation);
  }
}
