package dev.flinkpravega.sink.writeahead;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.client.write.StoredRow;
import dev.flinkpravega.sink.writeahead.ledger.CommitProgress;
import dev.flinkpravega.sink.writeahead.ledger.LedgerEntry;
import dev.flinkpravega.sink.writeahead.log.LogBody;
import dev.flinkpravega.sink.writeahead.log.LogFrames;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.PendingLogSerializer;
import dev.flinkpravega.sink.writeahead.log.WriterAttempt;
import dev.flinkpravega.sink.writeahead.log.WriterState;
import dev.flinkpravega.sink.writeahead.spill.SpillFile;
import dev.flinkpravega.stored.StoredWriter;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;

/** The bytes below are in users' savepoints and ledgers. Add versions; never change these. */
class StoredFormatsTest {
  private static final byte[] LOG_V1 =
      decode(
          "AAAAZW1zljABAAAADnBsYW50L3JlYWRpbmdzAAAACGpvYi1vcC0w//////////4AAAABAAAAAAAAAAQA"
              + "AAAAAAAAYwEBAAAAAAAAAAUAAAAAAAAABgAAAAAAAAACAAAAAAAAABsAAAAAQm+jbwAAABvRJ1JdP9AA"
              + "AAAAAAAAAAADb25lP/AAAAAAAAAAAAAA");
  private static final byte[] STATE_V1 =
      decode("AQAAAA5wbGFudC9yZWFkaW5ncwAAAAhqb2Itb3AtMP/////////+AAAAAQAAAAAAAAAErxx+/A==");
  private static final byte[] ENTRY_V1 =
      decode(
          "AQAAAAAAAATSAAAADnBsYW50L3JlYWRpbmdzAAAACGpvYi1vcC0w//////////4AAAADAAAAC3MzOi8v"
              + "c3BpbGxzAAAAAAAAAAP//////////gAAAAEAAAAAAAAABAAAAAABAQAAAAAAAAAFAAAAAAAAAAb/////"
              + "/////gAAAAIAAAAAAAAABAAAAAEBAQAAAAAAAAAFAAAAAAAAAAb//////////gAAAAMAAAAAAAAABAAA"
              + "AAIBAQAAAAAAAAAFAAAAAAAAAAZyYuim");
  private static final byte[] SPILL_V1 =
      decode(
          "AAAAJge3/hgBAAAAHWpvYi1vcC0wLmZmZmZmZmZmZmZmZmZmZmUuMS40LP+DlwAAABvRJ1JdP9AAAAAA"
              + "AAAAAAADb25lP/AAAAAAAAAAAAAA");

  private static final byte[] LOG_V2 =
      decode(
          "AAAAsPuM8GMCAAAADnBsYW50L3JlYWRpbmdzAAAACGpvYi1vcC0w//////////4AAAABAAAAAAAAAAQA"
              + "AAAAAAAAYwEBAAAAAAAAAAUAAAAAAAAABgAAAAAAAAACAAAAAAAAABsAAAAZcHJhdmVnYTpwbGFudC9z"
              + "cGlsbHMvMC85OQAAAAMAAAABAAAADnBsYW50L3JlYWRpbmdzAAAACGpvYi1vcC0w//////////4AAAAB"
              + "9NNCNA==");
  private static final byte[] STATE_V2 =
      decode("AgAAAA5wbGFudC9yZWFkaW5ncwAAAAhqb2Itb3AtMP/////////+AAAAAQAAAAAAAAAEAAAAA9SOPy8=");
  private static final byte[] ENTRY_V2 =
      decode(
          "AgAAAAAAAATSAAAADnBsYW50L3JlYWRpbmdzAAAACGpvYi1vcC0w//////////4AAAADAAAAC3MzOi8v"
              + "c3BpbGxzAAAAAAAAAAP//////////gAAAAEAAAAAAAAABAAAAAABAQAAAAAAAAAFAAAAAAAAAAb/////"
              + "/////gAAAAIAAAAAAAAABAAAAAEBAQAAAAAAAAAFAAAAAAAAAAb//////////gAAAAMAAAAAAAAABAAA"
              + "AAIBAQAAAAAAAAAFAAAAAAAAAAYAAAABAQAAAAAAAAAFAAAAAAAAAAZ/AxKm");

