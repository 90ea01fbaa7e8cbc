package dev.flinkpravega.sql.source;

import static dev.flinkpravega.sql.PravegaOptions.LOOKUP_MAX_MEMORY;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_ASSIGNMENT;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_COMMIT_BOOKMARK;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_COMMIT_HOLD_RETENTION;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_DEAD_LETTER_REPLAY;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_DEAD_LETTER_STREAM;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_DISCOVERY_INTERVAL;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_MARKER_TIMEOUT;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_ON_DECODE_ERROR;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_ON_TRUNCATION;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_ORDERING;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_PARALLELISM;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_RATE_LIMIT;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_READER_GROUP_NAME;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_STREAMS;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_STREAM_PATTERN;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_UID;
import static dev.flinkpravega.sql.PravegaOptions.SINK_STREAM_PATTERN;
import static dev.flinkpravega.sql.PravegaOptions.STREAM;
import static dev.flinkpravega.sql.options.OptionReader.refusal;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.bookmark.Bookmark;
import dev.flinkpravega.source.Assignment;
import dev.flinkpravega.source.OnDecodeError;
import dev.flinkpravega.source.OnTruncation;
import dev.flinkpravega.source.Position;
import dev.flinkpravega.source.PravegaSource;
import dev.flinkpravega.source.PravegaSourceBuilder;
import dev.flinkpravega.sql.PravegaOptions;
import dev.flinkpravega.sql.options.ConnectionOptions;
import dev.flinkpravega.sql.options.OptionReader;
import dev.flinkpravega.sql.options.UnusedOptions;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.ReadableConfig;

/** A table's options for reading, parsed and checked. */
@Internal
public final class ScanOptions {
  private final UnusedOptions idle;
  private final ConnectionSettings connection;
  private final Optional<StreamCreation> creation;
  private final Optional<String> scope;
  private final Optional<Pattern> pattern;
  private final List<StreamName> streams;
  private final Duration discoveryInterval;
  private final ScanRange range;
  private final Assignment assignment;
  private final boolean keyOrder;
  private final OnTruncation onTruncation;
  private final OnDecodeError onDecodeError;
  private final Optional<StreamName> deadLetterStream;
  private final Optional<String> commitBookmark;
  private final boolean holdRetention;
  private final Optional<String> groupPrefix;
  private final Optional<Duration> markerTimeout;
  private final Optional<Integer> parallelism;
  private final Optional<String> uid;
  private final boolean inCatalog;
  private final Optional<Integer> rateLimit;
  private final Optional<String> replay;
  private final MemorySize lookupMemory;
  private final boolean whole;
  private final Optional<String> routingColumns;

  public ScanOptions(ReadableConfig config, boolean batchMode, boolean inCatalog) {
    this.inCatalog = inCatalog;
    OptionReader options = new OptionReader(config);
    ConnectionOptions where = new ConnectionOptions(config);
    idle = new UnusedOptions(config);
    connection = where.connection();
    creation = where.autoCreation();
    scope = where.scope();
    boolean namesStreams =
        Stream.of(STREAM, SCAN_STREAMS, SCAN_STREAM_PATTERN).anyMatch(options::has);
    pattern =
        options.parse(
            namesStreams ? SCAN_STREAM_PATTERN : SINK_STREAM_PATTERN,
            text -> Pattern.compile(text.strip()));
    streams = where.streams(options.has(SCAN_STREAMS) ? SCAN_STREAMS : STREAM);
    discoveryInterval = options.get(SCAN_DISCOVERY_INTERVAL);
    range = new ScanRange(options, batchMode);
    assignment = options.constant(SCAN_ASSIGNMENT, Assignment.class);
    keyOrder = options.word(SCAN_ORDERING, List.of("key", "none")).orElseThrow().equals("key");
    onTruncation = options.constant(SCAN_ON_TRUNCATION, OnTruncation.class);
    onDecodeError = options.constant(SCAN_ON_DECODE_ERROR, OnDecodeError.class);
    deadLetterStream = where.stream(SCAN_DEAD_LETTER_STREAM);
    commitBookmark =
        options.parse(SCAN_COMMIT_BOOKMARK, name -> Bookmark.checkNewName(name.strip()));
    holdRetention = options.get(SCAN_COMMIT_HOLD_RETENTION);
    groupPrefix =
        options.parse(
            SCAN_READER_GROUP_NAME, name -> StreamName.checkName("reader group", name.strip()));
    markerTimeout = options.acceptedBy(SCAN_MARKER_TIMEOUT, PravegaSource.builder()::markerTimeout);
    parallelism = options.positive(SCAN_PARALLELISM);
    uid = options.text(SCAN_UID);
    rateLimit = options.positive(SCAN_RATE_LIMIT);
    replay = options.parse(SCAN_DEAD_LETTER_REPLAY, name -> Bookmark.checkNewName(name.strip()));
    lookupMemory = options.get(LOOKUP_MAX_MEMORY);
    whole = readsWholeStream(config, true);
    routingColumns = options.text(PravegaOptions.SINK_ROUTING_KEY);
    if (replay.isPresent() && (deadLetterStream.isEmpty() || commitBookmark.isPresent())) {
      throw refusal(
          "'scan.dead-letter.replay' reads the table's 'scan.dead-letter.stream', and moves a"
              + " bookmark of its own there. Set 'scan.dead-letter.stream', and leave out"
              + " 'scan.commit.bookmark'.");
    }

    if (pattern.isPresent() && options.has(SCAN_STREAMS)) {
      throw refusal("'scan.streams' and 'scan.stream-pattern' are both set. Keep one of them.");
    }
    if (pattern.isPresent() && scope.isEmpty()) {
      throw refusal("'scan.stream-pattern' matches within one scope. Set 'scope'.");
    }
    if (pattern.isEmpty() && streams.isEmpty()) {
      throw refusal(
          "The table names no stream to read. Set 'stream', 'scan.streams' or 'scan.stream-pattern'.");
    }
    if (holdRetention && commitBookmark.isEmpty()) {
      throw refusal(
          "'scan.commit.hold-retention' keeps the events after a bookmark, and no bookmark is"
              + " set. Set 'scan.commit.bookmark'.");
    }
  }

