package dev.flinkpravega.sql;

import static org.apache.flink.configuration.ConfigOptions.key;

import dev.flinkpravega.client.ConnectionSettings;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions.TypedConfigOptionBuilder;
import org.apache.flink.configuration.MemorySize;
import org.jspecify.annotations.Nullable;

/**
 * The options of {@code 'connector' = 'pravega'}, as described in docs/options.md. Lists and
 * enumerated values are declared as strings, because they accept more spellings than Flink's own
 * option types do.
 */
@PublicEvolving
public final class PravegaOptions {
  // The declarations below add themselves to this set, so it must be declared first.
  private static final Set<ConfigOption<?>> ALL = new HashSet<>();

  // Connection and stream

  public static final ConfigOption<String> CONTROLLER_URI =
      option(
          key("controller-uri").stringType(),
          null,
          "The controller's address, as in tcp://localhost:9090.");

  public static final ConfigOption<String> SCOPE =
      option(key("scope").stringType(), null, "The scope of streams that are named without one.");

  public static final ConfigOption<String> STREAM =
      option(key("stream").stringType(), null, "The stream to read and to write.");

  public static final ConfigOption<Duration> CONNECTION_TIMEOUT =
      option(
          key("connection.timeout").durationType(),
          ConnectionSettings.DEFAULT_TIMEOUT,
          "How long to wait for a server that does not answer.");

  public static final ConfigOption<MemorySize> CONNECTION_MAX_EVENT_SIZE =
      option(
          key("connection.max-event-size").memoryType(),
          new MemorySize(ConnectionSettings.DEFAULT_MAX_EVENT_BYTES),
          "The largest event that is read or written.");

  public static final ConfigOption<Boolean> STREAM_AUTO_CREATE =
      option(
          key("stream.auto-create").booleanType(),
          false,
          "Creates a missing scope and stream when the job starts.");

  public static final ConfigOption<Integer> STREAM_SEGMENTS =
      option(key("stream.segments").intType(), 1, "The stream's minimum number of segments.");

  public static final ConfigOption<Integer> STREAM_SCALING_EVENTS =
      option(
          key("stream.scaling.events-per-second").intType(),
          null,
          "Scales the stream to about this many events per second and segment.");

  public static final ConfigOption<MemorySize> STREAM_SCALING_BYTES =
      option(
          key("stream.scaling.bytes-per-second").memoryType(),
          null,
          "Scales the stream to about this many bytes per second and segment.");

  public static final ConfigOption<Duration> STREAM_RETENTION_TIME =
      option(
          key("stream.retention.time").durationType(), null, "The stream keeps events this long.");

  public static final ConfigOption<MemorySize> STREAM_RETENTION_SIZE =
      option(key("stream.retention.size").memoryType(), null, "The stream keeps this many bytes.");

  public static final ConfigOption<String> SECURITY_AUTH_TYPE =
      option(
          key("security.auth-type").stringType(), null, "The kind of credentials, such as Basic.");

  public static final ConfigOption<String> SECURITY_AUTH_TOKEN =
      option(
          key("security.auth-token").stringType(),
          null,
          "The credentials, which are passed to Pravega unchanged.");

  public static final ConfigOption<String> SECURITY_AUTH_TOKEN_FILE =
      option(
          key("security.auth-token-file").stringType(),
          null,
          "A file that holds the token, read by each process that connects.");
  public static final ConfigOption<String> SECURITY_TRUST_STORE =
      option(key("security.trust-store").stringType(), null, "The path of a PEM CA certificate.");

  public static final ConfigOption<Boolean> SECURITY_VALIDATE_HOSTNAME =
      option(
          key("security.validate-hostname").booleanType(),
          true,
          "Checks each segment store's name against its certificate. The controller's is always checked.");

  public static final ConfigOption<String> UPSERT_DELETE_FIELD =
      option(
          key("upsert.delete-field").stringType(),
          "__deleted",
          "The field that marks a deletion in an upsert table.");

  public static final ConfigOption<String> DEBEZIUM_ENCODINGS =
      option(
          key("debezium-json.encodings").stringType(),
          null,
          "The units and scales of columns, for Debezium's events without a schema.");

