package dev.flinkpravega.flink;

import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.util.EnvironmentInformation;

/**
 * A Flink version, for the guards against bugs in specific releases. A vendor's suffix is ignored,
 * as in {@code 1.20.1-acme-3}. If the version leaves the answer open, as {@code 1.20-SNAPSHOT} does
 * for the patch number, the {@code mayBe} methods return true, so that the guard applies.
 */
@Internal
public final class FlinkRelease {
  private static final Pattern NUMBERS =
      Pattern.compile("(\\d{1,4})\\.(\\d{1,4})(?:\\.(\\d{1,4}))?(?:\\D.*)?");
  private static final int UNKNOWN = -1;

  private final String version;
  private final int major;
  private final int minor;
  private final int patch;

  private FlinkRelease(String version) {
    this.version = version;
    Matcher numbers = NUMBERS.matcher(version);
    boolean readable = numbers.matches() && Integer.parseInt(numbers.group(1)) > 0;
    major = readable ? Integer.parseInt(numbers.group(1)) : UNKNOWN;
    minor = readable ? Integer.parseInt(numbers.group(2)) : UNKNOWN;
    patch = readable && numbers.group(3) != null ? Integer.parseInt(numbers.group(3)) : UNKNOWN;
  }

  public static FlinkRelease running() {
    return of(EnvironmentInformation.getVersion());
  }

  public static FlinkRelease of(String version) {
    return new FlinkRelease(version);
  }

  /** Whether this is older than {@code major.minor.0}, or cannot be read. */
  public boolean mayBeBefore(int major, int minor) {
    return this.major < major || (this.major == major && this.minor < minor);
  }

  /** Whether this is known to be older than {@code major.minor.0}, and so lacks a feature. */
  public boolean isBefore(int major, int minor) {
    return this.major != UNKNOWN && mayBeBefore(major, minor);
  }

  /**
   * Whether this is one of the releases, each written like {@code 1.20.1}, or is too imprecise to
   * rule them out.
   */
  public boolean mayBeOneOf(String... releases) {
    return major == UNKNOWN
        || Arrays.stream(releases)
            .map(FlinkRelease::of)
            .anyMatch(
                other ->
                    major == other.major
                        && minor == other.minor
                        && (patch == UNKNOWN || patch == other.patch));
  }

  /** Returns the version as Flink reports it. */
  @Override
  public String toString() {
    return version;
  }
}
