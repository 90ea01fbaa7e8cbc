package dev.flinkpravega.sql.source;

import static dev.flinkpravega.sql.PravegaOptions.SCAN_BOUNDED_BOOKMARK;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_BOUNDED_MODE;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_BOUNDED_TIMESTAMP;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_END_STREAMCUTS;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_EXECUTION_TYPE;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_LAST;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_STARTUP_BOOKMARK;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_STARTUP_MODE;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_STARTUP_TIMESTAMP;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_START_STREAMCUTS;
import static dev.flinkpravega.sql.options.OptionReader.refusal;

import dev.flinkpravega.source.Position;
import dev.flinkpravega.sql.PravegaOptions;
import dev.flinkpravega.sql.options.OptionReader;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.jspecify.annotations.Nullable;

/** Where a table's read starts and ends. */
final class ScanRange {
  /**
   * Pravega's text for an unbounded stream cut. Older tables list it to leave a stream's end open.
   */
  private static final String OPEN_CUT = "UNBOUNDED";

  private static final Bound START =
      new Bound(
          SCAN_STARTUP_MODE,
          "earliest",
          SCAN_START_STREAMCUTS,
          SCAN_STARTUP_BOOKMARK,
          SCAN_STARTUP_TIMESTAMP);
  private static final Bound END =
      new Bound(
          SCAN_BOUNDED_MODE,
          "unbounded",
          SCAN_END_STREAMCUTS,
          SCAN_BOUNDED_BOOKMARK,
          SCAN_BOUNDED_TIMESTAMP);

  private final Position start;
  private final @Nullable Position end;

  ScanRange(OptionReader options, boolean batchMode) {
    Optional<Position> named = START.read(options);
    Optional<Position> last = options.parse(SCAN_LAST, ScanRange::last);
    // 'scan.last' is relative to the tail, like 'latest', so a hint may set it on such a table.
    if (last.isPresent() && named.filter(other -> !other.followsTheTail()).isPresent()) {
      throw refusal(
          "'scan.last' is set, and so is a start at %s. Keep one of them; in a hint, '' unsets an option.",
          named.get());
    }
    Optional<Position> snapshot =
        options.parse(PravegaOptions.SCAN_SNAPSHOT_ID, ScanRange::snapshot);
    start = last.or(() -> named).filter(chosen -> snapshot.isEmpty()).orElse(Position.earliest());
    boolean batch =
        options
                .word(SCAN_EXECUTION_TYPE, List.of("streaming", "batch"))
                .orElseThrow()
                .equals("batch")
            || batchMode;
    Optional<Position> given = END.read(options);
    if (batch && END.statedMode(options).equals(Optional.of("unbounded"))) {
      throw refusal(
          "'scan.bounded.mode' is 'unbounded', but a batch read has to end. Set it to 'latest', or leave it out.");
    }
    boolean openEnded =
        OptionReader.items(options.text(SCAN_END_STREAMCUTS).orElse("")).contains(OPEN_CUT);
    if (!batch && openEnded && given.isPresent()) {
      throw refusal(
          "'scan.end-streamcuts' ends some streams and leaves others UNBOUNDED, but a table's"
              + " streams must be all bounded or all unbounded. Create a table of each kind, and"
              + " combine them with UNION ALL.");
    }
    // A query may read a snapshot of a table with 'latest', which only says how to follow it.
    Optional<Position> part =
        Stream.of(last, named, given)
            .flatMap(Optional::stream)
            .filter(other -> other.kind() != Position.Kind.LATEST)
            .findFirst();
    if (snapshot.isPresent() && part.isPresent()) {
      throw refusal(
          "'scan.snapshot-id' or FOR SYSTEM_TIME AS OF reads the whole table as it was, and a start or end at %s is set too. Keep one of them; in a hint, '' unsets an option.",
          part.get());
    }
    end = snapshot.or(() -> given).orElse(batch ? Position.latest() : null);
  }

  private static Position snapshot(String text) {
    try {
      return Position.snapshot(Long.parseLong(text.strip()));
    } catch (NumberFormatException e) {
      throw new IllegalArgumentException(
          "'" + text + "' is not the number of a snapshot, such as 3.", e);
    }
  }

