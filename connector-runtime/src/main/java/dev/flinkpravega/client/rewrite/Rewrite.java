package dev.flinkpravega.client.rewrite;

import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Cut;
import java.io.Serializable;
import java.util.UUID;
import org.apache.flink.annotation.Internal;

/** One statement that replaces rows, and its stream as the statement found it. Immutable. */
@Internal
public final class Rewrite implements Serializable {
  static final String OVERWRITTEN = "another statement overwrote or truncated the table";

  private static final long serialVersionUID = 1L;

  final String id = UUID.randomUUID().toString();
  final long incarnation;
  final String lastStatement;
  final String lastOverwrite;
  private final boolean overwrites;
  private final Cut start;

  Rewrite(boolean overwrites, Cut start, RewriteRecord found) {
    this.overwrites = overwrites;
    this.start = start;
    incarnation = found.incarnation;
    lastStatement = found.lastStatement;
    lastOverwrite = found.lastOverwrite;
  }

  /** Whether it removes all events before {@link #start}. If not, it only adds changes. */
  public boolean overwrites() {
    return overwrites;
  }

  /** The stream's tail. The statement's own reads of the stream end here. */
  public Cut start() {
    return start;
  }

  /**
   * Fails if the rows that the statement found have been replaced. Flink may run tasks again after
   * the job's own commit, and reading nothing would then shortchange the job's other sinks.
   */
  public void checkReadable(PravegaConnection connection) {
    try (Rewrites rewrites = new Rewrites(connection, start.stream())) {
      String last = rewrites.lastOverwrite();
      if (last.equals(id)) {
        throw new UnrecoverableException(
            "The overwrite of stream '"
                + start.stream()
                + "' is complete: do not run it again. Flink restarted the job afterwards, which cannot read the old rows a second time.");
      }
      if (!last.equals(lastOverwrite)) {
        throw overtaken(OVERWRITTEN);
      }
    }
  }

  /** Why the statement cannot commit. */
  public UnrecoverableException overtaken(String reason) {
    return new UnrecoverableException(
        String.format(
            "The statement changed nothing in stream '%s', because %s while it ran. Run it again.",
            start.stream(), reason));
  }
}
