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
   * Returns how long earlier states are kept. Without a primary key the default is zero, because
   * other programs would see the rows from before an overwrite together with the new ones.
   */
  public static Duration retention(ReadableConfig config, boolean keyed) {
    return new OptionReader(config)
        .parse(PravegaOptions.HISTORY_RETENTION, HistoryOptions::duration)
        .orElse(keyed ? WITH_A_KEY : Duration.ZERO);
  }

  /**
   * Refuses a number without a unit. Flink would read it as milliseconds, and this duration decides
   * what is deleted.
   */
  private static Duration duration(String text) {
    if (text.strip().matches("0*[1-9]\\d*")) {
      throw new IllegalArgumentException("It needs a unit, as in '" + text.strip() + " d'.");
    }
    return OptionReader.countable(FlinkInternals.parseDuration(text));
  }
}