  public static final ConfigOption<MemorySize> LOOKUP_MAX_MEMORY =
      option(
          key("lookup.max-memory").memoryType(),
          MemorySize.ofMebiBytes(64),
          "The heap memory for a subtask's copy of the table in a lookup join. A larger copy is"
              + " kept on local disk.");

  // Reading

  public static final ConfigOption<String> SCAN_STREAMS =
      option(key("scan.streams").stringType(), null, "The streams to read.");

  public static final ConfigOption<String> SCAN_STREAM_PATTERN =
      option(
          key("scan.stream-pattern").stringType(),
          null,
          "Reads the scope's streams whose names match this regular expression.");

  public static final ConfigOption<Duration> SCAN_DISCOVERY_INTERVAL =
      option(
          key("scan.discovery.interval").durationType(),
          Duration.ofMinutes(1),
          "How often to check for new streams that match the pattern; 0 for never.");

  public static final ConfigOption<String> SCAN_STARTUP_MODE =
      option(
          key("scan.startup.mode").stringType(),
          null,
          "Where a read starts: earliest, latest, stream-cut, bookmark or timestamp.");

  public static final ConfigOption<String> SCAN_START_STREAMCUTS =
      option(key("scan.start-streamcuts").stringType(), null, "The stream cuts to start at.");

  public static final ConfigOption<String> SCAN_STARTUP_BOOKMARK =
      option(key("scan.startup.bookmark").stringType(), null, "The bookmark to start at.");

  public static final ConfigOption<String> SCAN_STARTUP_TIMESTAMP =
      option(
          key("scan.startup.timestamp-millis").stringType(),
          null,
          "The time to start at, in milliseconds since 1970.");

  public static final ConfigOption<String> SCAN_BOUNDED_MODE =
      option(
          key("scan.bounded.mode").stringType(),
          null,
          "Where a read ends: unbounded, latest, stream-cut, bookmark or timestamp.");

  public static final ConfigOption<String> SCAN_END_STREAMCUTS =
      option(key("scan.end-streamcuts").stringType(), null, "The stream cuts to end at.");

  public static final ConfigOption<String> SCAN_BOUNDED_BOOKMARK =
      option(key("scan.bounded.bookmark").stringType(), null, "The bookmark to end at.");

  public static final ConfigOption<String> SCAN_BOUNDED_TIMESTAMP =
      option(
          key("scan.bounded.timestamp-millis").stringType(),
          null,
          "The time to end at, in milliseconds since 1970.");

  public static final ConfigOption<String> SCAN_COMMIT_BOOKMARK =
      option(
          key("scan.commit.bookmark").stringType(),
          null,
          "The bookmark to move at each completed checkpoint.");

  public static final ConfigOption<Boolean> SCAN_COMMIT_HOLD_RETENTION =
      option(
          key("scan.commit.hold-retention").booleanType(),
          false,
          "Keeps consumption-based retention from removing the events after"
              + " 'scan.commit.bookmark'.");

  public static final ConfigOption<String> SCAN_EXECUTION_TYPE =
      option(
          key("scan.execution.type").stringType(),
          "streaming",
          "Either streaming, or batch to make the read bounded in any runtime mode.");

  public static final ConfigOption<String> SCAN_ASSIGNMENT =
      option(
          key("scan.assignment").stringType(),
          "auto",
          "How segments are assigned to subtasks: auto, reader-group or segments.");

