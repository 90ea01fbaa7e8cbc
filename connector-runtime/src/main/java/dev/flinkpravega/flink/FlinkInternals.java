package dev.flinkpravega.flink;

import java.lang.reflect.Field;
import java.net.URL;
import java.time.Duration;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.functions.util.ListCollector;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.core.fs.UnsupportedFileSystemSchemeException;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.groups.SourceReaderMetricGroup;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.util.Collector;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.MutableURLClassLoader;
import org.apache.flink.util.ShutdownHookUtil;
import org.apache.flink.util.SimpleUserCodeClassLoader;
import org.apache.flink.util.TimeUtils;
import org.apache.flink.util.UserCodeClassLoader;
import org.slf4j.Logger;

/** Wraps the small Flink helpers that the connector uses although they are not public API. */
@Internal
public final class FlinkInternals {

  private FlinkInternals() {}

  public static <T> Collector<T> collectingInto(List<T> list) {
    return new ListCollector<>(list);
  }

  public static void closeQuietly(AutoCloseable closeable) {
    IOUtils.closeQuietly(closeable);
  }

  /** Registers a JVM shutdown hook, and returns an action that removes it. */
  public static Runnable onShutdown(AutoCloseable hook, String name, Logger log) {
    Thread thread = ShutdownHookUtil.addShutdownHook(hook, name, log);
    return () -> ShutdownHookUtil.removeShutdownHook(thread, name, log);
  }

  /** Parses a duration as Flink parses the value of an option. */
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

  /**
   * Makes {@code watermarkLag} use the wall clock. Flink measures an idle reader's lag from the
   * moment it became idle, but this source's watermark keeps advancing, which would make the lag
   * negative.
   */
  public static void measureWatermarkLagByTheClock(SourceReaderMetricGroup group) {
    try {
      Field first = group.getClass().getDeclaredField("firstWatermark");
      Field last = group.getClass().getDeclaredField("lastWatermark");
      first.setAccessible(true);
      last.setAccessible(true);
      if (first.getBoolean(group)) {
        first.setBoolean(group, false);
        last.setLong(group, Long.MIN_VALUE);
        group.gauge("watermarkLag", (Gauge<Long>) () -> lagOf(last, group));
      }
    } catch (ReflectiveOperationException e) {
      throw unsupported("a reader's watermarkLag", e);
    }
  }

  /**
   * Returns an exception that fails the job without a restart, because the running Flink lacks a
   * private member that the connector needs.
   */
  static RuntimeException unsupported(String sought, ReflectiveOperationException cause) {
    return new SuppressRestartsException(
        new IllegalStateException(
            "The Pravega connector cannot find "
                + sought
                + " in Flink "
                + FlinkRelease.running()
                + ". Use a version of Flink that this release of the connector supports.",
            cause));
  }

  private static long lagOf(Field watermark, SourceReaderMetricGroup group) {
    try {
      long time = watermark.getLong(group);
      return time == Long.MIN_VALUE ? 0 : Math.max(0, System.currentTimeMillis() - time);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }

  /**
   * Returns a context for opening a decoder where Flink provides none. Its metrics are discarded.
   */
  public static DeserializationSchema.InitializationContext plainContext() {
    return new PlainContext();
  }

  /** Like {@link #plainContext}, for an encoder. */
  public static SerializationSchema.InitializationContext plainEncodingContext() {
    return new PlainContext();
  }

  private static final class PlainContext
      implements DeserializationSchema.InitializationContext,
          SerializationSchema.InitializationContext {
    private final ClassLoader loader = Thread.currentThread().getContextClassLoader();

    @Override
    public MetricGroup getMetricGroup() {
      return new UnregisteredMetricsGroup();
    }

    @Override
    public UserCodeClassLoader getUserCodeClassLoader() {
      return SimpleUserCodeClassLoader.create(loader);
    }
  }

  /** The jars that a session has added, which a cluster may lack. */
  public static List<URL> userJars(ClassLoader loader) {
    return loader instanceof MutableURLClassLoader
        ? List.of(((MutableURLClassLoader) loader).getURLs())
        : List.of();
  }

  public static boolean isUnknownFileSystem(Exception failure) {
    return failure instanceof UnsupportedFileSystemSchemeException;
  }
}
