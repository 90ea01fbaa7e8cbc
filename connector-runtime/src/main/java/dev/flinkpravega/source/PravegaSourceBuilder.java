package dev.flinkpravega.source;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.bookmark.Bookmark;
import dev.flinkpravega.client.stream.Cut;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.jspecify.annotations.Nullable;

/** Builds a {@link PravegaSource}. A connection, streams and a decoder are required. */
@PublicEvolving
public final class PravegaSourceBuilder<T> {
  private @Nullable ConnectionSettings connection;
  private @Nullable StreamSelection streams;
  private @Nullable EventDecoder<T> decoder;
  private Assignment assignment = Assignment.AUTO;
  private @Nullable WatermarkStrategy<T> watermarks;

  private @Nullable Duration watermarkInterval;
  private boolean copiesRecords;

  @Nullable StreamCreation creation;
  Position start = Position.earliest();
  @Nullable Position end;
  long limit = Long.MAX_VALUE;
  int rateLimit;
  EventRows eventRows = EventRows.UNKNOWN;
  boolean resumesAtBookmark;
  boolean readsKeptHistory;
  @Nullable Boolean checkpointing;
  boolean unalignedCheckpoints;
  boolean keyOrder = true;
  IndexUse index = IndexUse.BOUNDARIES;
  boolean pravegaWatermarks;
  OnTruncation onTruncation = OnTruncation.FAIL;
  OnDecodeError onDecodeError = OnDecodeError.FAIL;
  @Nullable StreamName deadLetterStream;
  boolean createsDeadLetterStream;
  @Nullable String commitBookmark;
  boolean holdRetention;
  String groupPrefix = "flink";
  Duration markerTimeout = Duration.ofSeconds(10);

  PravegaSourceBuilder() {}

  public PravegaSourceBuilder<T> connection(ConnectionSettings settings) {
    connection = settings;
    return this;
  }

  public PravegaSourceBuilder<T> streams(List<StreamName> names) {
    streams = StreamSelection.of(names);
    return this;
  }

  /**
   * Reads the streams of a scope whose whole names match the pattern. An unbounded read checks for
   * new streams at the given interval, unless that is zero, and reads them from their start.
   */
  public PravegaSourceBuilder<T> streamPattern(String scope, Pattern pattern, Duration interval) {
    streams = StreamSelection.matching(scope, pattern, interval);
    return this;
  }

  /** Creates listed streams, and the dead-letter stream, if they are missing. */
  public PravegaSourceBuilder<T> autoCreate(StreamCreation how) {
    creation = how;
    return this;
  }

  public PravegaSourceBuilder<T> deserializer(DeserializationSchema<T> schema) {
    decoder = new SchemaDecoder<>(schema);
    copiesRecords = SchemaDecoder.mayCollectSeveral(schema);
    return this;
  }

  /** Like {@link #deserializer}, for records that need an event's position. */
  public PravegaSourceBuilder<T> decoder(EventDecoder<T> eventDecoder) {
    decoder = eventDecoder;
    copiesRecords = true;
    return this;
  }

  /**
   * Skips copying each record. Use it only if the decoder creates a new object for every record.
   */
  @Internal
  public PravegaSourceBuilder<T> decoderReusesNothing() {
    copiesRecords = false;
    return this;
  }

  /**
   * Declares what is known about the decoder's rows. By default, all rows of an event are emitted
   * together.
   */
  @Internal
  public PravegaSourceBuilder<T> eventRows(EventRows known) {
    eventRows = known;
    return this;
  }

  /**
   * Sets where the read starts; the default is {@link Position#earliest()}. Restored state takes
   * precedence.
   */
  public PravegaSourceBuilder<T> startAt(Position position) {
    start = position;
    return this;
  }

  /** Makes the source bounded. */
  public PravegaSourceBuilder<T> endAt(Position position) {
    if (position.kind() == Position.Kind.EARLIEST || position.kind() == Position.Kind.LAST) {
      throw new IllegalArgumentException(
          "A read cannot end at 'earliest', or before its last events.");
    }
    end = position;
    return this;
  }

