package dev.flinkpravega.client.stream;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.Failures;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.SideBySide;
import io.pravega.client.security.auth.DelegationTokenProviderFactory;
import io.pravega.client.segment.impl.NoSuchSegmentException;
import io.pravega.client.segment.impl.Segment;
import io.pravega.client.segment.impl.SegmentMetadataClient;
import io.pravega.client.segment.impl.SegmentMetadataClientFactoryImpl;
import io.pravega.client.stream.impl.SegmentWithRange;
import io.pravega.client.stream.impl.StreamSegments;
import io.pravega.shared.NameUtils;
import io.pravega.shared.security.auth.AccessOperation;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletionException;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;

/**
 * Compares and measures {@link Cut}s across a stream's scalings. Not thread-safe; create one for
 * each use.
 */
@Internal
public final class CutGeometry {
  private final PravegaConnection connection;
  private final Streams streams;
  private final Map<String, List<SegmentWithRange>> epochs = new HashMap<>();
  private final Map<SegmentId, SegmentWithRange.Range> ranges = new HashMap<>();

  public CutGeometry(PravegaConnection connection) {
    this.connection = connection;
    streams = new Streams(connection);
  }

  /**
   * Returns the latest stream cut that Pravega accepts and that is not after the given one. Its
   * segments do not overlap, cover every key, and have real offsets that lie between events.
   */
  public Cut validAtOrBefore(Cut cut) {
    StreamName stream = cut.stream();
    TreeMap<Long, Long> offsets = new TreeMap<>(cut.offsets());
    // A reader forgets the last segments of a sealed stream as it finishes them.
    if (!covers(
        offsets.keySet().stream().map(id -> range(stream, id)).collect(Collectors.toList()),
        0,
        1)) {
      Set<Long> unread = following(cut);
      long newest = following(streams.head(stream)).last();
      for (SegmentWithRange last : epoch(stream, NameUtils.getEpoch(newest))) {
        if (!unread.contains(id(last))) {
          offsets.put(id(last), Cut.SEALED);
        }
      }
    }
    // Going from the newest segment back, replace each one that overlaps another by its
    // predecessors. A predecessor with a key that no other segment of the cut covers must have been
    // read to its seal.
    for (Long id = offsets.lastKey(); id != null; id = offsets.lowerKey(id)) {
      SegmentWithRange.Range range = range(stream, id);
      List<SegmentWithRange.Range> others = new ArrayList<>();
      for (long other : offsets.keySet()) {
        if (other != id && range(stream, other).overlapsWith(range)) {
          others.add(range(stream, other));
        }
      }
      if (!others.isEmpty()) {
        offsets.remove(id);
        for (SegmentWithRange parent : epoch(stream, NameUtils.getEpoch(id) - 1)) {
          double low = Math.max(range.getLow(), parent.getRange().getLow());
          double high = Math.min(range.getHigh(), parent.getRange().getHigh());
          if (!covers(others, low, high)) {
            offsets.put(id(parent), Cut.SEALED);
          }
        }
        // Start over, because an added predecessor may overlap a newer segment that was already
        // checked.
        id = Long.MAX_VALUE;
      }
    }
    lengths(stream, Maps.filterValues(offsets, offset -> offset == Cut.SEALED).keySet())
        .forEach((id, length) -> offsets.put(id, length.orElse(0)));
    return new Cut(stream, offsets);
  }

  /** The bytes, with event headers, from the cut to the tail; empty if some were truncated. */
  public OptionalLong bytesAfter(Cut cut) {
    return backlogs(cut.stream(), List.of(cut))
        .get(0)
        .map(backlog -> OptionalLong.of(backlog.bytes))
        .orElse(OptionalLong.empty());
  }

  /** What lies between a cut and the tail. */
  public static final class Backlog {
    /** For each segment, the offset from which it is unread. */
    public final Map<Long, Long> starts;

    /** The unread bytes, including event headers. */
    public final long bytes;

    private Backlog(Map<Long, Long> starts, long bytes) {
      this.starts = starts;
      this.bytes = bytes;
    }
  }

  /**
   * Returns each cut's backlog, which is empty if part of it was truncated. This asks about each
   * segment only once.
   */
  public List<Optional<Backlog>> backlogs(StreamName stream, List<Cut> cuts) {
    Map<Long, Long> head = streams.head(stream).offsets();
    Map<Long, Set<Long>> successors = new HashMap<>();
    List<Map<Long, Long>> unread = new ArrayList<>();
    for (Cut cut : cuts) {
      Map<Long, Long> offsets = cut.offsets();
      unread.add(
          Maps.filterValues(
              Maps.toMap(following(cut, successors), id -> offsets.getOrDefault(id, 0L)),
              offset -> offset != Cut.SEALED));
    }
    Map<Long, OptionalLong> lengths =
        lengths(
            stream,
            unread.stream()
                .flatMap(starts -> starts.keySet().stream())
                .collect(Collectors.toSet()));
    return unread.stream()
        .map(starts -> backlog(starts, head, lengths))
        .collect(Collectors.toList());
  }

