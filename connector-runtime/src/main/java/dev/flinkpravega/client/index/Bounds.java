package dev.flinkpravega.client.index;

import java.util.Arrays;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** What is known of one column in the rows of a block or an event, in {@link OrderKeys}. */
@Internal
public final class Bounds {
  // The least and the greatest key. Each belongs to some row, unless all values are NULL.
  final byte[] least;
  final byte[] greatest;
  final boolean hasNull;

  /** A lower bound on the number of non-NULL values. It is 0 only if there are none. */
  final long values;

  private Bounds(byte[] least, byte[] greatest, boolean hasNull, long values) {
    this.least = least;
    this.greatest = greatest;
    this.hasNull = hasNull;
    this.values = values;
  }

  /** The keys are null if no row has a value. */
  public static Bounds of(
      byte @Nullable [] least, byte @Nullable [] greatest, boolean hasNull, long values) {
    return least == null || greatest == null || Arrays.compareUnsigned(least, greatest) > 0
        ? new Bounds(
            /* least= */ OrderKeys.greatest(), /* greatest= */ OrderKeys.least(), hasNull, 0)
        : new Bounds(least, greatest, hasNull, values);
  }
}