  /** Ends the source once it has emitted this many records. One subtask then reads them all. */
  @Internal
  public PravegaSourceBuilder<T> limit(long records) {
    if (records < 0) {
      throw new IllegalArgumentException("The limit must not be negative.");
    }
    limit = records;
    return this;
  }

  /**
   * Reads at most this many events per second, divided equally among the subtasks that have
   * segments.
   */
  public PravegaSourceBuilder<T> rateLimit(int eventsPerSecond) {
    check(eventsPerSecond > 0, "'scan.rate-limit' must be at least 1 event a second.");
    rateLimit = eventsPerSecond;
    return this;
  }

  @Internal
  public PravegaSourceBuilder<T> index(IndexUse use) {
    index = use;
    return this;
  }

  public PravegaSourceBuilder<T> assignment(Assignment how) {
    assignment = how;
    return this;
  }

  /**
   * Declares whether the job takes checkpoints. If so, {@link Assignment#AUTO} may choose a reader
   * group, which is useful only with them. The source checks the job's real setting when it starts.
   */
  public PravegaSourceBuilder<T> checkpointing(boolean enabled) {
    checkpointing = enabled;
    return this;
  }

  /**
   * Declares that the job's checkpoints are unaligned. This is needed only inside another source,
   * such as a hybrid source, where this source cannot detect it.
   */
  public PravegaSourceBuilder<T> unalignedCheckpoints(boolean enabled) {
    unalignedCheckpoints = enabled;
    return this;
  }

  /**
   * Sets whether to keep the order of each key's rows; the default is true.
   *
   * <p>With true, an unbounded read in a job without aligned checkpoints assigns each unsealed
   * stream to one subtask. With false, the segments are spread over the subtasks, and a key's rows
   * can overtake each other when segments of two subtasks merge. A bounded read is then shared by
   * all subtasks, in any order.
   */
  public PravegaSourceBuilder<T> keyOrder(boolean keep) {
    keyOrder = keep;
    return this;
  }

  /**
   * Runs this strategy for each segment, and keeps every subtask's watermark behind the slowest
   * segment. A strategy that is passed to {@code fromSource} runs in the same way, unless it uses
   * watermark alignment. Pass such a strategy here, and pass {@link
   * PravegaSource#watermarkStrategy()} to {@code fromSource}.
   */
  public PravegaSourceBuilder<T> watermarks(WatermarkStrategy<T> strategy) {
    watermarks = strategy;
    return this;
  }

  /** Takes watermarks from the times that writers report to Pravega with {@code noteTime}. */
  public PravegaSourceBuilder<T> pravegaWatermarks() {
    pravegaWatermarks = true;
    return this;
  }

  /**
   * Sets how often periodic watermarks are emitted. The default is the job's interval, and zero
   * means never.
   */
  public PravegaSourceBuilder<T> watermarkInterval(Duration interval) {
    watermarkInterval = interval;
    return this;
  }

  public PravegaSourceBuilder<T> onTruncation(OnTruncation action) {
    onTruncation = action;
    return this;
  }

  public PravegaSourceBuilder<T> onDecodeError(OnDecodeError action) {
    onDecodeError = action;
    return this;
  }

  /** Where {@link OnDecodeError#DEAD_LETTER} writes. */
  public PravegaSourceBuilder<T> deadLetterStream(StreamName stream) {
    deadLetterStream = stream;
    return this;
  }

  /** Creates the dead-letter stream if it is missing, even without {@link #autoCreate}. */
  @Internal
  public PravegaSourceBuilder<T> createDeadLetterStream() {
    createsDeadLetterStream = true;
    return this;
  }

  /**
   * Moves this bookmark to each checkpoint whose rows the sinks have committed. With {@code hold},
   * consumption-based retention also keeps whatever lies after it.
   */
  public PravegaSourceBuilder<T> commitBookmark(String name, boolean hold) {
    commitBookmark = Bookmark.checkNewName(name);
    holdRetention = hold;
    return this;
  }

  /** Starts at the {@link #commitBookmark} if it exists, and otherwise at the stream's start. */
  @Internal
  public PravegaSourceBuilder<T> resumeAtCommitBookmark() {
    resumesAtBookmark = true;
    return this;
  }

