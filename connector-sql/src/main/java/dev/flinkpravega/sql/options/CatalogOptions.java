package dev.flinkpravega.sql.options;

import static dev.flinkpravega.sql.PravegaOptions.SINK_STREAM;
import static dev.flinkpravega.sql.PravegaOptions.STREAM;
import static dev.flinkpravega.sql.options.OptionReader.refusal;

import dev.flinkpravega.client.StreamName;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.Configuration;

/**
 * The options that a Pravega catalog chose for one table. They have a prefix, because CREATE TABLE
 * LIKE copies options without recording where they came from, and the copy must not write to the
 * original table's stream.
 */
@Internal
public final class CatalogOptions {
  public static final String PREFIX = "catalog.";

  /** The full name of the table that these options were chosen for. */
  public static final String TABLE = PREFIX + "table";

  /** The stream that the table writes, if its own options name it. */
  public static final String WRITES = PREFIX + "writes";

  /** Marks a materialized table that a continuous job has begun to fill. */
  public static final String CONTINUOUS = PREFIX + "continuous";

  /** The stream whose dead letters the table shows. */
  public static final String DEAD_LETTERS = PREFIX + "dead-letters";

  /**
   * Which view of another table's history this table is: {@link #SNAPSHOTS} or {@link #CHANGES}.
   */
  public static final String HISTORY = PREFIX + "history";

  /** Names the system table of database {@code sys} that this table is. */
  public static final String SYSTEM = PREFIX + "system";

  public static final String SNAPSHOTS = "snapshots";
  public static final String CHANGES = "changes";

  private CatalogOptions() {}

  /**
   * Removes the prefix from the options that the catalog chose. An option that the table sets
   * itself takes precedence.
   */
  public static Map<String, String> resolve(Map<String, String> options) {
    Map<String, String> resolved = new HashMap<>();
    options.forEach(
        (key, value) -> {
          if (!key.startsWith(PREFIX)) {
            resolved.put(key, value);
          } else if (!Set.of(TABLE, WRITES, CONTINUOUS, DEAD_LETTERS, HISTORY, SYSTEM)
              .contains(key)) {
            resolved.putIfAbsent(key.substring(PREFIX.length()), value);
          }
        });
    return resolved;
  }

  /**
   * Whether a continuous job fills this table itself, rather than a table whose options it copied
   * with LIKE.
   */
  public static boolean isContinuous(String table, Map<String, String> options) {
    return options.containsKey(CONTINUOUS) && options.getOrDefault(TABLE, table).equals(table);
  }

  /** Whether the table is this view of a history: {@link #SNAPSHOTS} or {@link #CHANGES}. */
  public static boolean shows(String part, Map<String, String> options) {
    return part.equals(options.get(HISTORY));
  }

  /** Refuses any change of a table that shows dead letters, a history or the catalog itself. */
  public static void refuseSystemTable(String table, Map<String, String> options) {
    if (options.containsKey(SYSTEM)) {
      throw refusal(
          "Table '%s' only shows the state of the catalog's tables, and cannot be changed.", table);
    }
    if (options.containsKey(HISTORY)) {
      throw refusal(
          "Table '%s' only shows another table's %s, and cannot be changed. To remove old ones, run CALL sys.expire_history on that table.",
          table, options.get(HISTORY));
    }
    if (options.containsKey(DEAD_LETTERS)) {
      throw refusal(
          "Table '%1$s' only shows the dead letters in stream '%2$s'. To erase some, run INSERT"
              + " OVERWRITE on the Pravega catalog's $dead_letters table, with a query for those"
              + " that are to stay. To delete all, run CALL sys.truncate_stream('%2$s',"
              + " 'latest'). To delete only those that a replay has read, give the replay's name"
              + " in place of 'latest'.",
          table, options.get(DEAD_LETTERS));
    }
  }

  /**
   * Refuses a table that would write to another table's stream only because it copied that table's
   * options.
   */
  public static void refuseInheritedStream(String table, Map<String, String> options) {
    String original = options.getOrDefault(TABLE, table);
    if (original.equals(table)) {
      return;
    }
    ConnectionOptions where = new ConnectionOptions(Configuration.fromMap(resolve(options)));
    Optional<StreamName> sink = where.stream(SINK_STREAM);
    Optional<StreamName> written = sink.or(() -> where.streams(STREAM).stream().findFirst());
    boolean named = sink.isPresent() || options.containsKey(STREAM.key());
    if (written.isPresent() && (!named || written.get().toString().equals(options.get(WRITES)))) {
      throw refusal(
          "Table '%s' has the options of '%s', as after LIKE, so it would write that table's stream"
              + " '%s'. Give it another 'stream'. To share the stream, name it and leave out the"
              + " 'catalog.*' options, as LIKE … (EXCLUDING OPTIONS) does.",
          table, original, written.get());
    }
  }
}