  private static final byte[] LOG_V5 =
      decode(
          "AAAAaREqtg8FAAAADnBsYW50L3JlYWRpbmdzAAAACGpvYi1vcC0w//////////4AAAABAAAAAAAAAAQA"
              + "AAAAAAAAYwEAAAAAAAAAAAIAAAAAAAACBAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAB6ETe1U4AAAIERpaj"
              + "EL/wAAAAAAAAAAAB+AAAAAIAAAACP9AAAAAAAAA/4AAAAAAAAP////+4AAAAEAAAAAAACgAOAAYABQAI"
              + "AAoAAAAAAQQAEAAAAAAACgAMAAAABAAIAAoAAAAQAAAABAAAAAEAAAAUAAAAAQAAAEQAAAAIAAwABAAI"
              + "AAgAAAAIAAAAGAAAAA8AAABwcmF2ZWdhLnZlcnNpb24AAQAAADEAAAAQABQACAAGAAcADAAAABAAEAAA"
              + "AAAAAQIkAAAAFAAAAAQAAAAAAAAACAAMAAgABwAIAAAAAAAAAQgAAAABAAAAbgAAAP////8IAQAAGAAA"
              + "AAAAAAAAAA4AGgAGAAUACAAQAAwADgAAAAADBAAcAAAAcAAAAAgAAAAAAAAAAAAKABgADAAEAAgACgAA"
              + "ADwAAAAQAAAAAgAAAAAAAAAAAAAAAgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAIAAAAAAAAAAAAA"
              + "AAEAAAACAAAAAAAAAAAAAAAAAAAAAAAAAAIAAABAAAAABAAAAND///8IAAAAGAAAAA4AAABwcmF2ZWdh"
              + "LmJvdW5kcwAACAAAAEFRY0JDQT09AAAAAAgADAAEAAgACAAAAAgAAAAYAAAADgAAAHByYXZlZ2EuY3Jj"
              + "MzJjAAAIAAAANDI2YTgyYzAAAAAABwgAAAAAAAD/////AAAAAA==");

  private static final WriterAttempt ATTEMPT =
      new WriterAttempt(StreamName.of("plant", "readings"), "job-op-0", -2, 1);
  private static final UUID TRANSACTION = new UUID(5, 6);

  @Test
  void logOfVersion1() throws IOException {
    PendingLog log = new PendingLogSerializer().deserialize(1, LOG_V1);
    assertThat(log.ancestors).isEmpty();
    assertThat(log.writers).isZero();
    assertThat(log.attempt).isEqualTo(ATTEMPT);
    assertThat(List.of(log.sequence, log.time, log.body.events, log.body.bytes))
        .containsExactly(4L, 99L, 2L, 27L);
    assertThat(log.transaction).isEqualTo(TRANSACTION);
    assertThat(log.last).isTrue();
    assertThat(log.body.batches)
        .singleElement()
        .satisfies(read -> assertThat(read.array()).isEqualTo(batch().array()));
  }

  @Test
  void logOfVersion5() throws IOException {
    PendingLog log = new PendingLogSerializer().deserialize(5, LOG_V5);
    List<StoredRow> rows = new ArrayList<>();
    log.body.batches.get(0).forEachRow(rows::add);

    assertThat(List.of(log.body.events, log.body.streamBytes)).containsExactly(2L, 488L);
    assertThat(rows).extracting(row -> row.hash).containsExactly(0.25, 0.5);
    assertThat(rows)
        .extracting(StoredRow::bytes)
        .containsExactly(new byte[] {1, 1, 7}, new byte[] {1, 1, 8});
    assertThat(new PendingLogSerializer().serialize(log)).isEqualTo(LOG_V5);
  }

  @Test
  void writerStateOfVersion1() throws IOException {
    WriterState state = new WriterState.Serializer().deserialize(1, STATE_V1);
    assertThat(state.attempt).isEqualTo(ATTEMPT);
    assertThat(state.sequence).isEqualTo(4);
    assertThat(state.writers).isZero();
  }

