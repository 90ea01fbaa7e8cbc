package dev.flinkpravega.sql.sink;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.client.Causes;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.sink.writeahead.commit.KeyConflicts;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.source.Outages;
import dev.flinkpravega.source.plan.Ranges;
import dev.flinkpravega.sql.codec.TableDecoding;
import dev.flinkpravega.sql.schema.RowKey;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

/**
 * Compares the keys of a statement's events with those that others wrote meanwhile. Nothing is
 * decoded unless others have written.
 */
final class ChangedKeys implements KeyConflicts {
  /** At 16 bytes of the committer's heap each. Beyond this, any other writer is a conflict. */
  static final int MOST_ROWS = 4_000_000;

  private static final long serialVersionUID = 1L;
  private static final int LONGEST_QUOTE = 100;

  /** Gives the primary key's columns. */
  private final EventDecoder<RowData> decoder;

  private final RowKey key;

  ChangedKeys(TableDecoding decoding) {
    List<Integer> columns = decoding.shape().primaryKey();
    decoder = decoding.decoder(columns, List.of());
    key =
        new RowKey(
            (RowType) decoding.rowType(columns, List.of()).getLogicalType(),
            IntStream.range(0, columns.size()).boxed().collect(Collectors.toList()));
  }

  @Override
  public Finder among(PravegaConnection connection, Events own) {
    return new Search(connection, own);
  }

  private static long hash(byte[] bytes) {
    return UUID.nameUUIDFromBytes(bytes).getLeastSignificantBits();
  }

  private final class Search implements Finder {
    private final PravegaConnection connection;
    private final Events own;
    private long[] keys = new long[0];
    private long[] events = new long[0];
    private boolean indexed;

    Search(PravegaConnection connection, Events own) {
      this.connection = connection;
      this.own = own;
    }

    @Override
    public Optional<String> find(Cut from, Cut until, boolean committed)
        throws IOException, InterruptedException {
      if (!committed && new CutGeometry(connection).isAtOrBefore(until, from)) {
        return Optional.empty();
      }
      if (own.count() > MOST_ROWS) {
        return Optional.of(
            "another writer wrote to the table (keys are compared only for statements of up to "
                + MOST_ROWS
                + " rows)");
      }
      index(from.stream());
      // Once a key has had the statement's event, what others write stands.
      BitSet written = new BitSet();
      List<String> conflicts = new ArrayList<>();
      Ranges.read(
          connection,
          from,
          until,
          event -> {
            boolean ours = committed && Arrays.binarySearch(events, hash(event.payload())) >= 0;
            for (String text : keysOf(event)) {
              int at = Arrays.binarySearch(keys, hash(text.getBytes(UTF_8)));
              if (at >= 0 && ours) {
                written.set(at);
              } else if (at >= 0 && !written.get(at)) {
                conflicts.add(text.substring(0, Math.min(text.length(), LONGEST_QUOTE)));
              }
            }
            return conflicts.isEmpty();
          });
      return conflicts.stream()
          .findFirst()
          .map(text -> "another writer changed its row of key '" + text + "'");
    }

    private void index(StreamName stream) throws IOException, InterruptedException {
      if (indexed) {
        return;
      }
      try {
        decoder.open(FlinkInternals.plainContext());
      } catch (Exception e) {
        throw new IOException("Could not open the table's format.", e);
      }
      LongStream.Builder ownKeys = LongStream.builder();
      LongStream.Builder ownEvents = LongStream.builder();
      SegmentId anywhere = new SegmentId(stream, 0);
      own.forEach(
          payload -> {
            ownEvents.add(hash(payload));
            keysOf(new Event(anywhere, 0, payload))
                .forEach(text -> ownKeys.add(hash(text.getBytes(UTF_8))));
          });
      keys = ownKeys.build().toArray();
      events = ownEvents.build().toArray();
      Arrays.sort(keys);
      Arrays.sort(events);
      indexed = true;
    }

    /** An event that cannot be decoded gives no reader a row, and so changes no key. */
    private List<String> keysOf(Event event) {
      List<RowData> rows = new ArrayList<>(1);
      try {
        decoder.decode(event, FlinkInternals.collectingInto(rows));
      } catch (Exception e) {
        if (Outages.caused(e)) {
          Causes.rethrow(e);
        }
        return List.of();
      }
      return rows.stream().map(key::keyOf).collect(Collectors.toList());
    }
  }
}
