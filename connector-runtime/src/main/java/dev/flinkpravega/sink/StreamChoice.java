package dev.flinkpravega.sink;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.sink.writeahead.CommitLedger;
import java.io.Serializable;
import java.util.HashMap;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/**
 * Checks the stream that each row names. A bad name is an unrecoverable error, because the row
 * would fail again after every restart.
 */
final class StreamChoice<T> implements Serializable {

  private static final long serialVersionUID = 1L;
  private static final int NAMES_KEPT = 10_000;
  private static final int LONGEST_QUOTE = 300;

  private final String scope;
  private final Pattern allowed;
  private final StreamOfRow<T> naming;
  private final HashMap<String, StreamName> checked = new HashMap<>();

  StreamChoice(String scope, Pattern allowed, StreamOfRow<T> naming) {
    this.scope = scope;
    this.allowed = allowed;
    this.naming = naming;
  }

  StreamName of(T row) {
    String name = naming.streamOf(row);
    if (name == null) {
      throw new UnrecoverableException(
          "A row's 'stream' is NULL. Give such rows a stream with COALESCE, or leave them out.");
    }
    if (checked.size() > NAMES_KEPT) {
      checked.clear();
    }
    return checked.computeIfAbsent(name, this::check);
  }

  private StreamName check(String name) {
    String start =
        "A row's 'stream' is '" + StringUtils.abbreviate(name, LONGEST_QUOTE) + "', which ";
    StreamName stream;
    try {
      stream = StreamName.parse(name, scope);
    } catch (IllegalArgumentException e) {
      throw new UnrecoverableException(
          start
              + "is no name of a stream. Pravega allows 1 to 250 letters, digits, '.' and '-' (no underscore).");
    }
    if (!stream.scope().equals(scope)
        || stream.name().equals(CommitLedger.STREAM_PER_ROW)
        || !allowed.matcher(stream.name()).matches()) {
      throw new UnrecoverableException(
          start
              + "'sink.stream-pattern' does not allow: it takes '"
              + allowed
              + "' in scope '"
              + scope
              + "'. Widen the pattern, or leave such rows out.");
    }
    return stream;
  }

  @Override
  public String toString() {
    return scope + "/" + allowed;
  }
}
