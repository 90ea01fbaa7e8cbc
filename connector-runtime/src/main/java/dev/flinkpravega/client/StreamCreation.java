package dev.flinkpravega.client;

import io.pravega.client.stream.RetentionPolicy;
import io.pravega.client.stream.ScalingPolicy;
import io.pravega.client.stream.StreamConfiguration;
import java.io.Serializable;
import java.time.Duration;
import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;

/**
 * The settings for creating a missing stream. Immutable; each {@code with} method returns a copy.
 */
@PublicEvolving
public final class StreamCreation implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final int SCALE_FACTOR = 2;
  // How long Pravega's watermark waits for a writer whose time does not advance. Pravega's default,
  // zero, drops the slowest writer at once, and its next rows are then late.
  private static final Duration WRITER_TIMEOUT = Duration.ofMinutes(2);

  private final int segments;
  private final int eventsPerSecond;
  private final int kibPerSecond;
  private final long retentionMillis;
  private final long retentionBytes;

  private StreamCreation(
      int segments,
      int eventsPerSecond,
      int kibPerSecond,
      long retentionMillis,
      long retentionBytes) {
    if (eventsPerSecond > 0 && kibPerSecond > 0) {
      throw new IllegalArgumentException("A stream scales by events or by bytes, not by both.");
    }
    if (retentionMillis > 0 && retentionBytes > 0) {
      throw new IllegalArgumentException("A stream is retained by time or by size, not by both.");
    }
    this.segments = segments;
    this.eventsPerSecond = eventsPerSecond;
    this.kibPerSecond = kibPerSecond;
    this.retentionMillis = retentionMillis;
    this.retentionBytes = retentionBytes;
  }

  /** Describes a stream with at least this many segments and no retention policy. */
  public static StreamCreation withSegments(int segments) {
    positive("number of segments", segments);
    return new StreamCreation(segments, 0, 0, 0, 0);
  }

  /** Splits and merges segments to keep each near this rate. */
  public StreamCreation withEventsPerSecond(int target) {
    positive("event rate", target);
    return new StreamCreation(segments, target, kibPerSecond, retentionMillis, retentionBytes);
  }

  /** Splits and merges segments to keep each near this rate, rounded up to whole KiB. */
  public StreamCreation withBytesPerSecond(long target) {
    int kib = (int) Math.min(Integer.MAX_VALUE, (positive("byte rate", target) - 1) / 1024 + 1);
    return new StreamCreation(segments, eventsPerSecond, kib, retentionMillis, retentionBytes);
  }

  public StreamCreation withRetentionTime(Duration time) {
    long millis = positive("retention time", time.toMillis());
    return new StreamCreation(segments, eventsPerSecond, kibPerSecond, millis, retentionBytes);
  }

  public StreamCreation withRetentionSize(long bytes) {
    positive("retention size", bytes);
    return new StreamCreation(segments, eventsPerSecond, kibPerSecond, retentionMillis, bytes);
  }

  @Internal
  public int segments() {
    return segments;
  }

  @Internal
  public StreamConfiguration toPravega() {
    StreamConfiguration.StreamConfigurationBuilder builder =
        StreamConfiguration.builder().timestampAggregationTimeout(WRITER_TIMEOUT.toMillis());
    if (eventsPerSecond > 0) {
      builder.scalingPolicy(ScalingPolicy.byEventRate(eventsPerSecond, SCALE_FACTOR, segments));
    } else if (kibPerSecond > 0) {
      builder.scalingPolicy(ScalingPolicy.byDataRate(kibPerSecond, SCALE_FACTOR, segments));
    } else {
      builder.scalingPolicy(ScalingPolicy.fixed(segments));
    }
    if (retentionMillis > 0) {
      builder.retentionPolicy(RetentionPolicy.byTime(Duration.ofMillis(retentionMillis)));
    } else if (retentionBytes > 0) {
      builder.retentionPolicy(RetentionPolicy.bySizeBytes(retentionBytes));
    }
    return builder.build();
  }

  private static long positive(String what, long value) {
    if (value <= 0) {
      throw new IllegalArgumentException("The " + what + " must be positive, not " + value + ".");
    }
    return value;
  }
}
