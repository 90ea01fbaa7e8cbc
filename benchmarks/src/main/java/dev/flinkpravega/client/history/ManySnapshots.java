package dev.flinkpravega.client.history;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.annotation.Internal;

/**
 * Gives a stream the log that days of a streaming sink would leave, in seconds. It is in the
 * connector's package because only that can append many entries at once.
 */
@Internal
public final class ManySnapshots {
  private static final int AT_ONCE = 1000;
  private static final long MILLIS_APART = 8000;

  private ManySnapshots() {}

  /** The stream must have none yet. All of them have the stream's present rows. */
  public static void add(String controllerUri, String scope, String stream, int count) {
    try (PravegaConnection connection =
            PravegaConnection.open(ConnectionSettings.of(controllerUri));
        StreamStore store = new StreamStore(connection, StreamName.of(scope, stream))) {
      Look now = store.look();
      Entry last = store.last();
      List<Entry> entries = new ArrayList<>();
      for (long left = count - 1L; left >= 0; left--) {
        Look then = new Look(now.head, now.tail, now.time - left * MILLIS_APART);
        last = last.snapshot(Write.of(Author.of(Operation.STREAMING, null), 0), then, 0);
        entries.add(last);
        if (left % AT_ONCE == 0) {
          if (!store.append(entries)) {
            throw new IllegalStateException(
                "Another writer has added to the history of " + stream + ".");
          }
          entries.clear();
        }
      }
    }
  }
}
