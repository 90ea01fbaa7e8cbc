package dev.flinkpravega.client.history;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.table.EntryTable;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.stored.StoredWriter;
import java.util.Map;
import java.util.OptionalLong;
import java.util.UUID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Streams as version 0.2.0 left them. */
@Tag("extended")
class MigrationTest {
  @RegisterExtension final HistoryRig rig = new HistoryRig();
  private final PlainClient client = rig.client;

  private Cut tail() {
    return Cut.parse(client.tailCut("s"));
  }

  /** Version 1 of the rewrite record. */
  private void store(UUID claimed, Cut start, Map<Long, Long> copiesEnd) {
    StoredWriter out =
        new StoredWriter(1)
            .putLong(0)
            .putString("last")
            .putString("last")
            .putBoolean(claimed != null);
    if (claimed != null) {
      out.putString("cut off")
          .putString(claimed.toString())
          .putBoolean(true)
          .putLongMap(start.offsets())
          .putLong(5);
    }
    try (EntryTable table =
        EntryTable.create(rig.connection, StreamName.of(client.scope(), Migration.TABLE))) {
      table.insert("s", out.putLongMap(copiesEnd).putInt(0).finish());
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void claimThatWasCutOffGoesByItsTransaction(boolean committed) throws Exception {
    client.write("s", "old");
    UUID transaction = rig.holding("new");
    store(transaction, tail(), Map.of());
    rig.retag("flink-overwrites-1:4:" + transaction);
    if (committed) {
      rig.transactions.commit(transaction);
    } else {
      rig.transactions.abort(transaction).get();
    }

    assertThat(rig.state().overwrites).isEqualTo(committed ? 5 : 4);

    assertThat(client.readAll("s")).containsExactly(committed ? "new" : "old");
    rig.retag("theirs");
    assertThat(rig.state().overwrites).isEqualTo(committed ? 5 : 4);
  }

  @Test
  void compactedTableIsWholeOnlyAfterItsCopies() {
    client.write("s", "a", "b");
    client.truncate("s", client.tailCut("s"));
    client.write("s", "a");
    Cut amongCopies = tail();
    client.write("s", "b");
    Cut afterCopies = tail();
    client.write("s", "c");
    store(null, null, afterCopies.offsets());
    rig.retag("flink-compacted-1");

    TableState now = rig.state();
    Past past = rig.history.past(now);

    assertThat(past.startFor(amongCopies, OptionalLong.empty())).isEmpty();
    assertThat(past.startFor(afterCopies, OptionalLong.empty())).contains(now.head);
  }
}
