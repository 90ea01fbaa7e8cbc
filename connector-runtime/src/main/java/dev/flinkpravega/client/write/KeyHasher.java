package dev.flinkpravega.client.write;

import io.pravega.common.hash.HashHelper;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** Places routing keys between 0 and 1, as Pravega's own writers do. Not thread-safe. */
@Internal
public final class KeyHasher {
  private static final HashHelper PRAVEGA = HashHelper.seededWith("EventRouter");
  // Steps of this size cover any range of hashes evenly, however few they are.
  private static final double GOLDEN_RATIO = 0.6180339887498949;
  private static final int CACHE_SLOTS = 4096;
  private static final int LONGEST_CACHED_KEY = 64;

  // Hashes are cached, because Pravega's hash allocates several objects per call and most streams
  // repeat their keys.
  private final @Nullable String[] keys = new String[CACHE_SLOTS];
  private final double[] hashes = new double[CACHE_SLOTS];
  private double spread = ThreadLocalRandom.current().nextDouble();

  /** Events without a key are spread over the whole range. */
  public double hash(@Nullable String key) {
    if (key == null) {
      spread += GOLDEN_RATIO;
      spread -= (int) spread;
      return spread;
    }
    if (key.length() > LONGEST_CACHED_KEY) {
      return PRAVEGA.hashToRange(key);
    }
    int slot = key.hashCode() & (CACHE_SLOTS - 1);
    if (!key.equals(keys[slot])) {
      keys[slot] = key;
      hashes[slot] = PRAVEGA.hashToRange(key);
    }
    return hashes[slot];
  }
}