  /** Returns a builder configured from the options. The caller adds what depends on the query. */
  <T> PravegaSourceBuilder<T> newBuilder() {
    PravegaSourceBuilder<T> builder =
        PravegaSource.<T>builder()
            .connection(connection)
            .startAt(range.start())
            .assignment(assignment)
            .keyOrder(keyOrder)
            .onTruncation(onTruncation)
            .onDecodeError(onDecodeError);
    pattern.ifPresentOrElse(
        regex -> builder.streamPattern(scope.orElseThrow(), regex, discoveryInterval),
        () -> builder.streams(streams));
    range.end().ifPresent(builder::endAt);
    creation.ifPresent(builder::autoCreate);
    deadLetterStream.ifPresent(builder::deadLetterStream);
    if (inCatalog) {
      builder.createDeadLetterStream();
    }
    commitBookmark.ifPresent(name -> builder.commitBookmark(name, holdRetention));
    groupPrefix.ifPresent(builder::readerGroupPrefix);
    markerTimeout.ifPresent(builder::markerTimeout);
    rateLimit.ifPresent(builder::rateLimit);
    return builder;
  }

  /** As {@link #newBuilder}, for the dead letters that the replay has not read yet. */
  <T> PravegaSourceBuilder<T> newReplayBuilder() {
    PravegaSourceBuilder<T> builder =
        PravegaSource.<T>builder()
            .connection(connection)
            .streams(List.of(deadLetterStream.orElseThrow()))
            .commitBookmark(replay.orElseThrow(), holdRetention)
            .resumeAtCommitBookmark()
            .endAt(Position.latest())
            .onTruncation(onTruncation)
            .onDecodeError(
                onDecodeError == OnDecodeError.SKIP ? OnDecodeError.SKIP : OnDecodeError.FAIL);
    rateLimit.ifPresent(builder::rateLimit);
    return builder;
  }

  /**
   * Refuses an end timestamp on a table of changes. Such a read ends somewhere after the last event
   * before that time. A filter can drop the later rows that it includes, but cannot bring back the
   * rows that later changes replaced.
   */
  void checkEndFitsChanges(String table) {
    if (range.end().filter(end -> end.kind() == Position.Kind.TIMESTAMP).isPresent()) {
      throw refusal(
          "Table '%s' holds changes, and 'scan.bounded.timestamp-millis' would not give its rows as of that time: later changes may lie before the end, and a deletion has no time. For the table as it was committed at a time, use FOR SYSTEM_TIME AS OF in the Pravega catalog, or end the read with 'scan.snapshot-id' or 'scan.bounded.bookmark'.",
          table);
    }
  }

  /** The name of the dead-letter replay, if this scan is one. */
  Optional<String> replay() {
    return replay;
  }

  /** Whether the table is one whole stream, and reading it moves no bookmark. */
  boolean isOneWholeStream() {
    return whole
        && pattern.isEmpty()
        && streams.size() == 1
        && commitBookmark.isEmpty()
        && replay.isEmpty();
  }

  /** Whether a batch query gets every event of the streams. */
  boolean readsAll() {
    return whole && range.start().kind() == Position.Kind.EARLIEST && replay.isEmpty();
  }

  boolean startsOneStreamAtItsStart() {
    return pattern.isEmpty()
        && streams.size() == 1
        && range.start().kind() == Position.Kind.EARLIEST;
  }

  ConnectionSettings connection() {
    return connection;
  }

  /** The text of {@code sink.routing-key.field.name}. */
  Optional<String> routingColumns() {
    return routingColumns;
  }

  MemorySize lookupMemory() {
    return lookupMemory;
  }

  /**
   * Whether a batch read gets every event. With {@code orFromLatest}, a start at 'latest' is
   * accepted too.
   */
  public static boolean readsWholeStream(ReadableConfig config, boolean orFromLatest) {
    ScanRange range = new ScanRange(new OptionReader(config), false);
    Position.Kind start = range.start().kind();
    return (start == Position.Kind.EARLIEST || (orFromLatest && start == Position.Kind.LATEST))
        && range.end().filter(end -> end.kind() != Position.Kind.LATEST).isEmpty();
  }

  public boolean isBounded() {
    return range.end().isPresent() || replay.isPresent();
  }

  OnTruncation onTruncation() {
    return onTruncation;
  }

  boolean keepsKeyOrder() {
    return keyOrder;
  }

  Optional<String> commitBookmark() {
    return commitBookmark;
  }

  UnusedOptions idle() {
    return idle;
  }

  Optional<Integer> parallelism() {
    return parallelism;
  }

  Optional<String> uid() {
    return uid;
  }
}