  @Test
  void ledgerEntryOfVersion1() throws IOException {
    assertThat(LedgerEntry.writtenAt(ENTRY_V1)).isEqualTo(1234);
    assertThat(LedgerEntry.fromBytes(ENTRY_V1)).usingRecursiveComparison().isEqualTo(entry());
  }

  @Test
  void logOfVersion2() throws IOException {
    LogBody body = new LogBody(2, 27, List.of(), "pravega:plant/spills/0/99");
    PendingLog log =
        new PendingLog(ATTEMPT, 4, body, TRANSACTION, 99, true).after(List.of(ATTEMPT)).oneOf(3);
    assertWritten(new PendingLogSerializer().serialize(log), LOG_V2);
    assertThat(new PendingLogSerializer().deserialize(2, LOG_V2))
        .usingRecursiveComparison()
        .isEqualTo(log);
  }

  @Test
  void writerStateOfVersion2() throws IOException {
    WriterState state = new WriterState(ATTEMPT, 4, 3);
    assertWritten(new WriterState.Serializer().serialize(state), STATE_V2);
    assertThat(new WriterState.Serializer().deserialize(2, STATE_V2))
        .usingRecursiveComparison()
        .isEqualTo(state);
  }

  @Test
  void ledgerEntryOfVersion2() throws IOException {
    LedgerEntry entry = entry().withSharer(() -> TRANSACTION);
    assertWritten(entry.toBytes(1234), ENTRY_V2);
    assertThat(LedgerEntry.fromBytes(ENTRY_V2)).usingRecursiveComparison().isEqualTo(entry);
  }

  private static LedgerEntry entry() {
    LedgerEntry entry = LedgerEntry.create(ATTEMPT.stream, ATTEMPT.ledgerKey, ATTEMPT.generation);
    for (CommitProgress.State state :
        List.of(
            CommitProgress.State.PENDING,
            CommitProgress.State.DONE,
            CommitProgress.State.VOUCHED)) {
      entry = entry.withNewAttempt("s3://spills");
      entry = entry.with(entry.lastAttempt(), new CommitProgress(4, state, TRANSACTION, true));
    }
    return entry;
  }

  @Test
  void spillOfVersion1() throws IOException {
    ByteArrayOutputStream written = new ByteArrayOutputStream();
    new SpillFile(written, ATTEMPT.logName(4)).append(batch());
    assertWritten(written.toByteArray(), SPILL_V1);

    assertThat(readSpill(SPILL_V1, 4)).isEqualTo(batch().array());
    assertThatThrownBy(() -> readSpill(SPILL_V1, 5))
        .hasMessageContaining("the file of another log");
  }

  @Test
  void everyTruncationAndEveryChangedByteIsRefused() {
    Random random = new Random(1);
    readers()
        .forEach(
            (bytes, reader) -> {
              for (int at = 0; at < bytes.length; at++) {
                byte[] truncated = Arrays.copyOf(bytes, at);
                byte[] changed = bytes.clone();
                changed[at] = (byte) (changed[at] ^ (1 + random.nextInt(255)));
                for (byte[] damaged : List.of(truncated, changed)) {
                  assertThatThrownBy(() -> reader.read(damaged))
                      .isInstanceOf(IOException.class)
                      .hasMessageContaining("truncated or corrupt");
                }
              }
            });
  }

  /** The checksums are made right again, so that the parsers behind them meet the damage. */
  @Test
  void nonsenseUnderAValidChecksumIsReadOrRefusedButNeverCrashes() throws IOException {
    Random random = new Random(2);
    byte[] logHeader = Arrays.copyOfRange(LOG_V1, 8, 8 + ByteBuffer.wrap(LOG_V1).getInt());
    int refused = 0;
    for (int round = 0; round < 3000; round++) {
      byte[] state = resealed(damage(STATE_V2, random));
      byte[] entry = resealed(damage(ENTRY_V2, random));
      byte[] badHeader = frames(resealed(damage(logHeader, random)), batch().array());
      byte[] badBatch = frames(logHeader, damage(batch().array(), random));
      refused += refusals(bytes -> new WriterState.Serializer().deserialize(1, bytes), state);
      refused += refusals(LedgerEntry::fromBytes, entry);
      refused += refusals(bytes -> new PendingLogSerializer().deserialize(1, bytes), badHeader);
      refused += refusals(bytes -> new PendingLogSerializer().deserialize(1, bytes), badBatch);
    }
    assertThat(refused).isGreaterThan(3000);
  }

