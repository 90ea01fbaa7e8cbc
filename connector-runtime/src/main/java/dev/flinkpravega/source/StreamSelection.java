package dev.flinkpravega.source;

import dev.flinkpravega.client.StreamName;
import java.io.Serializable;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** The streams that a source reads: a list, or whatever matches a pattern in one scope. */
@Internal
public final class StreamSelection implements Serializable {
  private static final long serialVersionUID = 1L;

  private final String scope;
  private final StreamName[] listed;
  private final @Nullable Pattern pattern;
  private final Duration discoveryInterval;

  private StreamSelection(
      String scope,
      List<StreamName> listed,
      @Nullable Pattern pattern,
      Duration discoveryInterval) {
    this.scope = scope;
    this.listed = listed.stream().distinct().toArray(StreamName[]::new);
    this.pattern = pattern;
    this.discoveryInterval = discoveryInterval;
  }

  static StreamSelection of(List<StreamName> streams) {
    if (streams.isEmpty()) {
      throw new IllegalArgumentException("The list of streams is empty. Name at least one.");
    }
    return new StreamSelection(streams.get(0).scope(), streams, null, Duration.ZERO);
  }

  static StreamSelection matching(String scope, Pattern pattern, Duration discoveryInterval) {
    return new StreamSelection(
        StreamName.checkName("scope", scope), List.of(), pattern, discoveryInterval);
  }

  /** The scope of the pattern, or of the first listed stream. Reader groups are created there. */
  public String scope() {
    return scope;
  }

  /** Empty for a pattern. */
  public List<StreamName> listed() {
    return List.of(listed);
  }

  /** Zero if streams are discovered only at the start. */
  public Duration discoveryInterval() {
    return discoveryInterval;
  }

  public boolean contains(StreamName stream) {
    return pattern == null
        ? Arrays.asList(listed).contains(stream)
        : stream.scope().equals(scope) && pattern.matcher(stream.name()).matches();
  }

  List<String> names() {
    return pattern == null
        ? Arrays.stream(listed).map(StreamName::toString).collect(Collectors.toList())
        : List.of(scope + "/" + pattern);
  }

  @Override
  public String toString() {
    return String.join(", ", names());
  }
}
