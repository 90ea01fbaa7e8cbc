package dev.flinkpravega.source;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.stream.Cut;
import java.io.Serializable;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;

/** Where a read starts or ends. It is looked up when the job first starts. */
@PublicEvolving
public final class Position implements Serializable {
  private static final long serialVersionUID = 1L;

  /** The ways to give a position. */
  @Internal
  public enum Kind {
    EARLIEST,
    LATEST,
    STREAM_CUT,
    BOOKMARK,
    TIMESTAMP,
    LAST,
    SNAPSHOT
  }

  private final Kind kind;
  private final Cut[] cuts;
  private final String bookmark;
  private final long number;

  private Position(Kind kind, List<Cut> cuts, String bookmark, long number) {
    this.kind = kind;
    this.cuts = cuts.toArray(new Cut[0]);
    this.bookmark = bookmark;
    this.number = number;
  }

  /**
   * The first event that the stream's table needs: the head of the stream, or the position of its
   * last compaction or overwrite.
   */
  public static Position earliest() {
    return new Position(Kind.EARLIEST, List.of(), "", 0);
  }

  /** Just after the last event. */
  public static Position latest() {
    return new Position(Kind.LATEST, List.of(), "", 0);
  }

  /**
   * Stream cuts from {@code StreamCut.asText()}, in any order. A stream without a cut starts at
   * {@link #earliest()}, or ends at {@link #latest()}.
   */
  public static Position streamCuts(List<String> texts) {
    List<Cut> cuts = texts.stream().map(Cut::parse).collect(Collectors.toList());
    Set<StreamName> seen = new HashSet<>();
    for (Cut cut : cuts) {
      if (!seen.add(cut.stream())) {
        throw new IllegalArgumentException(
            "Two stream cuts were given for stream '"
                + cut.stream()
                + "'. Give at most one per stream.");
      }
    }
    return new Position(Kind.STREAM_CUT, cuts, "", 0);
  }

  /** A named position that is stored in Pravega, for each stream that is read. */
  public static Position bookmark(String name) {
    return new Position(Kind.BOOKMARK, List.of(), name, 0);
  }

  /**
   * A position by the times that writers reported: the nearest Pravega watermark that loses no
   * event.
   */
  public static Position timestamp(long epochMillis) {
    return new Position(Kind.TIMESTAMP, List.of(), "", epochMillis);
  }

  /**
   * Starts this many events before the tail of each segment. Events of different segments have no
   * order, so this is the latest start that is sure to include the stream's last events.
   */
  public static Position last(long events) {
    if (events <= 0) {
      throw new IllegalArgumentException("It must be positive, not " + events + ".");
    }
    return new Position(Kind.LAST, List.of(), "", events);
  }

  /** Ends the read at the snapshot with this id, giving one stream's table as it was then. */
  @Internal
  public static Position snapshot(long id) {
    return new Position(Kind.SNAPSHOT, List.of(), "", id);
  }

  @Internal
  public long snapshotId() {
    return number;
  }

  @Internal
  public Kind kind() {
    return kind;
  }

  @Internal
  public List<Cut> cuts() {
    return List.of(cuts);
  }

  @Internal
  public String bookmarkName() {
    return bookmark;
  }

  @Internal
  public long epochMillis() {
    return number;
  }

  @Internal
  public long events() {
    return number;
  }

  /**
   * Whether the position is relative to the stream's tail, so that a second lookup could give a
   * different result.
   */
  @Internal
  public boolean followsTheTail() {
    return kind == Kind.LATEST || kind == Kind.LAST;
  }

  @Override
  public String toString() {
    switch (kind) {
      case STREAM_CUT:
        return "stream cuts " + cuts();
      case BOOKMARK:
        return "bookmark '" + bookmark + "'";
      case TIMESTAMP:
        return "timestamp " + number;
      case SNAPSHOT:
        return "snapshot " + number;
      case LAST:
        return "the last " + number + " events";
      default:
        return kind.name().toLowerCase(Locale.ROOT);
    }
  }
}
