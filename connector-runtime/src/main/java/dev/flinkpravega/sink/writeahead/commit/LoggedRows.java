package dev.flinkpravega.sink.writeahead.commit;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.EventSink;
import dev.flinkpravega.client.history.NewRows;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.sink.writeahead.log.LogFrames;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.spill.LogReader;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Consumer;

/** The rows of a batch job, as its writers logged them. */
final class LoggedRows implements NewRows {
  private final LogReader reader;
  private final PendingLog whole;

  LoggedRows(PravegaConnection connection, PendingLog whole) {
    reader = LogReader.over(connection);
    this.whole = whole;
  }

  @Override
  public void writeTo(EventSink out) {
    forEachBatch(batch -> batch.forEachRow(out::add));
  }

  @Override
  public void forEach(Consumer<byte[]> action) {
    forEachBatch(batch -> batch.forEachEvent(action));
  }

  private void forEachBatch(Consumer<EventBatch> action) {
    for (PendingLog part : whole.parts()) {
      try {
        reader.read(
            part,
            batches -> {
              for (EventBatch batch = batches.next(); batch != null; batch = batches.next()) {
                action.accept(batch);
              }
            });
      } catch (FileNotFoundException | LogFrames.CorruptLogException e) {
        throw new UnrecoverableException(
            String.format(
                "The statement changed nothing in stream '%s', because its rows could not be read from %s: %s Every task manager must reach that spill.",
                whole.attempt.stream, part.body.spill, e.getMessage()),
            e);
      } catch (IOException e) {
        throw new PravegaException("Could not read " + part + ".", e);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new PravegaException("Interrupted while " + part + " was read.", e);
      }
    }
  }

  @Override
  public Optional<Filled> filled() {
    long rows = whole.body.events;
    long bytes = whole.parts().stream().mapToLong(part -> part.body.streamBytes).sum();
    return Optional.ofNullable(whole.transaction)
        .map(transaction -> new Filled(transaction, rows, bytes));
  }
}