  public static final ConfigOption<String> SCAN_CHANGELOG_MODE =
      option(
          key("scan.changelog-mode").stringType(),
          null,
          "How a change capture format is read: 'upsert' applies changes by primary key alone,"
              + " and 'all' relies on their before-images.");
  public static final ConfigOption<Boolean> SCAN_CHANGELOG_AS_ROWS =
      option(
          key("scan.changelog-as-rows").booleanType(),
          false,
          "Reads each change as an inserted row.");
  public static final ConfigOption<Integer> SCAN_RATE_LIMIT =
      option(
          key("scan.rate-limit").intType(),
          null,
          "The maximum number of events per second, for the whole source.");
  public static final ConfigOption<String> SCAN_ORDERING =
      option(
          key("scan.ordering").stringType(),
          "key",
          "'key' keeps the order of each routing key. 'none' gives up that order, so that more"
              + " subtasks can read a stream.");
  public static final ConfigOption<String> SCAN_SNAPSHOT_ID =
      option(
          key("scan.snapshot-id").stringType(),
          null,
          "Reads the table as it was at the snapshot with this id.");
  public static final ConfigOption<String> HISTORY_RETENTION =
      option(
          key("history.retention").stringType(),
          null,
          "How long the table's earlier states are kept. If not set: 1 d with a primary key, and"
              + " 0 s without one.");
  public static final ConfigOption<Boolean> MAINTENANCE_ENABLED =
      option(
          key("maintenance.enabled").booleanType(),
          true,
          "Whether the job that sys.maintain starts includes this table.");

  public static final ConfigOption<String> SCAN_LAST =
      option(
          key("scan.last").stringType(),
          null,
          "Starts this many events before the tail of each segment.");
  public static final ConfigOption<String> SCAN_INDEX_COLUMNS =
      option(
          key("scan.index.columns").stringType(),
          null,
          "The columns that sys.index_table indexes, in addition to the event-time column.");
  public static final ConfigOption<Boolean> SCAN_INDEX_ENABLED =
      option(
          key("scan.index.enabled").booleanType(),
          true,
          "Whether reads use the index and event statistics.");
  public static final ConfigOption<Integer> SCAN_PARALLELISM =
      option(key("scan.parallelism").intType(), null, "The number of subtasks that read.");

  public static final ConfigOption<String> SCAN_ON_TRUNCATION =
      option(
          key("scan.on-truncation").stringType(),
          "fail",
          "What to do when truncation has removed unread events: fail or skip.");

  public static final ConfigOption<String> SCAN_ON_DECODE_ERROR =
      option(
          key("scan.on-decode-error").stringType(),
          "fail",
          "What to do when the format cannot decode an event: fail, skip or dead-letter.");

  public static final ConfigOption<String> SCAN_DEAD_LETTER_STREAM =
      option(
          key("scan.dead-letter.stream").stringType(),
          null,
          "The stream that receives the events that the format cannot decode.");

  public static final ConfigOption<String> SCAN_DEAD_LETTER_REPLAY =
      option(
          key("scan.dead-letter.replay").stringType(),
          null,
          "The name of a replay. The query reads the table's dead letters that this replay has"
              + " not read yet.");
  public static final ConfigOption<String> SCAN_READER_GROUP_NAME =
      option(
          key("scan.reader-group.name").stringType(),
          null,
          "The prefix of the reader group's name.");

  public static final ConfigOption<Duration> SCAN_MARKER_TIMEOUT =
      option(
          key("scan.reader-group.checkpoint-initiate-timeout.interval").durationType(),
          null,
          "How long a checkpoint waits for the reader group. The wait doubles after a timeout.");

  public static final ConfigOption<String> SCAN_UID =
      option(key("scan.uid").stringType(), null, "The source operator's uid.");

  public static final ConfigOption<Integer> SCAN_MAX_OUTSTANDING_CHECKPOINTS =
      option(
          key("scan.reader-group.max-outstanding-checkpoint-request").intType(),
          null,
          "No effect: one checkpoint is outstanding at a time.");

  public static final ConfigOption<Duration> SCAN_REFRESH_INTERVAL =
      option(
          key("scan.reader-group.refresh.interval").durationType(),
          null,
          "No effect: readers are woken when the group changes.");

  public static final ConfigOption<Duration> SCAN_EVENT_READ_TIMEOUT =
      option(
          key("scan.event-read.timeout.interval").durationType(),
          null,
          "No effect: readers are woken when events arrive.");

  // Merging

  public static final ConfigOption<String> MERGE_ENGINE =
      option(
          key("merge-engine").stringType(),
          "deduplicate",
          "How rows with the same key are merged: deduplicate, partial-update, aggregation or"
              + " first-row.");

  @Internal public static final String FIELDS_PREFIX = "fields.";

