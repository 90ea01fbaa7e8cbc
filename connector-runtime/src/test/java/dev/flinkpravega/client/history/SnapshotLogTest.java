package dev.flinkpravega.client.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.stream.Cut;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SnapshotLogTest {
  private static final String ENTRY_V1 =
      "AQAAAAVDTEFJTQAAAAAAAAACAAAAAAAAAAcAAAAAAAAAAP//////////////////////////////////////////////////////////////////////////AAAAAAAAAACrGB092eSffAAAAAAAAAAoAQAAAAAAAAABAAAAAAAAAAIAAAAAAAAAAQAAAAAAAAApAAAAAAAAAAUAAAACAAAAAAAAAAAAAAAAAAAAKAAAAAAAAAABAAAAAAAAACgAAAACaWQAAAAJT1ZFUldSSVRFAAAAA2pvYgAAAARuYW1lAAAAAAAAAAMAAAAAAAAAMgAAAAlUUlVOQ0FURVMBAAAAAgAAAAAAAAAAAAAAAAAAABQAAAAAAAAAAQAAAAAAAAAUhTpViwAAASc=";

  @RegisterExtension final HistoryRig rig = new HistoryRig();

  private Look look(int segments, long offset) {
    Map<Long, Long> offsets =
        LongStream.range(0, segments).boxed().collect(Collectors.toMap(id -> id, id -> offset));
    return new Look(new Cut(rig.stream, Map.of(0L, 0L)), new Cut(rig.stream, offsets), offset);
  }

  @Test
  void searchFindsEveryEntryOfALongLogWhateverItsSize() {
    SnapshotLog log = rig.history.store.log;
    List<Entry> entries = new ArrayList<>();
    Entry last = rig.history.store.last();
    for (int n = 1; n <= 5000; n++) {
      // The widest stream has entries that no single read holds.
      last =
          last.snapshot(
              Write.of(Author.of(Operation.INSERT, null), n),
              look(n % 1000 == 0 ? 20_000 : 2, 10L * n),
              0);
      entries.add(last);
    }
    assertThat(log.append(entries)).isTrue();
    assertThat(log.append(entries.subList(0, 1))).as("at a length that has passed").isFalse();
    Entry found = log.last().orElseThrow();
    assertThat(found).usingRecursiveComparison().isEqualTo(last);

    for (long id : new Random(1).longs(30, 1, 5000).toArray()) {
      SnapshotLog.Border border = log.search(found, entry -> entry.id <= id);
      assertThat(List.of(border.before.orElseThrow().id, border.after.orElseThrow().id))
          .containsExactly(id, id + 1);
    }
    log.segment().truncate(entries.get(2998).offset);
    List<Long> ids = new ArrayList<>();
    try (SnapshotLog trimmed = new SnapshotLog(rig.connection, rig.stream)) {
      Entry first =
          trimmed.search(trimmed.last().orElseThrow(), entry -> false).after.orElseThrow();
      assertThat(trimmed.read(first.offset, found.end, entry -> ids.add(entry.id))).isTrue();
      assertThat(trimmed.read(0, found.end, entry -> true)).isFalse();
    }
    assertThat(ids)
        .isEqualTo(LongStream.rangeClosed(2999, 5000).boxed().collect(Collectors.toList()));
  }

  @Test
  void entryOfVersion1IsWrittenAndRead() throws IOException {
    Look look = look(2, 40);
    Write write =
        new Write(
            new Author("id", Operation.OVERWRITE, "job", "name"),
            3,
            50,
            look(2, 20).tail,
            Write.Start.TRUNCATES);
    Entry entry =
        Entry.beforeFirst(look.head, 7, 4, 0)
            .snapshot(write, look, 30)
            .claim(write, new UUID(1, 2), look);

    assertThat(Base64.getEncoder().encodeToString(entry.toBytes())).isEqualTo(ENTRY_V1);
    byte[] stored = Base64.getDecoder().decode(ENTRY_V1);
    assertThat(Entry.fromBytes(rig.stream, entry.offset, stored))
        .usingRecursiveComparison()
        .isEqualTo(entry);
    stored[20]++;
    assertThatThrownBy(() -> Entry.fromBytes(rig.stream, 0, stored))
        .hasMessageContaining("checksum");
  }
}
