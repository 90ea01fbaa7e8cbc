package dev.flinkpravega.sql.options;

import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.sql.PravegaOptions;
import java.time.Duration;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ReadableConfig;

/** A table's options for its history. */
@Internal
public final class HistoryOptions {
  private static final Duration WITH_A_KEY = Duration.ofDays(1);

  private HistoryOptions() {}

  /**
   * How long earlier states are kept. Without a key that is no time at all unless the user says so,
   * because other programs would see the rows before an overwrite together with those after it.
   */
  public static Duration retention(ReadableConfig config, boolean keyed) {
    return new OptionReader(config)
        .parse(PravegaOptions.HISTORY_RETENTION, HistoryOptions::duration)
        .orElse(keyed ? WITH_A_KEY : Duration.ZERO);
  }

  /** Flink would read a bare number as milliseconds, and this time decides what is deleted. */
  private static Duration duration(String text) {
    if (text.strip().matches("0*[1-9]\\d*")) {
      throw new IllegalArgumentException("It needs a unit, as in '" + text.strip() + " d'.");
    }
    return OptionReader.countable(FlinkInternals.parseDuration(text));
  }
}
