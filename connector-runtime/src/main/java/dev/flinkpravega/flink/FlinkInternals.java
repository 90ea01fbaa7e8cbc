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

/** The small helpers that the connector takes from Flink though they are not part of its API. */
@Internal
public final class FlinkInternals {

  private FlinkInternals() {}

  public static <T> Collector<T> collectingInto(List<T> list) {
    return new ListCollector<>(list);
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

  /**
   * Flink measures an idle reader's {@code watermarkLag} from when it fell idle. Our watermark goes
   * on meanwhile, which would make the lag negative.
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

  /** Ends the job without a restart, because a private part of this Flink is not where it was. */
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

  /** For a format that is used where Flink gives it no context. Its metrics go nowhere. */
  public static DeserializationSchema.InitializationContext plainContext() {
    return new PlainContext();
  }

  /** The same for an encoder. */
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