  private static Optional<Backlog> backlog(
      Map<Long, Long> starts, Map<Long, Long> head, Map<Long, OptionalLong> lengths) {
    long bytes = 0;
    for (Map.Entry<Long, Long> start : starts.entrySet()) {
      OptionalLong length = Objects.requireNonNull(lengths.get(start.getKey()));
      if (length.isEmpty() || start.getValue() < head.getOrDefault(start.getKey(), 0L)) {
        return Optional.empty();
      }
      bytes += length.getAsLong() - start.getValue();
    }
    return Optional.of(new Backlog(starts, bytes));
  }

  /** Whether everything that follows the second cut follows the first too. */
  public boolean isAtOrBefore(Cut first, Cut second) {
    if (first.isInsideEvents() && passesInAnEvent(first, second)) {
      return false;
    }
    if (first.hasSegmentsOf(second)) {
      return first.offsets().keySet().stream()
          .allMatch(id -> first.offsetIn(id) <= second.offsetIn(id));
    }
    Map<Long, Set<Long>> successors = new HashMap<>();
    Set<Long> afterFirst = following(first, successors);
    Map<Long, Long> finished = new HashMap<>();
    for (long id : following(second, successors)) {
      long wanted = second.offsets().getOrDefault(id, 0L);
      long offered = afterFirst.contains(id) ? first.offsets().getOrDefault(id, 0L) : Cut.SEALED;
      if (wanted != Cut.SEALED && offered == Cut.SEALED) {
        finished.put(id, wanted);
      } else if (wanted != Cut.SEALED && offered > wanted) {
        return false;
      }
    }
    // A finished segment and one that is read to its last byte are the same position.
    return lengths(second.stream(), finished.keySet()).entrySet().stream()
        .allMatch(
            length -> length.getValue().orElse(0) <= finished.getOrDefault(length.getKey(), 0L));
  }

  private static boolean passesInAnEvent(Cut first, Cut second) {
    Map<Long, RowOffset> others = second.positions();
    for (Map.Entry<Long, RowOffset> own : first.positions().entrySet()) {
      RowOffset other = others.get(own.getKey());
      if (other != null
          && other.offset() == own.getValue().offset()
          && other.row() < own.getValue().row()) {
        return true;
      }
    }
    return false;
  }

  /**
   * Whether events were written between two tails. A scaling changes the tail's segments, but adds
   * no event.
   */
  public boolean hasEventsBetween(Cut earlier, Cut later) {
    return !isAtOrBefore(later, earlier);
  }

  /** Refuses a cut whose segments or offsets this stream never had. */
  public Cut checked(Cut cut) {
    StreamName stream = cut.stream();
    Cut head = streams.head(stream);
    int lastEpoch = NameUtils.getEpoch(following(head).last());
    Map<Long, OptionalLong> lengths = lengths(stream, cut.offsets().keySet());
    cut.offsets()
        .forEach(
            (id, offset) -> {
              if (NameUtils.getEpoch(id) > lastEpoch
                  || epoch(stream, NameUtils.getEpoch(id)).stream().noneMatch(s -> id(s) == id)
                  || offset > Objects.requireNonNull(lengths.get(id)).orElse(offset)) {
                throw new UnrecoverableException(
                    String.format(
                        "Stream '%s' has no offset %d in a segment %d. The cut may be from an"
                            + " earlier stream of this name.",
                        stream, offset, id));
              }
            });
    return cut;
  }

  /** Whether keys of this hash belong to the segment. A range includes its high end. */
  public boolean takes(SegmentId segment, double hash) {
    SegmentWithRange.Range range = range(segment.stream(), segment.id());
    return hash > range.getLow() && hash <= range.getHigh();
  }

  /** Returns the segment's share of the key space, from 0 to 1. */
  public double width(SegmentId segment) {
    SegmentWithRange.Range range = range(segment.stream(), segment.id());
    return range.getHigh() - range.getLow();
  }

  /** A hash that belongs to the segment. */
  public double middle(SegmentId segment) {
    SegmentWithRange.Range range = range(segment.stream(), segment.id());
    return (range.getLow() + range.getHigh()) / 2;
  }

  public boolean shareKeys(SegmentId one, SegmentId other) {
    return range(one.stream(), one.id()).overlapsWith(range(other.stream(), other.id()));
  }

  /**
   * Returns a valid cut at or before both cuts. It is the latest such cut if one precedes the other
   * or both have the same segments, and otherwise the head.
   */
  public Cut earlier(Cut one, Cut other) {
    Cut first = validAtOrBefore(one);
    Cut second = validAtOrBefore(other);
    if (first.offsets().keySet().equals(second.offsets().keySet())) {
      Map<Long, Long> least = new HashMap<>(first.offsets());
      second.offsets().forEach((id, offset) -> least.merge(id, offset, Math::min));
      return new Cut(one.stream(), least);
    }
    return isAtOrBefore(first, second)
        ? first
        : isAtOrBefore(second, first) ? second : streams.head(one.stream());
  }