  /**
   * Makes {@link Position#earliest()} the head of the stream, instead of the start of the table's
   * current rows.
   */
  @Internal
  public PravegaSourceBuilder<T> readKeptHistory() {
    readsKeptHistory = true;
    return this;
  }

  /** Sets the prefix of the reader group's name. The rest is random, so jobs can share a prefix. */
  public PravegaSourceBuilder<T> readerGroupPrefix(String prefix) {
    groupPrefix = StreamName.checkName("reader group", prefix);
    return this;
  }

  /**
   * Sets how long a checkpoint initially waits for the reader group; the default is 10 s. A
   * checkpoint that times out is skipped, and the next one waits twice as long.
   */
  public PravegaSourceBuilder<T> markerTimeout(Duration timeout) {
    ConnectionSettings.checkTimeout("checkpoint timeout", timeout);
    markerTimeout = timeout;
    return this;
  }

  public PravegaSource<T> build() {
    if (connection == null || streams == null || decoder == null) {
      throw new IllegalArgumentException(
          "A source needs connection(), streams() or streamPattern(), and deserializer() or decoder().");
    }
    checkCuts(streams, start, "scan.start-streamcuts");
    checkCuts(streams, end, "scan.end-streamcuts");
    check(
        start.kind() != Position.Kind.LAST || end == null || end.kind() == Position.Kind.LATEST,
        "'scan.last' counts back from the stream's tail, so the read cannot end before that. Leave out one of the two.");
    check(
        end == null || end.kind() != Position.Kind.SNAPSHOT || streams.listed().size() == 1,
        "A snapshot belongs to one stream, but the table reads "
            + streams
            + ". Use a table on one of them.");
    check(
        (onDecodeError == OnDecodeError.DEAD_LETTER) == (deadLetterStream != null),
        "'scan.on-decode-error' = 'dead-letter' and 'scan.dead-letter.stream' need each other. Set"
            + " both or neither.");
    check(
        deadLetterStream == null || !streams.contains(deadLetterStream),
        "'scan.dead-letter.stream' is among the streams that are read, so its events would be read"
            + " and written again forever. Choose another stream.");
    check(
        commitBookmark == null || !Boolean.FALSE.equals(checkpointing),
        "'scan.commit.bookmark' moves at completed checkpoints, and this job takes none. Set"
            + " 'execution.checkpointing.interval' in streaming mode, or leave the option out.");
    EventTime<T> eventTime = new EventTime<>(watermarks, pravegaWatermarks, watermarkInterval);
    return new PravegaSource<>(
        new ScanSettings(connection, streams, this),
        resolve(eventTime),
        decoder,
        copiesRecords,
        eventTime);
  }

  private Assignment resolve(EventTime<T> eventTime) {
    check(
        assignment != Assignment.READER_GROUP || !eventTime.isAligned(),
        "Watermark alignment pauses readers, and a reader group's checkpoint would wait for them"
            + " forever. Set 'scan.assignment' to 'auto' or 'segments'.");
    check(
        assignment != Assignment.READER_GROUP || end == null,
        "A reader group does not support bounded or batch reads. Set 'scan.assignment' to 'auto' or"
            + " 'segments'.");
    // A limited read must end when it has its rows, not at some later checkpoint.
    if (limit != Long.MAX_VALUE) {
      return Assignment.SEGMENTS;
    }
    if (assignment != Assignment.AUTO) {
      return assignment;
    }
    return end != null || !Boolean.TRUE.equals(checkpointing) || eventTime.isAligned()
        ? Assignment.SEGMENTS
        : Assignment.READER_GROUP;
  }

  private static void checkCuts(
      StreamSelection streams, @Nullable Position position, String option) {
    for (Cut cut : position == null ? List.<Cut>of() : position.cuts()) {
      check(
          streams.contains(cut.stream()),
          String.format(
              "'%s' holds a cut of stream '%s'. Expected cuts of the streams that are read: %s.",
              option, cut.stream(), streams));
    }
  }

  private static void check(boolean condition, String message) {
    if (!condition) {
      throw new IllegalArgumentException(message);
    }
  }
}