  /** A template for one option per column, where {@code <name>} is the column's name. */
  public static final ConfigOption<String> AGGREGATE_FUNCTION =
      option(
          key(FIELDS_PREFIX + "<name>.aggregate-function").stringType(),
          "last_non_null_value",
          "A column's function under 'merge-engine' = 'aggregation': sum, min, max, last_value or"
              + " last_non_null_value.");

  public static final ConfigOption<String> SEQUENCE_FIELD =
      option(
          key("sequence.field").stringType(),
          null,
          "For each key, the row with the highest value in this column wins, regardless of"
              + " arrival order.");

  // Writing

  public static final ConfigOption<String> SINK_STREAM =
      option(key("sink.stream").stringType(), null, "The stream to write.");

  public static final ConfigOption<String> SINK_STREAM_PATTERN =
      option(
          key("sink.stream-pattern").stringType(),
          null,
          "A regular expression for the scope's streams that a row may name in its 'stream'"
              + " metadata column.");
  public static final ConfigOption<String> SINK_SEMANTIC =
      option(
          key("sink.semantic").stringType(),
          null,
          "The delivery guarantee: exactly-once, at-least-once or best-effort. If not set:"
              + " exactly-once, but at-least-once for unbounded input without checkpoints.");

  public static final ConfigOption<String> SINK_DELIVERY_GUARANTEE =
      option(
          key("sink.delivery-guarantee").stringType(),
          null,
          "Another name for sink.semantic; none means best-effort.");

  public static final ConfigOption<String> SINK_ON_REWIND =
      option(
          key("sink.on-rewind").stringType(),
          "fail",
          "What to do when the restored state is older than the last commit: fail or repeat.");
  public static final ConfigOption<String> SINK_UNDECLARED_FIELDS =
      option(
          key("sink.undeclared-fields").stringType(),
          "fail",
          "What to do when a statement would rewrite a row whose event has a field that the table"
              + " does not declare: fail or drop.");
  public static final ConfigOption<String> SINK_ROUTING_KEY =
      option(
          key("sink.routing-key.field.name").stringType(),
          null,
          "The columns whose values form the routing key.");

  public static final ConfigOption<MemorySize> SINK_BUFFER_SIZE =
      option(
          key("sink.write-ahead.buffer-size").memoryType(),
          MemorySize.ofMebiBytes(16),
          "How much of the write-ahead log is held in memory, per subtask and checkpoint.");

  public static final ConfigOption<String> SINK_SPILL_DIR =
      option(
          key("sink.write-ahead.spill-dir").stringType(),
          null,
          "A directory on durable storage for a write-ahead log that outgrows its buffer.");

  public static final ConfigOption<Duration> SINK_TRANSACTION_LEASE =
      option(
          key("sink.txn-lease-renewal.interval").durationType(),
          Duration.ofSeconds(30),
          "The lease of a transaction.");

  public static final ConfigOption<Boolean> SINK_WATERMARK_PROPAGATION =
      option(
          key("sink.enable.watermark-propagation").booleanType(),
          false,
          "Reports Flink's watermark to Pravega as the writer's time.");

  public static final ConfigOption<Integer> SINK_PARALLELISM =
      option(key("sink.parallelism").intType(), null, "The number of subtasks that write.");

  public static final ConfigOption<String> SINK_UID =
      option(key("sink.uid").stringType(), null, "The uid of the sink's operators.");

  private PravegaOptions() {}

  /** Whether the option is part of the table's merge rule. */
  @Internal
  public static boolean isOfMergeRule(String key) {
    return key.equals(MERGE_ENGINE.key())
        || key.equals(SEQUENCE_FIELD.key())
        || key.startsWith(FIELDS_PREFIX);
  }

  static Set<ConfigOption<?>> all() {
    return Set.copyOf(ALL);
  }

  private static <T> ConfigOption<T> option(
      TypedConfigOptionBuilder<T> typed, @Nullable T defaultValue, String description) {
    ConfigOption<T> option =
        (defaultValue == null ? typed.noDefaultValue() : typed.defaultValue(defaultValue))
            .withDescription(description);
    ALL.add(option);
    return option;
  }
}
