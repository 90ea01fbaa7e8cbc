package dev.flinkpravega.flink;

import java.io.IOException;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.functions.util.ListCollector;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.core.fs.UnsupportedFileSystemSchemeException;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.util.Collector;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.InstantiationUtil;
import org.apache.flink.util.ShutdownHookUtil;
import org.apache.flink.util.TimeUtils;
import org.slf4j.Logger;

/** The small helpers that the connector takes from Flink though they are not part of its API. */
@Internal
public final class FlinkInternals {
  private FlinkInternals() {}

  public static String version() {
    return EnvironmentInformation.getVersion();
  }

  public static <T> Collector<T> collectingInto(List<T> list) {
    return new ListCollector<>(list);
  }

  public static <T extends Serializable> T copy(T original, ClassLoader loader)
      throws IOException, ClassNotFoundException {
    return InstantiationUtil.clone(original, loader);
  }

  public static void closeQuietly(AutoCloseable closeable) {
    IOUtils.closeQuietly(closeable);
  }

  /** Runs the hook if the JVM ends before the result has been run. */
  public static Runnable onShutdown(AutoCloseable hook, String name, Logger log) {
    Thread thread = ShutdownHookUtil.addShutdownHook(hook, name, log);
    return () -> ShutdownHookUtil.removeShutdownHook(thread, name, log);
  }

  /** As Flink reads an option's. */
  public static Duration parseDuration(String text) {
    return TimeUtils.parseDuration(text);
  }

  public static String formatDuration(Duration duration) {
    return TimeUtils.formatWithHighestUnit(duration);
  }

  /** Whether Flink hides the value of an option with this key. */
  public static boolean isSecret(String key) {
    return GlobalConfiguration.isSensitive(key);
  }

  public static boolean isUnknownFileSystem(Exception failure) {
    return failure instanceof UnsupportedFileSystemSchemeException;
  }
}
