package dev.flinkpravega.client;

import io.pravega.client.stream.Stream;
import java.io.Serializable;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.jspecify.annotations.Nullable;

/** A stream's scope and name, both valid. */
@PublicEvolving
public final class StreamName implements Serializable, Comparable<StreamName> {
  private static final long serialVersionUID = 1L;
  private static final Pattern ALLOWED = Pattern.compile("[a-zA-Z0-9.-]{1,250}");

  private final String scope;
  private final String name;

  private StreamName(String scope, String name) {
    this.scope = scope;
    this.name = name;
  }

  public static StreamName of(String scope, String name) {
    return new StreamName(checkName("scope", scope), checkName("stream", name));
  }

  /** Parses {@code scope/name}, or {@code name} in the default scope. */
  public static StreamName parse(String text, @Nullable String defaultScope) {
    int slash = text.indexOf('/');
    if (slash >= 0) {
      return of(text.substring(0, slash), text.substring(slash + 1));
    }
    if (defaultScope == null) {
      throw new IllegalArgumentException(
          "Stream '" + text + "' has no scope. Write 'scope/" + text + "', or set 'scope'.");
    }
    return of(defaultScope, text);
  }

  /** Returns the name if Pravega allows it. The error calls it a {@code kind} name. */
  @Internal
  public static String checkName(String kind, String name) {
    if (!ALLOWED.matcher(name).matches()) {
      throw new IllegalArgumentException(
          String.format(
              "'%s' is not a valid %s name. Pravega allows 1 to 250 letters, digits, '.' and '-'"
                  + " (no underscore).",
              name, kind));
    }
    return name;
  }

  /**
   * Like {@link #checkName}, but for a scope or stream that is about to be created, so it also
   * refuses {@code .} and {@code ..} as names. Pravega accepts those, and an existing one can still
   * be read and deleted.
   */
  @Internal
  public static String checkNewName(String kind, String name) {
    return checkName(kind, refuseDots(kind, name));
  }

  private static String refuseDots(String kind, String name) {
    if (name.equals(".") || name.equals("..")) {
      throw new IllegalArgumentException(
          String.format(
              "'%s' is not a valid %s name, because Pravega's storage would read it as part of a path. Choose another.",
              name, kind));
    }
    return name;
  }

  /** Refuses the two names that {@link #checkNewName} adds. The connector's hidden streams pass. */
  @Internal
  public void checkNew() {
    refuseDots("scope", scope);
    refuseDots("stream", name);
  }

  public String scope() {
    return scope;
  }

  public String name() {
    return name;
  }

  /**
   * Names a hidden stream. As with Pravega's internal streams, no listing shows it and no pattern
   * matches it.
   */
  @Internal
  public static StreamName hidden(String scope, String name) {
    return new StreamName(checkName("scope", scope), "_" + checkName("stream", name));
  }

  /** Takes a name from Pravega without checking it, since it may be that of a hidden stream. */
  @Internal
  public static StreamName fromPravega(Stream stream) {
    return new StreamName(stream.getScope(), stream.getStreamName());
  }

  /** The stream in which Pravega keeps this one's watermarks. */
  @Internal
  public StreamName watermarkStream() {
    return new StreamName(scope, "_MARK" + name);
  }

  @Internal
  public Stream toPravega() {
    return Stream.of(scope, name);
  }

  @Override
  public int compareTo(StreamName other) {
    int byScope = scope.compareTo(other.scope);
    return byScope != 0 ? byScope : name.compareTo(other.name);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof StreamName && compareTo((StreamName) other) == 0;
  }

  @Override
  public int hashCode() {
    return 31 * scope.hashCode() + name.hashCode();
  }

  @Override
  public String toString() {
    return scope + "/" + name;
  }
}
