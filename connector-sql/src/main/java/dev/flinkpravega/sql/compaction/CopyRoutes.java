package dev.flinkpravega.sql.compaction;

import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.write.KeyHasher;
import dev.flinkpravega.sql.schema.RowKey;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.table.data.RowData;

/**
 * Finds the segment that receives a key's next events, because only there does a copy stay in order
 * with them. After a segment has split, finding it needs the routing key, and another program may
 * route by a different key than the table. So the table's routing key is used only if no event
 * contradicts it, and either many events confirm it or the stream is the table's own.
 */
final class CopyRoutes {
  /**
   * The evidence at which the chance is one in a million that events with another routing key would
   * lie in the same segments.
   */
  private static final double ENOUGH_EVIDENCE = Math.log(1e6);

  private final CutGeometry geometry;
  private final RowKey routingKey;
  private final boolean ownStream;
  private final KeyHasher hasher = new KeyHasher();
  private final Map<Long, Double> widths = new HashMap<>();
  private final Set<Double> witnesses = new HashSet<>();
  private final Map<Long, List<SegmentId>> successors = new HashMap<>();
  private Set<Long> open = Set.of();
  private double evidence;
  private boolean contradicted;

  CopyRoutes(CutGeometry geometry, RowKey routingKey, boolean ownStream) {
    this.geometry = geometry;
    this.routingKey = routingKey;
    this.ownStream = ownStream;
  }

  double hashOf(RowData row) {
    return hasher.hash(routingKey.keyOf(row));
  }

  void note(SegmentId segment, RowData row) {
    double width = widths.computeIfAbsent(segment.id(), id -> geometry.width(segment));
    if (width < 1 && !contradicted) {
      double hash = hashOf(row);
      contradicted = !geometry.takes(segment, hash);
      if (evidence < ENOUGH_EVIDENCE && witnesses.add(hash)) {
        evidence -= Math.log(width);
      }
    }
  }

  /** Whether some row lies in a segment to which the table would not have routed it. */
  boolean isContradicted() {
    return contradicted;
  }

  SegmentId target(Copy copy, Cut tail) {
    if (!open.equals(tail.offsets().keySet())) {
      open = tail.offsets().keySet();
      successors.clear();
    }
    SegmentId origin = copy.segment;
    List<SegmentId> candidates =
        successors.computeIfAbsent(
            origin.id(),
            id ->
                open.stream()
                    .map(next -> new SegmentId(tail.stream(), next))
                    .filter(next -> geometry.shareKeys(origin, next))
                    .collect(Collectors.toList()));
    if (candidates.size() == 1) {
      return candidates.get(0);
    }
    return candidates.stream()
        .filter(next -> !contradicted && (ownStream || evidence >= ENOUGH_EVIDENCE))
        .filter(next -> Arrays.stream(copy.hashes).allMatch(hash -> geometry.takes(next, hash)))
        .findAny()
        .orElseThrow(
            () ->
                copy.refusal(
                    "lies in a segment that has since been split or sealed, and its writer may route by another key than the table's"));
  }
}
