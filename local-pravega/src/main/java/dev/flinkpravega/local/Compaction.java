package dev.flinkpravega.local;

import io.pravega.client.KeyValueTableFactory;
import io.pravega.client.tables.BadKeyVersionException;
import io.pravega.client.tables.KeyValueTable;
import io.pravega.client.tables.KeyValueTableClientConfiguration;
import io.pravega.client.tables.Put;
import io.pravega.client.tables.Remove;
import io.pravega.client.tables.TableKey;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletionException;
import java.util.stream.IntStream;

/** Ages a key-value table, as hours of use would. */
public final class Compaction {
  private static final int KEY_BYTES = 32;
  private static final int PROBES = 60;
  private static final int FILLER = PROBES;
  private static final int ROUND_BYTES = 1_000_000;

  private Compaction() {}

  /** Returns once the server has moved every entry that the table holds now. Leaves no entry. */
  public static void force(String scope, String name) throws InterruptedException {
    force(LocalPravega.shared(), scope, name);
  }

  /** For a server with a short {@code tables.compaction.frequency.millis}. */
  public static void force(LocalPravega server, String scope, String name)
      throws InterruptedException {
    try (KeyValueTableFactory factory =
            KeyValueTableFactory.withScope(scope, server.clientConfig());
        KeyValueTable table =
            factory.forKeyValueTable(name, KeyValueTableClientConfiguration.builder().build())) {
      // Entries move in order, so a probe moves after all that were there before it.
      IntStream.range(0, PROBES).forEach(probe -> put(table, probe, 1));
      // The server compacts only when enough of a table's entries are outdated.
      IntStream.range(0, PROBES).forEach(time -> put(table, FILLER, 1));
      for (int probe = 0; !hasMoved(table, probe); probe++) {
        if (probe == PROBES - 1) {
          throw new IllegalStateException("Pravega did not compact " + scope + "/" + name);
        }
        put(table, FILLER, ROUND_BYTES);
        Thread.sleep(10L * probe);
      }
      IntStream.rangeClosed(0, FILLER).forEach(key -> table.update(new Remove(key(key))).join());
    }
  }

  /** A moved entry refuses the very version that a read gives. Asking uses the probe up. */
  private static boolean hasMoved(KeyValueTable table, int probe) {
    try {
      table.update(new Remove(key(probe), table.get(key(probe)).join().getVersion())).join();
      return false;
    } catch (CompletionException e) {
      if (e.getCause() instanceof BadKeyVersionException) {
        return true;
      }
      throw e;
    }
  }

  private static void put(KeyValueTable table, int key, int bytes) {
    table.update(new Put(key(key), ByteBuffer.allocate(bytes))).join();
  }

  private static TableKey key(int number) {
    return new TableKey(ByteBuffer.allocate(KEY_BYTES).putInt(0, number));
  }
}