  @Test
  void newerVersionsAreRefusedByName() throws IOException {
    byte[] newer = new StoredWriter(9).putString("from the future").finish();
    byte[] framed = frames(newer);
    List<Reader> readers =
        List.of(
            ignored -> new PendingLogSerializer().deserialize(9, LOG_V1),
            ignored -> new PendingLogSerializer().deserialize(1, framed),
            ignored -> new WriterState.Serializer().deserialize(9, STATE_V1),
            ignored -> readSpill(framed, 4),
            LedgerEntry::fromBytes);
    for (Reader reader : readers) {
      assertThatThrownBy(() -> reader.read(newer)).hasMessageContaining("has format version 9");
    }
  }

  private Map<byte[], Reader> readers() {
    Map<byte[], Reader> readers = new IdentityHashMap<>();
    readers.put(LOG_V1, bytes -> new PendingLogSerializer().deserialize(1, bytes));
    readers.put(STATE_V1, bytes -> new WriterState.Serializer().deserialize(1, bytes));
    readers.put(ENTRY_V1, LedgerEntry::fromBytes);
    readers.put(LOG_V2, bytes -> new PendingLogSerializer().deserialize(2, bytes));
    readers.put(LOG_V5, bytes -> new PendingLogSerializer().deserialize(5, bytes));
    readers.put(STATE_V2, bytes -> new WriterState.Serializer().deserialize(2, bytes));
    readers.put(ENTRY_V2, LedgerEntry::fromBytes);
    readers.put(SPILL_V1, bytes -> readSpill(bytes, 4));
    return readers;
  }

  private byte[] readSpill(byte[] bytes, long sequence) throws IOException {
    LogBody body = new LogBody(2, 27, List.of(), "spill");
    ByteArrayOutputStream events = new ByteArrayOutputStream();
    try (SpillFile.Reader reader =
        new SpillFile.Reader(
            new PendingLog(ATTEMPT, sequence, body, null, 0, false),
            new ByteArrayInputStream(bytes))) {
      for (EventBatch batch = reader.next(); batch != null; batch = reader.next()) {
        events.write(batch.array());
      }
    }
    return events.toByteArray();
  }

  private static EventBatch batch() {
    EventBatch batch = new EventBatch(27);
    batch.add(0.25, "one".getBytes(UTF_8));
    batch.add(1, new byte[0]);
    return batch;
  }

  private static byte[] damage(byte[] bytes, Random random) {
    byte[] damaged = bytes.clone();
    int[] values = {-1, Integer.MAX_VALUE, Integer.MIN_VALUE, random.nextInt(), random.nextInt(64)};
    ByteBuffer.wrap(damaged)
        .putInt(random.nextInt(bytes.length - 3), values[random.nextInt(values.length)]);
    return damaged;
  }

  private static byte[] resealed(byte[] stored) {
    CRC32C crc = new CRC32C();
    crc.update(stored, 0, stored.length - 4);
    return ByteBuffer.wrap(stored).putInt(stored.length - 4, (int) crc.getValue()).array();
  }

  private static byte[] frames(byte[]... parts) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    for (byte[] part : parts) {
      LogFrames.write(out, part, part.length);
    }
    return out.toByteArray();
  }

  private static int refusals(Reader reader, byte[] bytes) {
    try {
      reader.read(bytes);
      return 0;
    } catch (IOException e) {
      assertThat(e).hasMessageStartingWith("The stored ");
      return 1;
    }
  }

  private static void assertWritten(byte[] written, byte[] stored) {
    assertThat(Base64.getEncoder().encodeToString(written))
        .isEqualTo(Base64.getEncoder().encodeToString(stored));
  }

  private static byte[] decode(String base64) {
    return Base64.getDecoder().decode(base64);
  }

  private interface Reader {
    void read(byte[] bytes) throws IOException;
  }
}
