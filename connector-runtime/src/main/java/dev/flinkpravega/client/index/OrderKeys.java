package dev.flinkpravega.client.index;

import com.google.common.hash.Hashing;
import com.google.common.primitives.Longs;
import java.util.Arrays;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Encodes values as keys that compare as unsigned bytes. A lesser value never has a greater key,
 * but two values may share one, so a range test on keys must include its bounds. The keys are part
 * of the stored format.
 */
@Internal
public final class OrderKeys {
  static final int LONGEST_KEY = 32;

  private OrderKeys() {}

  /** Null for NaN, which has no place in the order. */
  public static byte @Nullable [] ofNumber(double value) {
    // Adding zero turns -0.0 into 0.0.
    long bits = Double.doubleToLongBits(value + 0.0);
    return Double.isNaN(value) ? null : Longs.toByteArray(bits < 0 ? ~bits : bits ^ Long.MIN_VALUE);
  }

  /**
   * Returns a string's key. Flink orders strings by their UTF-8 or their UTF-16 form, whichever it
   * has at hand. The two orders agree only in part, so a key ends at the first non-ASCII character,
   * and uses the same byte for all such characters.
   */
  public static byte[] ofText(byte[] utf8) {
    int length = Math.min(utf8.length, LONGEST_KEY);
    for (int i = 0; i < length; i++) {
      if (utf8[i] < 0) {
        byte[] key = Arrays.copyOf(utf8, i + 1);
        key[i] = Byte.MIN_VALUE;
        return key;
      }
    }
    return Arrays.copyOf(utf8, length);
  }

  /** Whether only one string has this key. */
  public static boolean isWholeText(byte[] key) {
    return key.length < LONGEST_KEY && (key.length == 0 || key[key.length - 1] >= 0);
  }

  /** Returns a lower bound of all keys. */
  static byte[] least() {
    return new byte[0];
  }

  /** Returns an upper bound of all keys. */
  static byte[] greatest() {
    return Longs.toByteArray(-1);
  }

  static int hashOf(byte[] identity) {
    return Hashing.murmur3_32_fixed().hashBytes(identity).asInt();
  }
}
