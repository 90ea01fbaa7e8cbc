package dev.flinkpravega.source.split;

import dev.flinkpravega.client.stream.SegmentId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;

/**
 * What the enumerator and its readers tell each other, under either assignment.
 *
 * <p>Flink delivers an enumerator's event on the same side of a checkpoint as it was sent. It does
 * not guarantee that for a reader's event, so a reader keeps a split in its state until it is told
 * to {@link Forget} it. An event sent to a task that has just ended fails that task, so frequent
 * events are sent only as replies.
 */
@Internal
public final class SourceEvents {
  private SourceEvents() {}

  /** To a reader: take these splits. The first one also asks for {@link Report}s. */
  public static final class Assign implements SourceEvent {
    private static final long serialVersionUID = 1L;
    public final ArrayList<SegmentSplit> splits;

    public Assign(Collection<SegmentSplit> splits) {
      this.splits = new ArrayList<>(splits);
    }
  }

  /** To a reader: stop reading these segments, and answer with {@link Released}. */
  public static final class Release implements SourceEvent {
    private static final long serialVersionUID = 1L;
    public final HashSet<SegmentId> segments;

    /** Whether to answer only once a checkpoint covers everything read from these segments. */
    public final boolean afterCheckpoint;

    public Release(Collection<SegmentId> segments, boolean afterCheckpoint) {
      this.segments = new HashSet<>(segments);
      this.afterCheckpoint = afterCheckpoint;
    }
  }

  /** From a reader: the positions of the released segments. */
  public static final class Released implements SourceEvent {
    private static final long serialVersionUID = 1L;
    public final ArrayList<SegmentSplit> splits;

    public Released(Collection<SegmentSplit> splits) {
      this.splits = new ArrayList<>(splits);
    }
  }

  /** To a reader: the released segments have new owners. */
  public static final class Forget implements SourceEvent {
    private static final long serialVersionUID = 1L;
  }

  /** To a reader: restored splits are where they will stay, so read them. */
  public static final class Proceed implements SourceEvent {
    private static final long serialVersionUID = 1L;
  }

  /** To a reader: the limit has been reached, so read no more. */
  public static final class Stop implements SourceEvent {
    private static final long serialVersionUID = 1L;
  }

  /** To a reader of a source with a rate limit: how many readers share it. */
  public static final class Sharers implements SourceEvent {
    private static final long serialVersionUID = 1L;
    public final int readers;

    public Sharers(int readers) {
      this.readers = readers;
    }
  }

  /** From a reader: what it holds. */
  public static final class Report implements SourceEvent {
    private static final long serialVersionUID = 1L;

    /**
     * How many {@link Assign} and {@link Forget} events the reader had handled. If the enumerator
     * has sent more, the report is stale.
     */
    public final int changesSeen;

    public final ArrayList<SegmentSplit> splits;
    public final HashSet<SegmentId> idle;

    /** The segments that will take long enough to be worth moving to another subtask. */
    public final HashSet<SegmentId> lasting;

    public final boolean limitReached;

    public Report(
        int changesSeen,
        Collection<SegmentSplit> splits,
        Set<SegmentId> idle,
        Set<SegmentId> lasting,
        boolean limitReached) {
      this.changesSeen = changesSeen;
      this.splits = new ArrayList<>(splits);
      this.idle = new HashSet<>(idle);
      this.lasting = new HashSet<>(lasting);
      this.limitReached = limitReached;
    }
  }

  /** From a reader: send the {@link GlobalWatermark} if it has changed. */
  public static final class RequestGlobalWatermark implements SourceEvent {
    private static final long serialVersionUID = 1L;
  }

  /** From a reader: its positions in a checkpoint, for a bookmark and {@code sys.readers}. */
  public static final class Checkpointed implements SourceEvent {
    private static final long serialVersionUID = 1L;
    public final long checkpointId;
    public final ArrayList<SegmentSplit> splits;

    public Checkpointed(long checkpointId, Collection<SegmentSplit> splits) {
      this.checkpointId = checkpointId;
      this.splits = new ArrayList<>(splits);
    }
  }

  /** From a reader whose source moves a bookmark: its rows up to a checkpoint are committed. */
  public static final class Committed implements SourceEvent {
    private static final long serialVersionUID = 1L;
    public final long checkpointId;

    public Committed(long checkpointId) {
      this.checkpointId = checkpointId;
    }
  }
}
