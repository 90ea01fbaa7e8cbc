package dev.flinkpravega.sink.writeahead.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.write.EventBatch;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.annotation.Internal;

/**
 * Stores the rows of several streams in one log. Each batch of rows follows a batch that holds only
 * the name of its stream.
 */
@Internal
public final class NamedBatches {

  /** Takes a round's batches by stream. */
  public interface RoundHandler {
    void handle(Map<StreamName, List<EventBatch>> round) throws InterruptedException;
  }

  private NamedBatches() {}

  public static List<EventBatch> of(Map<StreamName, List<EventBatch>> round) {
    List<EventBatch> logged = new ArrayList<>();
    round.forEach(
        (stream, batches) -> {
          EventBatch name = new EventBatch(0);
          name.add(0, stream.toString().getBytes(UTF_8));
          for (EventBatch batch : batches) {
            logged.add(name);
            logged.add(batch.trimmed());
          }
        });
    return logged;
  }

  /**
   * Reads the batches back in rounds. A round ends with the batch that brings it to 4 MiB. That
   * rule is part of the stored format, because {@code NumberedCommit} numbers the rounds.
   */
  public static void readRounds(Batches batches, RoundHandler handler)
      throws IOException, InterruptedException {
    Map<StreamName, List<EventBatch>> round = new HashMap<>();
    int bytes = 0;
    for (EventBatch name = batches.next(); name != null; name = batches.next()) {
      String stream =
          new String(
              name.array(), EventBatch.HEADER_BYTES, name.size() - EventBatch.HEADER_BYTES, UTF_8);
      EventBatch batch = Objects.requireNonNull(batches.next());
      round.computeIfAbsent(StreamName.parse(stream, null), first -> new ArrayList<>()).add(batch);
      bytes += batch.size();
      if (bytes >= 4 << 20) {
        handler.handle(round);
        round = new HashMap<>();
        bytes = 0;
      }
    }
    handler.handle(round);
  }
}