  /**
   * Returns the later of two cuts. If neither precedes the other and their segments differ, this
   * returns the first.
   */
  public Cut later(Cut one, Cut other) {
    if (one.hasSegmentsOf(other)) {
      Map<Long, RowOffset> greatest = new HashMap<>(one.positions());
      other.positions().forEach((id, position) -> greatest.merge(id, position, RowOffset::max));
      return Cut.at(one.stream(), greatest);
    }
    // The low half of an id is the segment's number, which keeps growing even when a stream is
    // deleted and created again.
    int newest =
        other.offsets().keySet().stream().mapToInt(Long::intValue).max().orElse(Integer.MAX_VALUE);
    boolean outdated = one.offsets().keySet().stream().allMatch(id -> id.intValue() > newest);
    return !outdated && isAtOrBefore(one, other) ? other : one;
  }

  /** The cut's segments and all their successors. */
  private NavigableSet<Long> following(Cut cut) {
    return following(cut, new HashMap<>());
  }

  /**
   * Returns the cut's segments and all their successors. {@code known} caches the successors, so
   * only new segments are looked up.
   */
  private NavigableSet<Long> following(Cut cut, Map<Long, Set<Long>> known) {
    TreeSet<Long> found = new TreeSet<>();
    for (Set<Long> level = cut.offsets().keySet(); !level.isEmpty(); ) {
      found.addAll(level);
      streams
          .successors(cut.stream(), Sets.difference(level, known.keySet()).immutableCopy())
          .forEach((id, next) -> known.put(id, next.keySet()));
      level =
          level.stream()
              .flatMap(id -> known.getOrDefault(id, Set.of()).stream())
              .filter(id -> !found.contains(id))
              .collect(Collectors.toSet());
    }
    return found;
  }

  private static boolean covers(
      Collection<SegmentWithRange.Range> ranges, double low, double high) {
    double reached = low;
    for (SegmentWithRange.Range range :
        ranges.stream()
            .sorted(Comparator.comparingDouble(SegmentWithRange.Range::getLow))
            .collect(Collectors.toList())) {
      if (range.getLow() <= reached) {
        reached = Math.max(reached, range.getHigh());
      }
    }
    return reached >= high;
  }

  private SegmentWithRange.Range range(StreamName stream, long id) {
    return ranges.computeIfAbsent(new SegmentId(stream, id), segment -> findRange(stream, id));
  }

  private SegmentWithRange.Range findRange(StreamName stream, long id) {
    Optional<SegmentWithRange> found =
        epoch(stream, NameUtils.getEpoch(id)).stream().filter(s -> id(s) == id).findFirst();
    return found
        .orElseThrow(
            () -> new UnrecoverableException("Stream '" + stream + "' has no segment " + id + "."))
        .getRange();
  }

  private List<SegmentWithRange> epoch(StreamName stream, int epoch) {
    return epochs.computeIfAbsent(
        stream + "/" + epoch,
        key ->
            withRanges(
                connection.request(
                    "look up epoch " + epoch + " of stream '" + stream + "'",
                    () ->
                        connection
                            .controller()
                            .getEpochSegments(stream.scope(), stream.name(), epoch))));
  }

  /**
   * Finds each segment's key range. The Pravega client hides the ranges, so this finds each end by
   * binary search over the bits of a double.
   */
  private static List<SegmentWithRange> withRanges(StreamSegments segments) {
    List<SegmentWithRange> ranged = new ArrayList<>();
    double low = 0;
    for (Segment segment : segments.getSegments()) { // In key order; a range includes its high end.
      long inside = Double.doubleToLongBits(low);
      long beyond = Double.doubleToLongBits(1) + 1;
      while (beyond - inside > 1) {
        long middle = (inside + beyond) >>> 1;
        if (segments.getSegmentForKey(Double.longBitsToDouble(middle)).equals(segment)) {
          inside = middle;
        } else {
          beyond = middle;
        }
      }
      ranged.add(new SegmentWithRange(segment, low, Double.longBitsToDouble(inside)));
      low = Double.longBitsToDouble(inside);
    }
    return ranged;
  }

  private static long id(SegmentWithRange segment) {
    return segment.getSegment().getSegmentId();
  }

  private Map<Long, OptionalLong> lengths(StreamName stream, Set<Long> segments) {
    return SideBySide.toMap(connection, segments, id -> length(new SegmentId(stream, id)));
  }

  /** Empty if truncation has removed the whole segment. */
  private OptionalLong length(SegmentId segment) {
    StreamName stream = segment.stream();
    try (SegmentMetadataClient client =
        new SegmentMetadataClientFactoryImpl(connection.controller(), connection.pool())
            .createSegmentMetadataClient(
                segment.toPravega(),
                DelegationTokenProviderFactory.create(
                    connection.controller(),
                    stream.scope(),
                    stream.name(),
                    AccessOperation.READ))) {
      return connection.request(
          "find the length of segment " + segment,
          () ->
              client
                  .getSegmentInfo()
                  .thenApply(info -> OptionalLong.of(info.getWriteOffset()))
                  .exceptionally(
                      failure -> {
                        if (Failures.has(failure, NoSuchSegmentException.class)) {
                          return OptionalLong.empty();
                        }
                        throw new CompletionException(failure);
                      }));
    }
  }
}
