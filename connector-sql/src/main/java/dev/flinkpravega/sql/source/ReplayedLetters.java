package dev.flinkpravega.sql.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.history.TableState;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.scan.Ranges;
import java.io.IOException;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/**
 * Decodes the events inside a table's dead letters. An event has one dead letter for each time that
 * it was read, and only the first gives rows. This needs no state, because the dead-letter stream
 * itself shows which one is the first.
 */
final class ReplayedLetters implements EventDecoder<RowData> {
  /** Each event takes about 100 bytes of a subtask's heap. */
  private static final int MOST_EVENTS = 1_000_000;

  private static final long serialVersionUID = 1L;
  private static final ObjectMapper JSON = new ObjectMapper();

  private final EventDecoder<RowData> decoder;
  private final ScanSettings table;
  private transient @Nullable Map<UUID, Long> firstLetters;

  ReplayedLetters(EventDecoder<RowData> decoder, ScanSettings table) {
    this.decoder = decoder;
    this.table = table;
  }

  @Override
  public void open(DeserializationSchema.InitializationContext context) throws Exception {
    decoder.open(context);
  }

  @Override
  public void decode(Event letter, Collector<RowData> out) throws Exception {
    Event event =
        eventIn(letter).orElseThrow(() -> new IOException("The event is not a dead letter."));
    if (!table.streams().contains(event.stream())) {
      return;
    }
    if (firstLetters == null) {
      // The read has chosen its end by now, so this scan sees every dead letter that it will read.
      firstLetters = findFirstLetters(letter.stream());
    }
    Long first = firstLetters.get(placeOf(event));
    if (first == null || first == placeOf(letter).getLeastSignificantBits()) {
      try {
        decoder.decode(event, out);
      } catch (IOException e) {
        throw new IOException(
            String.format(
                "It holds the event at offset %d of segment %d of stream '%s', which the table still refuses: %s",
                event.offset(), event.segment(), event.stream(), e.getMessage()),
            e);
      }
    }
  }

  private Map<UUID, Long> findFirstLetters(StreamName letters) {
    Map<UUID, Long> first = new HashMap<>();
    try (PravegaConnection connection = PravegaConnection.open(table.connection())) {
      // Letters that an overwrite has replaced may not be truncated yet.
      TableState state = History.stateOf(connection, letters);
      Ranges.read(
          connection,
          state.start,
          state.tail(),
          letter -> {
            eventIn(letter)
                .filter(event -> table.streams().contains(event.stream()))
                .ifPresent(
                    event ->
                        first.putIfAbsent(
                            placeOf(event), placeOf(letter).getLeastSignificantBits()));
            return first.size() <= MOST_EVENTS;
          });
    }
    if (first.size() > MOST_EVENTS) {
      throw new UnrecoverableException(
          "Stream '"
              + letters
              + "' holds dead letters of more than "
              + MOST_EVENTS
              + " events. Read them again from the table itself, or truncate that stream at the replay's bookmark.");
    }
    return first;
  }

  private static Optional<Event> eventIn(Event letter) {
    try {
      JsonNode fields = JSON.readTree(letter.payload());
      StreamName stream =
          StreamName.of(fields.required("scope").asText(), fields.required("stream").asText());
      return Optional.of(
          new Event(
              new SegmentId(stream, fields.required("segment").asLong()),
              fields.required("offset").asLong(),
              Base64.getDecoder().decode(fields.required("payload").asText())));
    } catch (IOException | IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  private static UUID placeOf(Event event) {
    return UUID.nameUUIDFromBytes(
        (event.stream() + "/" + event.segment() + "/" + event.offset()).getBytes(UTF_8));
  }

  @Override
  public TypeInformation<RowData> getProducedType() {
    return decoder.getProducedType();
  }
}
