package dev.flinkpravega.sql.options;

import static dev.flinkpravega.sql.PravegaOptions.SCAN_DISCOVERY_INTERVAL;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_EVENT_READ_TIMEOUT;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_MARKER_TIMEOUT;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_MAX_OUTSTANDING_CHECKPOINTS;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_READER_GROUP_NAME;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_REFRESH_INTERVAL;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_STREAM_PATTERN;
import static dev.flinkpravega.sql.PravegaOptions.SINK_BUFFER_SIZE;
import static dev.flinkpravega.sql.PravegaOptions.SINK_ON_REWIND;
import static dev.flinkpravega.sql.PravegaOptions.SINK_SPILL_DIR;
import static dev.flinkpravega.sql.PravegaOptions.SINK_TRANSACTION_LEASE;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ReadableConfig;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Warns about options that a table sets but that have no effect in the job being planned. */
@Internal
public final class UnusedOptions {
  private static final Logger LOG = LoggerFactory.getLogger(UnusedOptions.class);

  private final OptionReader options;

  public UnusedOptions(ReadableConfig config) {
    options = new OptionReader(config);
  }

  /** Returns a warning for each unused scan option. Each begins with the option's name. */
  public List<String> ofScan(boolean readerGroup) {
    List<String> idle = new ArrayList<>();
    idle.addAll(given("one checkpoint is outstanding at a time", SCAN_MAX_OUTSTANDING_CHECKPOINTS));
    idle.addAll(
        given(
            "readers are woken, and do not poll", SCAN_REFRESH_INTERVAL, SCAN_EVENT_READ_TIMEOUT));
    if (!readerGroup) {
      idle.addAll(
          given("this read uses no reader group", SCAN_READER_GROUP_NAME, SCAN_MARKER_TIMEOUT));
    }
    if (!options.has(SCAN_STREAM_PATTERN)) {
      idle.addAll(given("the table has no 'scan.stream-pattern'", SCAN_DISCOVERY_INTERVAL));
    }
    return idle;
  }

  /** Returns a warning for each unused sink option, like {@link #ofScan}. */
  public List<String> ofSink(boolean exactlyOnce) {
    return exactlyOnce
        ? List.of()
        : given(
            "this job does not write exactly once",
            SINK_BUFFER_SIZE,
            SINK_SPILL_DIR,
            SINK_TRANSACTION_LEASE,
            SINK_ON_REWIND);
  }

  public static void warn(String table, List<String> idle) {
    idle.forEach(sentence -> LOG.warn("Table '{}': {}", table, sentence));
  }

  private List<String> given(String reason, ConfigOption<?>... candidates) {
    return Arrays.stream(candidates)
        .filter(options::has)
        .map(option -> "'" + option.key() + "' has no effect, because " + reason + ".")
        .collect(Collectors.toList());
  }
}
