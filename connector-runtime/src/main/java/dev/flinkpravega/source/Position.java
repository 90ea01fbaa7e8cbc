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
   * The first event that the stream's table needs: its head, or where it was last compacted or
   * overwritten.
   */
  public static Position earliest() {
    return new Position(Kind.EARLIEST, List.of(), "", 0);
  }

  /** Just after the last event. */
  public static Position latest() {
    return new Position(Kind.LATEST, List.of(), "", 0);
  }

  /**
   * Results of {@code StreamCut.asText()}, in any order. A stream without a cut starts at {@link
   * #earliest()}, or ends at {@link #latest()}.
   */
  public static Position streamCuts(List<String> texts) {
    List<Cut> cuts = texts.stream().map(Cut::parse).collect(Collectors.toList());
    Set<StreamName> seen = new HashSet<>();
    for (Cut cut : cuts) {
      if (!seen.add(cut.stream())) {
        throw new IllegalArgumentException(
            "There are two cuts of stream '" + cut.stream() + "'. Give at most one per stream.");
      }
    }
    return new Position(Kind.STREAM_CUT, cuts, "", 0);
  }

  /** A named position that is stored in Pravega, for each stream that is read. */
  public static Position bookmark(String name) {
    return new Position(Kind.BOOKMARK, List.of(), name, 0);
  }

  /** By the times that writers noted: the nearest of Pravega's watermarks that loses no event. */
  public static Position timestamp(long epochMillis) {
    return new Position(Kind.TIMESTAMP, List.of(), "", epochMillis);
  }

  /**
   * A start before this many events of each segment. Events of different segments have no order, so
   * that is the latest start which is sure to have the stream's last ones.
   */
  public static Position last(long events) {
    if (events <= 0) {
      throw new IllegalArgumentException("It must be positive, not " + events + ".");
    }
    return new Position(Kind.LAST, List.of(), "", events);
  }

  /** An end that gives one stream's table as it was at the snapshot of this number. */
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

  /** Whether it goes by the stream's tail, so that looking it up again would give another place. */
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
