package dev.flinkpravega.source.scan;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.read.SegmentFeed;
import dev.flinkpravega.client.stream.RowOffset;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.split.SegmentSplit;
import dev.flinkpravega.source.split.SplitSerializer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The scanner by itself, with no Flink job around it. */
class StreamScannerTest {
  private static final int EVENT_BYTES = 8 + "00".length();

  private final PlainClient client = new PlainClient(LocalPravega.shared());
  private final PravegaConnection connection =
      PravegaConnection.open(ConnectionSettings.of(client.controllerUri().toString()));
  private final SegmentId first = new SegmentId(StreamName.of(client.scope(), "s"), 0);
  private final Semaphore ready = new Semaphore(0);
  private final StreamScanner<Plain> scanner = new StreamScanner<>(connection, 0, new Plain());

  @AfterEach
  void close() {
    scanner.close();
    connection.close();
    client.close();
  }

  @Test
  void followsASegmentThroughASplitAndAMergeInItsKeysOrder() throws Exception {
    client.createStream("s", 1);
    write(0, 30);
    client.scale("s", 3);
    write(30, 60);
    client.scale("s", 1);
    write(60, 90);
    client.seal("s");

    scanner.add(new SegmentSplit(first, RowOffset.START, Set.of(), Map.of()));
    List<Integer> read = readAll();

    assertThat(read).hasSize(90).doesNotHaveDuplicates();
    assertThat(read.stream().collect(Collectors.groupingBy(n -> n % 7)).values())
        .allSatisfy(key -> assertThat(key).isSorted());
  }

  @Test
  void readsSeveralRangesOfOneSegmentAndNothingBetweenThem() throws Exception {
    client.createStream("s", 1);
    client.write("s", 10, n -> "k", n -> "0" + n);
    SplitSerializer stored = new SplitSerializer();
    for (int[] range : new int[][] {{6, 9}, {0, 2}, {3, 4}}) {
      SegmentSplit split =
          SegmentSplit.range(first, range[0] * EVENT_BYTES, range[1] * EVENT_BYTES);
      scanner.add((SegmentSplit) stored.deserialize(stored.getVersion(), stored.serialize(split)));
    }
    assertThat(SegmentSplit.positionsOf(scanner.splits()))
        .containsExactly(Map.entry(first, RowOffset.START));

    assertThat(readAll()).containsExactlyInAnyOrder(0, 1, 3, 6, 7, 8);
    assertThat(scanner.splits()).hasSize(3);
  }

  /** There is room for one large event, so a paused split that kept it would stop all others. */
  @Test
  void pausedSplitGivesUpItsHalfReadEventAndReadsItAgainLater() throws Exception {
    client.createStream("s", 1);
    client.write("s", 4, n -> "k", n -> "0".repeat(99_999) + n);
    client.seal("s");
    SegmentSplit paused = SegmentSplit.range(first, 0, 2 * 100_008);
    scanner.add(paused);
    while (scanner.advance() != StreamScanner.Progress.EVENTS) {
      assertThat(ready.tryAcquire(1, TimeUnit.MINUTES)).isTrue();
    }
    assertThat(scanner.next()).isNull();
    scanner.pauseOrResume(Set.of(paused.splitId()), Set.of());
    scanner.add(SegmentSplit.range(first, 2 * 100_008, 4 * 100_008));

    assertThat(readUntil(read -> read.size() == 2)).containsExactly(2, 3);
    scanner.pauseOrResume(Set.of(), Set.of(paused.splitId()));
    assertThat(readAll()).containsExactly(0, 1);
  }

  /**
   * The segment would else go idle, or pass one of Pravega's watermarks, with rows still to come.
   */
  @Test
  void splitThatStopsInsideTheLastEventIsBehindAndCanReadItAgain() throws Exception {
    client.createStream("s", 1);
    client.write("s", "07");
    scanner.add(new SegmentSplit(first, RowOffset.START, Set.of(), Map.of()));
    assertThat(readUntil(read -> !read.isEmpty())).containsExactly(7);
    SplitCursor<Plain> cursor = scanner.cursor();
    assertThat(cursor.isCaughtUp()).isTrue();

    cursor.stopInside(0, 1, 2);
    assertThat(cursor.isCaughtUp()).isFalse();
    assertThat(cursor.offset()).isZero();
    assertThat(scanner.pendingBytes()).isEqualTo(EVENT_BYTES / 2);

    cursor.putEventBack();
    assertThat(SegmentSplit.positionsOf(scanner.splits())).containsValue(RowOffset.of(0, 1, 2));
    assertThat(readUntil(read -> !read.isEmpty())).containsExactly(7);
    assertThat(cursor.firstRow(0, 2)).isOne();
  }

  private void write(int from, int to) {
    client.write("s", to - from, i -> "k" + (from + i) % 7, i -> Integer.toString(from + i));
  }

  private List<Integer> readAll() throws InterruptedException {
    return readUntil(read -> scanner.isDrained());
  }

  private List<Integer> readUntil(Predicate<List<Integer>> enough) throws InterruptedException {
    List<Integer> read = new ArrayList<>();
    while (!enough.test(read)) {
      Event event = scanner.next();
      if (event != null) {
        read.add(Integer.valueOf(new String(event.payload(), UTF_8)));
      } else if (scanner.advance() == StreamScanner.Progress.NONE) {
        assertThat(ready.tryAcquire(1, TimeUnit.MINUTES)).as("a reply").isTrue();
      }
    }
    return read;
  }

  private final class Plain implements StreamScanner.Listener<Plain>, StreamScanner.Output {
    @Override
    public Plain opened(SegmentSplit split) {
      return this;
    }

    @Override
    public void closed(String splitId) {}

    @Override
    public void truncated(SegmentId segment, SegmentFeed feed) {
      throw new AssertionError("Nothing was truncated.");
    }

    @Override
    public void ready() {
      ready.release();
    }

    @Override
    public long watermark() {
      return Long.MIN_VALUE;
    }

    @Override
    public void flush(long offset) {}
  }
}
