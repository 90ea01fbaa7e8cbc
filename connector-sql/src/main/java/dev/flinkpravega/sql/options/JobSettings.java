package dev.flinkpravega.sql.options;

import java.time.ZoneId;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.table.api.config.TableConfigOptions;

/**
 * What sources and sinks need to know of their job. It is read from the session's configuration,
 * because the execution environment learns of a {@code SET} only after the plan is translated.
 */
@Internal
public final class JobSettings {
  private final ReadableConfig session;

  public JobSettings(ReadableConfig session) {
    this.session = session;
  }

  public ReadableConfig session() {
    return session;
  }

  public boolean isBatch() {
    return session.get(ExecutionOptions.RUNTIME_MODE) == RuntimeExecutionMode.BATCH;
  }

  public ZoneId zone() {
    String zone = session.get(TableConfigOptions.LOCAL_TIME_ZONE);
    return zone.equals(TableConfigOptions.LOCAL_TIME_ZONE.defaultValue())
        ? ZoneId.systemDefault()
        : ZoneId.of(zone);
  }

  public boolean isRestored() {
    return session.getOptional(StateRecoveryOptions.SAVEPOINT_PATH).isPresent();
  }

  public boolean takesCheckpoints() {
    return !isBatch()
        && session
            .getOptional(CheckpointingOptions.CHECKPOINTING_INTERVAL)
            .filter(interval -> interval.toMillis() > 0)
            .isPresent();
  }
}
