package dev.flinkpravega.sink.writeahead.spill;

import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.sink.writeahead.log.Batches;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import java.io.IOException;
import java.util.Iterator;
import org.apache.flink.annotation.Internal;

/** Reads one writer's rows back, from memory or from their spill. */
@Internal
public interface LogReader {

  /** Consumes the batches. They can be read only during the call, while their spill is open. */
  interface Handler {
    void handle(Batches batches) throws IOException, InterruptedException;
  }

  void read(PendingLog log, Handler handler) throws IOException, InterruptedException;

  static LogReader over(PravegaConnection connection) {
    return (log, handler) -> {
      if (log.body.isSpilled()) {
        try (SpillFile.Reader spill =
            new SpillFile.Reader(log, Spills.open(log.body.spill, connection))) {
          handler.handle(spill::next);
        }
      } else {
        Iterator<EventBatch> batches = log.body.batches.iterator();
        handler.handle(() -> batches.hasNext() ? batches.next() : null);
      }
    };
  }

  static UnrecoverableException lostSpill(PendingLog log, PendingLog part, IOException cause) {
    return new UnrecoverableException(
        String.format(
            "Cannot replay %s from %s: %s Every task manager must reach that spill. If it is lost for good: CALL sys.settle_commit('%s', '%s', TRUE) goes on without those rows.",
            log, part.body.spill, cause.getMessage(), log.attempt.stream, log.name()),
        cause);
  }
}