  private static Position last(String text) {
    try {
      return Position.last(Long.parseLong(text.strip()));
    } catch (NumberFormatException e) {
      throw new IllegalArgumentException(
          "'" + text + "' is not a number of events, such as 10.", e);
    }
  }

  Position start() {
    return start;
  }

  /** Empty for an unbounded read. */
  Optional<Position> end() {
    return Optional.ofNullable(end);
  }

  /** The options of one end of the range: a mode, and a value for each mode that needs one. */
  private static final class Bound {
    private final ConfigOption<String> modeOption;
    private final String defaultMode;
    private final Map<String, ConfigOption<String>> valueOptions;

    Bound(
        ConfigOption<String> modeOption,
        String defaultMode,
        ConfigOption<String> cuts,
        ConfigOption<String> bookmark,
        ConfigOption<String> timestamp) {
      this.modeOption = modeOption;
      this.defaultMode = defaultMode;
      valueOptions =
          new TreeMap<>(Map.of("stream-cut", cuts, "bookmark", bookmark, "timestamp", timestamp));
    }

    Optional<String> statedMode(OptionReader options) {
      // Accept the Kafka connector's names for the same modes, such as 'latest-offset'.
      Optional<String> kafkaMode =
          options
              .text(modeOption)
              .map(OptionReader::spelling)
              .filter(word -> word.equals("latest-offset") || word.equals(defaultMode + "-offset"))
              .map(word -> word.replace("-offset", ""));
      return kafkaMode.or(
          () ->
              options.word(
                  modeOption,
                  List.of(defaultMode, "latest", "stream-cut", "bookmark", "timestamp")));
    }

    /** Empty for the default mode. */
    Optional<Position> read(OptionReader options) {
      String mode = mode(options);
      ConfigOption<String> valueOption = valueOptions.get(mode);
      if (valueOption == null) {
        return mode.equals("latest") ? Optional.of(Position.latest()) : Optional.empty();
      }
      if (!options.has(valueOption)) {
        throw refusal("'%s' is '%s', which needs '%s'.", modeOption.key(), mode, valueOption.key());
      }
      switch (mode) {
        case "bookmark":
          return options.parse(valueOption, name -> Position.bookmark(name.strip()));
        case "timestamp":
          return options.parse(valueOption, Bound::timestamp);
        default:
          return options
              .parse(valueOption, Bound::cuts)
              .filter(position -> !position.cuts().isEmpty());
      }
    }

    private String mode(OptionReader options) {
      List<String> implied =
          valueOptions.entrySet().stream()
              .filter(entry -> options.has(entry.getValue()))
              .map(Map.Entry::getKey)
              .collect(Collectors.toList());
      Optional<String> stated = statedMode(options);
      String mode = stated.orElse(implied.isEmpty() ? defaultMode : implied.get(0));
      valueOptions.forEach(
          (other, option) -> {
            if (implied.contains(other) && !other.equals(mode)) {
              throw refusal(
                  "'%s' is set, but '%s' is '%s'%s. Keep one of them; in a hint, '' unsets an option.",
                  option.key(),
                  modeOption.key(),
                  mode,
                  stated.isPresent() ? "" : " because that position is set too");
            }
          });
      return mode;
    }

    private static Position cuts(String list) {
      List<String> items = OptionReader.items(list);
      if (items.isEmpty()) {
        throw new IllegalArgumentException("The list holds no stream cut.");
      }
      return Position.streamCuts(
          items.stream()
              .filter(cut -> !cut.equals(OPEN_CUT))
              .map(cut -> cut.replaceAll("\\s", ""))
              .collect(Collectors.toList()));
    }

    private static Position timestamp(String text) {
      try {
        return Position.timestamp(Long.parseLong(text.strip()));
      } catch (NumberFormatException e) {
        throw new IllegalArgumentException(
            "'" + text + "' is not a number of milliseconds since 1970, such as 1767225600000.", e);
      }
    }
  }
}
