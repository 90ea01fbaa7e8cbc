package dev.flinkpravega.sql.index;

import dev.flinkpravega.client.index.Bounds;
import dev.flinkpravega.client.index.Extreme;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.source.SkippingDecoder;
import dev.flinkpravega.sql.arrow.EventStatistics;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.metrics.Counter;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/**
 * Skips events for a batch query with ORDER BY and LIMIT. It holds events back undecoded, drops
 * those that the statistics of other events rule out, and has the rest decoded at the end.
 */
@Internal
public final class FirstRowsDecoder implements SkippingDecoder<RowData> {
  private static final long serialVersionUID = 1L;

  /** Once this many bytes are held back, further events are decoded as they arrive. */
  private static final long MOST_HELD_BYTES = 16 << 20;

  private final EventDecoder<RowData> decoder;
  private final EventScreen screen;
  private final Extreme first;
  private transient @Nullable Candidates candidates;

  public FirstRowsDecoder(EventDecoder<RowData> decoder, EventScreen screen, Extreme first) {
    this.decoder = decoder;
    this.screen = screen;
    this.first = first;
  }

  @Override
  public void open(DeserializationSchema.InitializationContext context) throws Exception {
    decoder.open(context);
  }

  @Override
  public boolean skips(Event event, Counter skipped) {
    Optional<EventStatistics> known = screen.statisticsOf(event);
    Optional<Bounds> bounds = known.flatMap(all -> screen.bounds(all, first.column));
    if (bounds.isEmpty()) {
      return false;
    }
    if (candidates == null) {
      candidates = new Candidates(first.search(), skipped);
    }
    return candidates.takes(new Candidate(event, known.orElseThrow().rows(), bounds.get()));
  }

  @Override
  public List<Event> heldBack() {
    return candidates == null ? List.of() : candidates.left();
  }

  @Override
  public void decode(Event event, Collector<RowData> out) throws Exception {
    decoder.decode(event, out);
  }

  @Override
  public TypeInformation<RowData> getProducedType() {
    return decoder.getProducedType();
  }

  private static final class Candidate {
    final Event event;
    final int rows;
    final Bounds bounds;

    Candidate(Event event, int rows, Bounds bounds) {
      this.event = event;
      this.rows = rows;
      this.bounds = bounds;
    }
  }

  private static final class Candidates {
    private final Extreme.Search search;
    private final Counter skipped;
    private final List<Candidate> held = new ArrayList<>();
    private long heldBytes;
    private long bytesSinceWeeding;

    Candidates(Extreme.Search search, Counter skipped) {
      this.search = search;
      this.skipped = skipped;
    }

    boolean takes(Candidate next) {
      int bytes = next.event.payload().length;
      search.add(next.bounds);
      if (drops(next)) {
        return true;
      }
      // Check the held events only now and then, because there may be many small ones.
      bytesSinceWeeding += bytes;
      if (4 * bytesSinceWeeding > heldBytes) {
        weed();
      }
      if (heldBytes + bytes > MOST_HELD_BYTES) {
        return false;
      }
      held.add(next);
      heldBytes += bytes;
      return true;
    }

    private boolean drops(Candidate candidate) {
      boolean beaten = search.excludes(candidate.bounds);
      skipped.inc(beaten ? candidate.rows : 0);
      return beaten;
    }

    private void weed() {
      held.removeIf(this::drops);
      heldBytes = held.stream().mapToLong(one -> one.event.payload().length).sum();
      bytesSinceWeeding = 0;
    }

    List<Event> left() {
      weed();
      return held.stream().map(one -> one.event).collect(Collectors.toList());
    }
  }
}
