package dev.flinkpravega.client.history;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.Streams;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.JobInfo;
import org.jspecify.annotations.Nullable;

/** One statement that changes rows, and its stream as the statement found it. Immutable. */
@Internal
public final class Rewrite implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final String OVERWRITTEN = "another statement overwrote or truncated the table";
  private static final String TRUNCATED = "the stream was truncated";

  final String id = UUID.randomUUID().toString();
  final RewritePlan plan;

  private final Cut start;
  private final long incarnation;
  private final long overwrites;

  /** The length of the log when the statement began. */
  private final long position;

  private Rewrite(RewritePlan plan, Cut start, long incarnation, Entry last) {
    this.plan = plan;
    this.start = start;
    this.incarnation = incarnation;
    overwrites = last.overwrites;
    position = last.end;
  }

  /**
   * Records the stream's state for a statement, and refuses one that could not be committed now.
   * Changes no row.
   */
  static Rewrite begin(History history, RewritePlan plan) {
    TableState now = history.state(true);
    Rewrite rewrite = new Rewrite(plan, now.tail(), now.incarnation, now.last);
    rewrite.check(
        history, now.last, now.tail(), rewrite.write(null, 0, 0, plan.keys == null, now.start));
    return rewrite;
  }

  /** Whether the statement replaces all of the table's rows. If not, it only adds changes. */
  public boolean overwrites() {
    return plan.operation.overwrites();
  }

  /** Returns the stream's tail when the statement began. Its own reads of the stream end here. */
  public Cut start() {
    return start;
  }

  /**
   * Describes the statement's write for the log.
   *
   * @param replaces whether its events are the whole table rather than changes
   * @param tableStart where the table started when the statement began
   */
  Write write(@Nullable JobInfo job, long rows, long bytes, boolean replaces, Cut tableStart) {
    Write write =
        new Write(Author.of(id, plan.operation, job), rows, bytes, null, Write.Start.STAYS);
    if (tableStart.equals(start)) {
      return write; // There was nothing to replace.
    }
    if (replaces) {
      return write.from(
          start, plan.keepsReplacedRows ? Write.Start.REPLACES : Write.Start.TRUNCATES);
    }
    return plan.operation == Operation.TRUNCATE
        ? write.from(start, Write.Start.MOVES_IF_ALONE)
        : write;
  }

  private List<Entry> entriesSince(History history, Entry last) {
    if (last.incarnation > incarnation && Streams.isAnother(last.incarnation, incarnation)) {
      throw overtaken("the stream was deleted and made again");
    }
    List<Entry> entries = new ArrayList<>();
    if (!history.store.log.read(
        position,
        last.end,
        entry -> entry.write.author.operation == Operation.STREAMING || entries.add(entry))) {
      // If an earlier attempt has committed, its snapshot may be among the removed entries.
      throw new UnrecoverableException(
          History.IN_DOUBT
              + "The history of stream '"
              + start.stream()
              + "' has expired beyond the statement's start.");
    }
    return entries;
  }

  private boolean isAmong(List<Entry> entries) {
    return entries.stream()
        .anyMatch(entry -> entry.isSnapshot() && entry.write.author.id.equals(id));
  }

  /**
   * Whether the statement has been committed. This also ends a claim that an earlier attempt left.
   */
  boolean isDone(History history) {
    return isAmong(entriesSince(history, history.store.claims().unclaimed(null)));
  }

  /**
   * Returns false if the statement has been committed already. Throws if it may no longer commit.
   */
  boolean check(History history, Entry last, Cut tail, Write write) {
    StreamName stream = start.stream();
    List<Entry> since = entriesSince(history, last);
    if (isAmong(since)) {
      return false;
    }
    if (tail.offsets().isEmpty()) {
      throw new UnrecoverableException(
          "Stream '"
              + stream
              + "' is sealed, so its rows cannot change. Copy them to another stream.");
    }
    for (Entry entry : since) {
      Operation other = entry.write.author.operation;
      if (entry.isSnapshot() && other.overwrites()) {
        throw overtaken(OVERWRITTEN);
      } else if (entry.isSnapshot()
          && overwrites()
          && (other == Operation.UPDATE || other == Operation.DELETE)) {
        throw overtaken("an UPDATE or DELETE changed the table");
      } else if (other == Operation.COMPACT && write.replaces()) {
        throw overtaken("a compaction copied rows that the statement would replace");
      }
    }
    if (write.replaces()) {
      checkReplacing(history, tail, write);
    }
    return true;
  }

  private void checkReplacing(History history, Cut tail, Write write) {
    PravegaConnection connection = history.store.connection;
    if (!new CutGeometry(connection).isAtOrBefore(history.store.head(), start)) {
      throw overtaken(TRUNCATED);
    }
    checkAlone(connection, tail, write);
    if (write.start == Write.Start.TRUNCATES) {
      try (Bookmarks bookmarks = new Bookmarks(connection)) {
        Optional<String> holder = bookmarks.holderBefore(start);
        if (holder.isPresent()) {
          throw new UnrecoverableException(
              String.format(
                  "Bookmark '%1$s' holds events of stream '%2$s' that the statement would remove, so it changed nothing. Let the bookmark's job catch up, or run CALL sys.drop_bookmark('%2$s', '%1$s').",
                  holder.get(), start.stream()));
        }
      }
    }
  }

  /**
   * Refuses if another writer has added rows and order matters. Those rows would lie before the
   * statement's rows, which replace older ones.
   */
  void checkAlone(PravegaConnection connection, Cut tail, Write write) {
    if (needsToBeAlone(write) && new CutGeometry(connection).hasEventsBetween(start, tail)) {
      throw new UnrecoverableException(
          String.format(
              "The statement changed nothing in stream '%s', because another writer added rows while it ran. Those would lie before the statement's rows, out of their routing key's order. Stop the writer, and run it again.",
              start.stream()));
    }
  }

  boolean needsToBeAlone(Write write) {
    return write.replaces() && plan.ordered && write.rows > 0;
  }

  /**
   * Returns the table as the statement found it, and fails if those rows have been removed. Flink
   * may rerun tasks after the job's own commit, and an empty read would then leave the job's other
   * sinks without their rows.
   */
  public Span table(History history, TableState now) {
    Optional<Cut> from = history.past(now).startFor(start, OptionalLong.of(overwrites));
    if (from.isPresent()) {
      return new Span(from.get(), start);
    }
    if (now.overwrites == overwrites && now.head.equals(start) && now.last.base < position) {
      return new Span(start, start); // The table was empty, and truncated.
    }
    throw unreadable(history);
  }

  /**
   * Returns the error that explains why the rows that the statement found can no longer be read.
   */
  public UnrecoverableException unreadable(History history) {
    if (isDone(history)) {
      return new UnrecoverableException(
          "The overwrite of stream '"
              + start.stream()
              + "' is complete: do not run it again. Flink restarted the job afterwards, which cannot read the old rows a second time.");
    }
    return overtaken(history.store.last().overwrites > overwrites ? OVERWRITTEN : TRUNCATED);
  }

  /** Returns the error for a statement that cannot commit because of a concurrent change. */
  public UnrecoverableException overtaken(String reason) {
    return new UnrecoverableException(
        String.format(
            "The statement changed nothing in stream '%s', because %s while it ran. Run it again.",
            start.stream(), reason));
  }
}
